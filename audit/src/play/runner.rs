//! The runner drives a scenario's threads through its iterations. The threads outlast the iterations and
//! start each one together from a spinning gate, since new threads for each would seldom overlap.

use std::{
    hint::spin_loop,
    pin::pin,
    sync::{
        Arc, Mutex, RwLock,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst},
    },
    task::{Context, Waker},
    thread,
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::{End, ErasedQueue, Handles, Pulse, beat, drop_each, in_queue},
    os,
    spec::{Dice, Seed},
    sync::unpoisoned,
    threads::{ThreadError, catch_panic},
};

use super::{
    PlayError, PlayLimits, PlaySummary, Repeat,
    actor::Actor,
    aside::SideExperiments,
    late_drops::{self, Undropped},
};
use crate::{
    event::{CallEvent, CallResult},
    finding::{Fault, FaultKind, Note, Notes},
    iteration::Iteration,
    judge::judge,
    scenario::{Call, Threading},
};

/// A preempted scenario has this many threads that do nothing but wake and take a core.
const PREEMPTERS: usize = 2;
const PREEMPTERS_REST: Duration = Duration::from_millis(10);
/// A timer interrupts at most this long after it is due.
const MOST_TIMER_LAG_NS: usize = 5_000;
const SPINS_BEFORE_YIELDING: u64 = 60;
/// An item gets as long to be dropped as a call gets to return, up to this.
const LONGEST_WAIT_FOR_A_DROP: Duration = Duration::from_secs(2);
/// The value of `Runner::opened` once there will be no more iterations.
const OVER: u64 = u64::MAX;

/// What one scenario's threads share. Every atomic is SeqCst, since none of this is timed.
pub struct Runner {
    pub iteration: Iteration,
    pub limits: PlayLimits,
    /// The system's ids of the threads that have started.
    pub thread_ids: Mutex<Vec<u32>>,
    /// The judge is at work, so no call is, and standing still is no hang.
    pub is_judging: AtomicBool,
    /// Beats between the calls that no client makes, which open and drop the queue.
    pub pulse: Arc<Pulse>,
    pub side_experiments: SideExperiments,
    pub queue: ErasedQueue,
    began: Instant,
    /// The threads that play clients. They come before the preempters.
    playing_threads: usize,
    /// The queue of the iteration in progress.
    handles: RwLock<Option<Handles<Box<End>>>>,
    /// How many iterations have been opened, or `OVER`.
    opened: AtomicU64,
    /// Arrivals at the starting gate, over all iterations.
    ready: AtomicUsize,
    /// Arrivals at the end, over all iterations.
    finished: AtomicUsize,
    /// When a preempter's timer is next due, in nanoseconds from `began`.
    next_preemption_ns: AtomicU64,
    pub(super) undropped: Mutex<Vec<Undropped>>,
    summary: Mutex<Result<PlaySummary, PlayError>>,
}

/// Keeps a client's end outside the client's future, so that a panic does not drop the end
/// while unwinding, when a second panic in that drop would abort the process.
pub(super) struct HeldEnd {
    client: usize,
    pub end: Option<Box<End>>,
}

impl Runner {
    pub fn new(iteration: Iteration, queue: ErasedQueue, limits: PlayLimits) -> Runner {
        let scenario = &iteration.scenario;
        let playing_threads =
            if scenario.schedule == Threading::OneThread { 1 } else { scenario.clients.len() };
        Runner {
            iteration,
            limits,
            thread_ids: Mutex::default(),
            is_judging: false.into(),
            pulse: Arc::default(),
            side_experiments: SideExperiments::default(),
            queue,
            began: Instant::now(),
            playing_threads,
            handles: RwLock::new(None),
            opened: 0.into(),
            ready: 0.into(),
            finished: 0.into(),
            next_preemption_ns: 0.into(),
            undropped: Mutex::default(),
            summary: Mutex::new(Ok(PlaySummary::default())),
        }
    }

