//! An actor takes one client's steps. Its work is a future that is pending wherever the client lets others
//! go on, so the same code runs on a thread of its own or in turns with the others.
//!
//! The shared counts are read and written with SeqCst, as `Iteration` explains.

use std::{
    future::poll_fn,
    hint::spin_loop,
    ops::Range,
    sync::atomic::Ordering::{Relaxed, SeqCst},
    task::Poll,
    thread,
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::{End, ErasedQueue, in_queue},
    spec::{Dice, Seed},
    sync::unpoisoned,
};

use crate::{
    event::{CallEvent, CallResult},
    iteration::Iteration,
    marks::{Mark, MarkKind, RECORDED, ended_if_recorded},
    scenario::{Call, Client, ClientStep, LongRun, Role, Side, Threading},
};

/// Plays one client for one iteration. Its calls to the queue are in `calls.rs`.
pub struct Actor<'a> {
    pub iteration: &'a Iteration,
    pub queue: &'a ErasedQueue,
    pub client: usize,
    pub dice: Dice,
    /// The ids that it has claimed and not yet given to an item.
    pub unused_ids: Range<u32>,
    /// Which of its steps it is taking, for a tracer.
    step: u8,
}

/// Lets the other clients go on: the future is pending once.
pub async fn pause() {
    let mut has_paused = false;
    poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

impl<'a> Actor<'a> {
    pub fn new(iteration: &'a Iteration, queue: &'a ErasedQueue, client: usize, seed: Seed) -> Actor<'a> {
        Actor { iteration, queue, client, dice: Dice::new(seed), unused_ids: 0..0, step: 0 }
    }

    /// Takes the client's steps on the end in `slot`, and then drops that end.
    pub async fn play(mut self, slot: &mut Option<Box<End>>) {
        let iteration = self.iteration;
        let client = &iteration.scenario.clients[self.client];
        let own_sides = || Side::BOTH.into_iter().filter(|&side| client.role.is_on(side));
        let is_late = iteration.scenario.is_late(self.client);
        if is_late {
            *slot = self.await_a_clone().await;
        }
        let Some(end) = slot.as_deref_mut() else {
            for counts in own_sides().map(|side| iteration.counts(side)) {
                counts.at_work.fetch_sub(1, SeqCst);
                counts.holding.fetch_sub(1, SeqCst);
            }
            return;
        };
        match &iteration.scenario.long {
            Some(long) => self.play_long(end, client, long).await,
            None => self.play_short(end, client).await,
        }
        while !is_late && self.hand_over(end) {}
        for side in own_sides() {
            iteration.counts(side).at_work.fetch_sub(1, SeqCst);
        }
        while client.lingers && !self.may_leave(client.role) && !self.is_called_off() {
            pause().await;
        }
        self.delay(true).await;
        self.step = Mark::DROPPING;
        self.begin_call(Call::Drop, None);
        self.in_call(|| drop(slot.take()));
        self.end_call(CallResult::Done, None, 0);
        for side in own_sides() {
            iteration.counts(side).holding.fetch_sub(1, SeqCst);
        }
    }

    async fn play_short(&mut self, end: &mut End, client: &Client) {
        for (index, step) in (0..client.laps).flat_map(|_| client.steps.iter().enumerate()) {
            self.step = index as u8;
            for _ in 0..step.times {
                self.delay(false).await;
                if self.is_called_off() || !self.call(end, step.call).await {
                    break;
                }
            }
        }
    }

    async fn play_long(&mut self, end: &mut End, client: &Client, long: &LongRun) {
        let iteration = self.iteration;
        let calls =
            client.steps.iter().map(|step| usize::from(step.times)).sum::<usize>() + long.finale.len();
        unpoisoned(iteration.logs[self.client].events.lock()).reserve_exact(calls + 1);
        let began = Instant::now();
        for burst in client.steps.chunks(2) {
            if began.elapsed() >= long.time {
                iteration.ran_out_of_time.store(true, SeqCst);
                break;
            }
            if !self.take_every_step(end, burst).await {
                return;
            }
        }
        if self.client == 0 {
            while iteration.senders.holding.load(SeqCst) > 1 && !self.is_called_off() {
                thread::sleep(Duration::from_millis(1));
            }
            self.take_every_step(end, &long.finale).await;
        }
    }

    /// Returns false if the long scenario has failed. After one failed call the bursts no longer balance,
    /// so everyone must stop.
    async fn take_every_step(&mut self, end: &mut End, steps: &[ClientStep]) -> bool {
        for step in steps {
            if self.must_stop_long_run() {
                return false;
            }
            for _ in 0..step.times {
                if self.is_called_off() || !self.call(end, step.call).await {
                    self.iteration.has_failed.store(true, SeqCst);
                    return false;
                }
            }
        }
        true
    }

    pub fn must_stop_long_run(&self) -> bool {
        self.is_called_off() || self.iteration.has_failed.load(SeqCst)
    }

    pub fn is_called_off(&self) -> bool {
        self.iteration.is_called_off.load(SeqCst)
    }

    /// Whether all the clients take turns on this thread.
    pub fn shares_its_thread(&self) -> bool {
        self.iteration.scenario.schedule == Threading::OneThread
    }

    pub fn runs_beside_others(&self) -> bool {
        matches!(self.iteration.scenario.schedule, Threading::Threads | Threading::Preempted)
    }

    /// Goes round every call into the queue's code. A tracer is told of it, and may stop the thread within.
    #[inline(always)]
    pub fn in_call<R>(&self, call: impl FnOnce() -> R) -> R {
        let is_recorded =
            self.iteration.scenario.schedule == Threading::Stepped && self.mark_a_call() == Some(RECORDED);
        let result = ended_if_recorded(is_recorded, || in_queue!(call()));
        // Relaxed: only this client writes the count, and the monitor asks only how it has changed, milliseconds later.
        let returns = &self.iteration.logs[self.client].returns;
        returns.store(returns.load(Relaxed) + 1, Relaxed);
        result
    }

    #[inline(always)]
    fn mark_a_call(&self) -> Option<u32> {
        let events = unpoisoned(self.iteration.logs[self.client].events.lock()).len();
        let event = events.saturating_sub(1).try_into().unwrap_or(u8::MAX);
        Mark {
            step: self.step,
            event,
            ticks: self.iteration.tracker.now() as u16,
            ..Mark::of(MarkKind::Begin, false)
        }
        .send()
    }

    /// Whether the other side has finished, or can rightly be waiting for ever. Leaving sooner would
    /// release a call that is stuck.
    fn may_leave(&self, role: Role) -> bool {
        let iteration = self.iteration;
        let senders = iteration.senders.at_work.load(SeqCst);
        let receivers = iteration.receivers.at_work.load(SeqCst);
        if role == Role::Sender {
            let all_wait = iteration.receivers.waiting.load(SeqCst) >= receivers;
            receivers == 0 || senders == 0 && all_wait && iteration.owed_item().is_none()
        } else {
            let all_wait = iteration.senders.waiting.load(SeqCst) >= senders;
            senders == 0 || receivers == 0 && all_wait && iteration.is_perhaps_full_for_all()
        }
    }

    /// Waits for a random moment, or not at all, to vary how the clients' calls interleave.
    async fn delay(&mut self, may_yield: bool) {
        match self.dice.below(4) {
            0 => {}
            _ if self.shares_its_thread() => pause().await,
            _ if !self.runs_beside_others() => {}
            1 => (0..1 << self.dice.below(6)).for_each(|_| spin_loop()),
            2 if may_yield => pause().await,
            _ => {}
        }
    }

    /// Logs a call as open. `offered` is the item of a send.
    pub fn begin_call(&self, call: Call, offered: Option<u32>) {
        let event = CallEvent {
            client: self.client as u16,
            call,
            item: offered,
            result: CallResult::Open,
            began: self.iteration.tracker.now(),
            ended: u32::MAX,
            wall_us: 0,
        };
        unpoisoned(self.iteration.logs[self.client].events.lock()).push(event);
    }

    /// Logs the last call again, with the same beginning.
    pub fn reopen_call(&self) {
        let mut events = unpoisoned(self.iteration.logs[self.client].events.lock());
        let last = events.last().copied();
        events.extend(last);
    }

    /// Logs the end of the open call, with the item that it offered or received.
    pub fn end_call(&self, result: CallResult, item: Option<u32>, wall_us: u32) {
        let ended = self.iteration.tracker.tick();
        if let Some(event) = unpoisoned(self.iteration.logs[self.client].events.lock()).last_mut() {
            event.result = result;
            event.item = item;
            event.ended = ended;
            event.wall_us = wall_us;
        }
    }
}
