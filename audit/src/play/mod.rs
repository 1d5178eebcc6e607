//! Playing a scenario means running its clients on a queue, over and over, and judging each iteration.
//! The calling thread never touches the queue, so it can always report a hang.

mod actor;
mod aside;
mod batches;
mod calls;
mod disturbances;
mod late_drops;
mod monitor;
mod runner;
pub mod stepped;
mod wake_flag;

use std::{
    sync::{Arc, atomic::AtomicBool, mpsc},
    thread,
    time::Duration,
};

use croupier_core::{
    adapter::{ErasedQueue, OpenError, Order, Tracker},
    threads::{ThreadError, is_interrupted, refused},
    worker::JobError,
};
use serde::{Deserialize, Serialize};

use crate::{
    finding::{Fault, FaultKind, Notes},
    iteration::{Iteration, KnownRoom},
    scenario::Scenario,
};

pub use late_drops::wait_for_drops;
pub use monitor::has_had_its_chance;
pub use runner::Runner;
pub use wake_flag::WakeFlag;

/// How long a scenario is played, and what it is held to.
#[derive(Clone, Serialize, Deserialize)]
pub struct PlayLimits {
    pub repeat: Repeat,
    /// An iteration that stands still for this long has hung.
    pub patience: Duration,
    /// After this long, an iteration that is slow is called off at its next move, once it has made a few.
    pub slow_after: Duration,
    /// After this long, it is called off whatever it is doing.
    pub timeout: Duration,
    /// A call that is still running then gets this long to return, before its thread is abandoned.
    pub grace: Duration,
    pub order: Order,
    /// A leak or a hang that looks like one of these has been reported already, and is not waited out again.
    pub known_faults: Vec<FaultKind>,
}

/// How many iterations are played, unless one has a fault.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Repeat {
    /// No iteration but the first begins after this long.
    For(Duration),
    Times(u64),
}

/// The counts, the notes and any fault from playing one scenario.
#[derive(Default, Serialize, Deserialize)]
pub struct PlaySummary {
    /// The iterations that ended and were judged.
    pub iterations: u64,
    pub calls: u64,
    pub notes: Notes,
    pub fault: Option<Fault>,
    /// A thread could not be stopped, and is still running.
    pub abandoned: bool,
    /// The queue gave no length at the end of a long scenario, with no other call running.
    pub lacks_len: bool,
    /// The queue was too slow for all of the scenario.
    pub ran_out_of_time: bool,
    /// It was called off at what looked like a known hang.
    pub met_a_known_hang: bool,
    pub waited_for_drops: Duration,
}

/// Why a scenario could not be played. It is never a fault of the queue.
pub enum PlayError {
    Unopened(OpenError),
    Harness(ThreadError),
    Interrupted,
}

impl From<PlayError> for JobError {
    fn from(error: PlayError) -> JobError {
        match error {
            PlayError::Unopened(error) => ThreadError::from(error).into(),
            PlayError::Harness(error) => error.into(),
            PlayError::Interrupted => JobError::Interrupted,
        }
    }
}

pub fn tracker() -> Result<Tracker, PlayError> {
    let cause = "too many audits are running, or stuck, in this process";
    Tracker::take().ok_or(PlayError::Harness(ThreadError::Refused(cause.into())))
}

pub fn play(
    queue: &ErasedQueue,
    scenario: &Scenario,
    limits: &PlayLimits,
    known_room: &KnownRoom,
    interrupt: &AtomicBool,
) -> Result<PlaySummary, PlayError> {
    let iteration = Iteration::new(scenario.clone(), queue.abilities(), tracker()?, known_room.clone());
    let runner = Arc::new(Runner::new(iteration, queue.clone(), limits.clone()));
    // Nothing is sent on this channel. It disconnects when the last thread has left.
    let (presence, all_gone) = mpsc::channel::<()>();
    let mut threads = Vec::new();
    for index in 0..runner.threads() {
        let own_runner = runner.clone();
        let presence = presence.clone();
        let run = move || {
            own_runner.run_thread(index);
            drop(own_runner);
            drop(presence);
        };
        match thread::Builder::new().name("audit".into()).spawn(run) {
            Ok(thread) => threads.push(thread),
            Err(error) => runner.give_up(PlayError::Harness(refused("a thread", error))),
        }
    }
    drop(presence);
    let all_left = monitor::watch(&runner, &all_gone, interrupt);
    if all_left {
        // A damaged heap often shows only as a thread exits, and the next scenario must not be blamed.
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }
    let summary = runner.finish(interrupt);
    if is_interrupted(interrupt) {
        return Err(PlayError::Interrupted);
    }
    Ok(PlaySummary { abandoned: !all_left, ..summary? })
}

#[cfg(test)]
mod tests {
    use croupier_core::{
        adapter::{Queue, Setup, Shape},
        plugin::{ErasedPlugin, Plugin},
        spec::Seed,
    };

    use super::*;
    use crate::scenario::{Call, Client, ClientStep, Mode, Role, Threading};

    /// Nobody pops it, so it need keep nothing.
    struct SlowLen;

    impl Queue for SlowLen {
        fn try_push(&mut self, _: u32) -> Result<(), u32> {
            Ok(())
        }

        fn try_pop(&mut self) -> Option<u32> {
            None
        }

        fn len(&self) -> Option<usize> {
            thread::sleep(Duration::from_millis(1));
            None
        }
    }

    #[test]
    fn clients_that_only_poll_len_do_not_keep_a_sender_waiting_for_each_other() {
        let queue = ErasedPlugin::from(Plugin::queue("slow", |_: &Setup| |_| SlowLen)).queue;
        let overfills =
            Client::new(Role::Sender, vec![ClientStep { call: Call::Send(Mode::Retry), times: 2 }]);
        let polls = Client::new(Role::Receiver, vec![ClientStep::once(Call::PollLen)]);
        let scenario = Scenario::new(
            Shape::new(1, 2, Some(1)),
            vec![overfills, polls.clone(), polls],
            Threading::Threads,
            Seed(1),
        );
        let patience = Duration::from_secs(5);
        let limits = PlayLimits {
            repeat: Repeat::Times(1),
            patience,
            slow_after: Duration::MAX,
            timeout: 10 * patience,
            grace: patience,
            order: Order::Total,
            known_faults: Vec::new(),
        };
        let played =
            play(&queue, &scenario, &limits, &KnownRoom::default(), &AtomicBool::new(false)).ok().unwrap();
        assert!(played.fault.is_none() && played.iterations == 1, "{:?}", played.fault);
    }
}