    pub fn threads(&self) -> usize {
        let is_preempted = self.iteration.scenario.schedule == Threading::Preempted;
        self.playing_threads + if is_preempted { PREEMPTERS } else { 0 }
    }

    /// A number that changes whenever a call ends or an iteration opens.
    pub fn progress(&self) -> u64 {
        self.opened.load(SeqCst) << 32 | u64::from(self.iteration.tracker.now())
    }

    pub fn update_summary(&self, update: impl FnOnce(&mut PlaySummary)) {
        if let Ok(summary) = &mut *unpoisoned(self.summary.lock()) {
            update(summary);
        }
    }

    /// Tells every thread to leave as soon as it can.
    pub fn call_off(&self) {
        self.iteration.is_called_off.store(true, SeqCst);
        self.opened.store(OVER, SeqCst);
        self.pulse.stop();
        self.side_experiments.pulse.stop();
    }

    /// Ends the play with a fault. The first one stands, since it may have caused the others.
    pub fn report_fault(&self, fault: Fault, events: Vec<CallEvent>) {
        self.update_summary(|summary| _ = summary.fault.get_or_insert(Fault { events, ..fault }));
        self.call_off();
    }

    /// Ends the play with no verdict.
    pub fn give_up(&self, error: PlayError) {
        *unpoisoned(self.summary.lock()) = Err(error);
        self.call_off();
    }

    /// Takes the summary, once every thread has left or been abandoned, and any late drops have come.
    pub fn finish(&self, interrupt: &AtomicBool) -> Result<PlaySummary, PlayError> {
        self.side_experiments.pulse.stop();
        if let Ok(mut handles) = self.handles.try_write() {
            // A queue that has been left open might not return from its drop.
            std::mem::forget(handles.take());
        }
        let mut summary =
            std::mem::replace(&mut *unpoisoned(self.summary.lock()), Err(PlayError::Interrupted))?;
        let undropped = std::mem::take(&mut *unpoisoned(self.undropped.lock()));
        if summary.fault.is_none() && !undropped.is_empty() {
            let wait = self.limits.patience.min(LONGEST_WAIT_FOR_A_DROP);
            let times = [wait, self.limits.timeout.saturating_sub(self.began.elapsed())];
            late_drops::settle(&self.queue, &self.iteration, &undropped, times, interrupt, &mut summary);
        }
        Ok(summary)
    }

    /// Does the whole work of one of the scenario's threads.
    pub fn run_thread(&self, thread: usize) {
        unpoisoned(self.thread_ids.lock()).extend(os::thread_id());
        self.pulse.attach();
        if self.iteration.scenario.schedule == Threading::Preempted {
            confine_to_two_cpus();
        }
        if thread >= self.playing_threads {
            return self.preempt(self.iteration.scenario.seed.child(u64::MAX - thread as u64));
        }
        self.with_ends(|held_ends| self.play_iterations(thread, held_ends));
    }

    /// Runs `play` with a place for the ends that it holds, and reports any panic of the queue's.
    pub(super) fn with_ends(&self, mut play: impl FnMut(&mut Vec<HeldEnd>)) {
        let mut held_ends = Vec::new();
        let played = catch_panic(&mut || {
            play(&mut held_ends);
            Ok(())
        });
        match played {
            Ok(()) => {}
            Err(ThreadError::Fault(cause)) => self.report_panic(&cause, &held_ends),
            Err(error) => self.give_up(PlayError::Harness(error)),
        }
        // Dropping the ends that a panic left releases the other side. Another panic here is no news.
        for mut held in held_ends {
            let _ = catch_panic(&mut || {
                in_queue!(drop(held.end.take()));
                Ok(())
            });
        }
    }

    fn report_panic(&self, cause: &str, held_ends: &[HeldEnd]) {
        let events = self.iteration.copy_events();
        // Clients that share a thread may each have a call open, and any of those may have panicked.
        let culprit = match held_ends {
            [held] => events
                .iter()
                .position(|event| event.client() == held.client && event.result == CallResult::Open),
            _ => None,
        };
        let happened = format!("In a call that is still open, {}.", cause.trim_end_matches('.'));
        self.report_fault(Fault::new(FaultKind::Panic, &happened, "No panic.", culprit.as_slice()), events);
    }

