//! Plays a scenario's iterations under a tracer, which says through marks what runs when.

use std::{
    pin::pin,
    task::{Context, Waker},
    time::Duration,
};

use croupier_core::{
    adapter::{ErasedQueue, Order},
    sync::unpoisoned,
    threads::catch_panic,
};

use super::{PlayError, PlayLimits, Repeat, Runner, runner::HeldEnd};
use crate::{
    iteration::{Iteration, KnownRoom},
    judge::diagnose_hang,
    marks::{Mark, MarkKind},
    room::LateRoom,
    scenario::Scenario,
};

/// The conductor's commands. Concluding also opens the next iteration, unless there is a fault or an item is still alive.
pub const OPEN: u32 = 1;
pub const CONCLUDE: u32 = 2;
pub const CONCLUDE_IGNORING_LEAKS: u32 = 3;
/// A queue that can be stepped has no thread of its own, so only its further use can bring a late drop.
const WAIT_FOR_A_DROP: Duration = Duration::from_millis(200);

impl Runner {
    pub fn stepped(queue: &ErasedQueue, scenario: Scenario, order: Order) -> Result<Runner, PlayError> {
        // No thread can be started for this later, when a sender is found waiting.
        let room = catch_panic(&mut || Ok(LateRoom::of(queue, &scenario))).ok().flatten();
        let iteration =
            Iteration::new(scenario, queue.abilities(), super::tracker()?, KnownRoom::new(room.into()));
        let limits = PlayLimits {
            repeat: Repeat::Times(u64::MAX),
            patience: WAIT_FOR_A_DROP,
            slow_after: Duration::MAX,
            grace: Duration::ZERO,
            timeout: Duration::MAX,
            order,
            known_faults: Vec::new(),
        };
        Ok(Runner::new(iteration, queue.clone(), limits))
    }

    /// Does the whole work of a client's thread or, after those, of the conductor.
    pub fn run_stepped(&self, thread: usize) {
        let is_a_client = thread < self.iteration.scenario.clients.len();
        while let Some(command) = self.mark(MarkKind::Idle).send() {
            self.with_ends(|held_ends| match command {
                _ if is_a_client => self.play_stepped(thread, held_ends),
                OPEN => self.open(),
                _ => self.conclude_stepped(command == CONCLUDE_IGNORING_LEAKS),
            });
        }
    }

    fn conclude_stepped(&self, ignores_leaks: bool) {
        self.conclude(0);
        let mut undropped = unpoisoned(self.undropped.lock());
        if ignores_leaks {
            undropped.clear();
        } else if !undropped.is_empty() {
            self.call_off();
        }
    }

    fn mark(&self, kind: MarkKind) -> Mark {
        Mark { ticks: self.iteration.tracker.now() as u16, ..Mark::of(kind, self.is_over()) }
    }

    fn play_stepped(&self, client: usize, held_ends: &mut Vec<HeldEnd>) {
        held_ends.push(self.take_end(client));
        let mut playing = pin!(self.actor(client, self.iteration.scenario.seed).play(&mut held_ends[0].end));
        while playing.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            self.mark(MarkKind::Pause).send();
        }
    }

    /// Ends the play with a hang that the tracer has proved.
    pub fn report_proven_hang(&self, retrying: &[bool]) {
        let events = self.iteration.copy_events();
        let fault =
            diagnose_hang(&self.iteration, &events, &|client| retrying.get(client) == Some(&true), None);
        self.report_fault(fault, events);
    }
}