    pub(super) fn is_over(&self) -> bool {
        self.opened.load(SeqCst) == OVER
    }

    fn wait_until(&self, holds: impl Fn() -> bool) {
        let mut tries = 0;
        while !holds() && !self.is_over() {
            if tries < SPINS_BEFORE_YIELDING {
                spin_loop();
            } else {
                thread::yield_now();
            }
            tries += 1;
        }
    }

    /// Takes a core often, and sometimes for long enough that the other clients finish meanwhile.
    fn preempt(&self, seed: Seed) {
        let mut dice = Dice::new(seed);
        while !self.is_over() {
            if self.iteration.stands_still.load(SeqCst) {
                // A thread that is interrupted all the time would look as if it were waiting.
                thread::sleep(PREEMPTERS_REST);
            }
            let sleep = Duration::from_micros(10 + dice.below(20) as u64);
            self.next_preemption_ns.store((self.began.elapsed() + sleep).as_nanos() as u64, SeqCst);
            os::sleep_precisely(sleep);
            let woke = Instant::now();
            let stay = Duration::from_micros([0, 0, 4, 12][dice.below(4)]);
            while woke.elapsed() < stay {}
        }
    }

    fn play_iterations(&self, thread: usize, held_ends: &mut Vec<HeldEnd>) {
        if thread == 0 {
            self.open();
        }
        for number in 1.. {
            self.wait_until(|| self.opened.load(SeqCst) >= number);
            if self.is_over() {
                break;
            }
            held_ends.clear();
            match self.iteration.scenario.schedule {
                Threading::OneThread => self.play_in_turns(number, held_ends),
                _ => self.play_one_client(thread, number, held_ends),
            }
            let is_last = self.finished.fetch_add(1, SeqCst) + 1 == self.playing_threads * number as usize;
            if is_last {
                self.conclude(number);
            }
        }
    }

    /// Opens a new queue, and lets the threads into the next iteration.
    pub(super) fn open(&self) {
        let scenario = &self.iteration.scenario;
        let layout = scenario.layout();
        self.iteration.reset();
        let handles = match (self.queue.open)(&layout, scenario.earlier) {
            Ok(handles) => handles,
            Err(error) => return self.give_up(PlayError::Unopened(error)),
        };
        beat();
        // A channel cannot close while an end that no client holds is still alive.
        if !self.queue.is_queue && scenario.clients.len() < layout.threads() {
            let held: Vec<_> = (0..scenario.clients.len()).map(|client| scenario.thread_of(client)).collect();
            drop_each((0..layout.threads()).filter(|thread| !held.contains(thread)).map(&handles));
        }
        *unpoisoned(self.handles.write()) = Some(handles);
        // `OVER` stays, since adding to it overflows.
        let _ = self.opened.fetch_update(SeqCst, SeqCst, |opened| opened.checked_add(1));
    }

    pub(super) fn take_end(&self, client: usize) -> HeldEnd {
        let thread = self.iteration.scenario.thread_of(client);
        let end = unpoisoned(self.handles.read())
            .as_ref()
            .filter(|_| !self.iteration.scenario.is_late(client))
            .map(|handles| handles(thread));
        beat();
        HeldEnd { client, end }
    }

    pub(super) fn actor(&self, client: usize, seed: Seed) -> Actor<'_> {
        Actor::new(&self.iteration, &self.queue, client, seed.child(client as u64))
    }

    /// Plays every client on this thread, in turns that the seed fixes.
    fn play_in_turns(&self, number: u64, held_ends: &mut Vec<HeldEnd>) {
        let scenario = &self.iteration.scenario;
        let seed = scenario.seed.child(number);
        let mut dice = Dice::new(seed);
        held_ends.extend((0..scenario.clients.len()).map(|client| self.take_end(client)));
        let mut clients: Vec<_> = held_ends
            .iter_mut()
            .map(|held| Box::pin(self.actor(held.client, seed).play(&mut held.end)))
            .collect();
        while !clients.is_empty() {
            let turn = dice.below(clients.len());
            if clients[turn].as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready() {
                drop(clients.swap_remove(turn));
            }
        }
    }

    /// Plays the client that falls to this thread. Every thread draws the same shuffle of the clients.
    fn play_one_client(&self, thread: usize, number: u64, held_ends: &mut Vec<HeldEnd>) {
        let seed = self.iteration.scenario.seed.child(number);
        let mut shared_dice = Dice::new(seed);
        let mut clients: Vec<_> = (0..self.playing_threads).collect();
        shared_dice.shuffle(&mut clients);
        let timer_lag_ns = shared_dice.below(MOST_TIMER_LAG_NS) as u64;
        held_ends.push(self.take_end(clients[thread]));
        let mut client = pin!(self.actor(clients[thread], seed).play(&mut held_ends[0].end));

        let mut own_dice = Dice::new(seed.child(u64::MAX / 2).child(thread as u64));
        let longest_delay = 1 << own_dice.below(7);
        let delay = own_dice.below(longest_delay);
        self.ready.fetch_add(1, SeqCst);
        self.wait_until(|| self.ready.load(SeqCst) >= self.playing_threads * number as usize);
        // The calls are a small part of an iteration's time, so every other one aims them at a preemption.
        if number.is_multiple_of(2) {
            let aim = Duration::from_nanos(self.next_preemption_ns.load(SeqCst) + timer_lag_ns);
            while self.began.elapsed() < aim {}
        }
        (0..delay).for_each(|_| spin_loop());
        while client.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            thread::yield_now();
        }
    }

    /// Drops the queue, judges the iteration and opens the next. The last thread to finish does this.
    pub(super) fn conclude(&self, number: u64) {
        let handles = unpoisoned(self.handles.write()).take();
        in_queue!(drop(handles));
        beat();
        if self.is_over() {
            return;
        }
        self.is_judging.store(true, SeqCst);
        self.judge_iteration();
        self.is_judging.store(false, SeqCst);
        let has_played_enough = match self.limits.repeat {
            Repeat::For(time) => self.began.elapsed() >= time,
            Repeat::Times(times) => number >= times,
        };
        if has_played_enough || self.is_over() {
            self.opened.store(OVER, SeqCst);
        } else {
            self.open();
        }
    }

    fn judge_iteration(&self) {
        let iteration = &self.iteration;
        let events = iteration.take_events();
        let mut notes = Notes::default();
        let PlayLimits { order, known_faults, .. } = &self.limits;
        let verdict = judge(iteration, &events, *order, known_faults, &mut notes);
        if iteration.late_room().is_some() {
            notes.insert(Note::LateRoom);
        }
        self.update_summary(|summary| {
            summary.iterations += 1;
            summary.calls += events.len() as u64;
            summary.notes.extend(&notes);
            if iteration.scenario.long.is_some() {
                let last_len = events.iter().rfind(|event| event.call == Call::Len);
                summary.lacks_len = last_len.is_some_and(|event| event.result == CallResult::Done);
                summary.ran_out_of_time |= iteration.ran_out_of_time.load(SeqCst);
            }
        });
        match verdict {
            Ok(()) => {}
            Err(fault) if fault.kind != FaultKind::Leaked => self.report_fault(fault, events),
            Err(_) if known_faults.contains(&FaultKind::Leaked) => {}
            Err(_) => unpoisoned(self.undropped.lock()).push(Undropped::of(iteration, events)),
        }
    }
}

/// With a core to spare, a preempter would wake there and displace nobody.
fn confine_to_two_cpus() {
    if let Ok([first, second, _, ..]) = os::allowed_cpus().as_deref() {
        let _ = os::pin_this_thread([*first, *second]);
    }
}
