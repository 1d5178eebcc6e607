//! The monitor watches a scenario from the calling thread. It tells a hang from a slow machine, and calls
//! the scenario off when time is up.

use std::{
    mem::replace,
    sync::{
        atomic::{AtomicBool, Ordering::SeqCst},
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::Duration,
};

use croupier_core::{
    os::{self, SchedulerStats},
    sync::unpoisoned,
    threads::{STALL, Watchdog, is_interrupted},
};

use super::runner::Runner;
use crate::{event::CallEvent, finding::Fault, judge::diagnose_hang};

const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A standstill is looked into once it has lasted this long. As long again tells what kind of hang it
/// would be.
const SUSPICIOUS: Duration = Duration::from_millis(30);
/// Threads get this long to leave once their scenario is called off.
const GRACE: Duration = Duration::from_millis(100);
/// A thread that has been given a core this often, and has given it up as soon as this, is waiting and not computing.
const ENOUGH_TURNS: u64 = 300;
const BRIEF_TURN_NS: u64 = 200_000;
/// After a move, this many of each client's retries or polls are signs of life too. So a standstill is never a few
/// slow tries, whether they are needed or only keep another client waiting.
const TELLING_RETURNS: u64 = 32;
/// However slow a scenario is, it may make this many moves, so that a small one is played to its end.
const LEAST_MOVES: u64 = 32;
/// This many calls of a side experiment count as one of those.
const SIDE_CALLS_PER_MOVE: u64 = 8;

/// Returns true once `all_gone` disconnects, or false if some thread has had to be abandoned.
pub fn watch(runner: &Runner, all_gone: &Receiver<()>, interrupt: &AtomicBool) -> bool {
    let mut watchdog = Watchdog::start();
    let mut life = Life::default();
    let mut snapshot: Option<Snapshot> = None;
    let mut grace = Duration::ZERO;
    while all_gone.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let moves = life.moves;
        life.look(runner, watchdog.elapsed());
        // Judging counts as progress.
        life.signs += u64::from(runner.is_judging.load(SeqCst) && !is_interrupted(interrupt));
        watchdog.tick(life.signs);
        let (elapsed, idle) = (watchdog.elapsed(), watchdog.idle());
        let is_called_off = runner.iteration.is_called_off.load(SeqCst);
        runner.iteration.stands_still.store(is_called_off || elapsed - life.moved_at >= SUSPICIOUS, SeqCst);
        let mut time_for_items = Duration::ZERO;
        if idle < SUSPICIOUS {
            snapshot = None;
        } else {
            let snapshot = snapshot.get_or_insert_with(|| Snapshot::take(runner, idle));
            if !is_called_off {
                time_for_items = runner.side_experiments.time_for_items(&runner.queue, &runner.iteration);
                look_for_hang(runner, snapshot, idle);
            } else if idle > GRACE
                && (is_interrupted(interrupt)
                    || idle > grace && (idle > STALL || snapshot.all_had_their_chance(GRACE / 4)))
            {
                return false;
            }
        }
        let limits = &runner.limits;
        let is_slow = elapsed > limits.slow_after && life.moves != moves && life.moves >= LEAST_MOVES;
        if is_interrupted(interrupt) {
            runner.call_off();
        } else if !is_called_off
            && (is_slow || time_for_items > limits.patience / 2 || elapsed > limits.timeout)
        {
            grace = if limits.grace.is_zero() { limits.grace } else { limits.grace + time_for_items };
            runner.update_summary(|summary| summary.ran_out_of_time = true);
            runner.call_off();
        }
    }
    true
}

/// Tells whether a scenario is getting anywhere. A *move* is the end of a client's whole call, with all its retries
/// or polls, or of any call that opens or drops the queue.
#[derive(Default)]
struct Life {
    /// Changes at each sign of life.
    signs: u64,
    /// Roughly how many the iteration has made.
    moves: u64,
    moved_at: Duration,
    /// The runner's progress and its beats, at the last look.
    position: (u64, u64),
    /// Each client's count of returns at the last move.
    returns_then: Vec<u64>,
    /// The side experiments' calls, and the telling returns since the last move.
    lesser_signs: u64,
}

impl Life {
    fn look(&mut self, runner: &Runner, now: Duration) {
        let position = (runner.progress(), runner.pulse.beats());
        let has_moved = replace(&mut self.position, position) != position;
        let returns = returns(runner);
        if has_moved {
            self.moved_at = now;
            self.returns_then.clone_from(&returns);
        }
        let side_calls = runner.side_experiments.pulse.beats();
        let telling =
            returns.iter().zip(&self.returns_then).map(|(now, then)| TELLING_RETURNS.min(now - then));
        let lesser_signs = side_calls + telling.sum::<u64>();
        self.signs += u64::from(replace(&mut self.lesser_signs, lesser_signs) != lesser_signs || has_moved);
        self.moves =
            u64::from(runner.iteration.tracker.now()) + position.1 + side_calls / SIDE_CALLS_PER_MOVE;
    }
}

fn returns(runner: &Runner) -> Vec<u64> {
    runner.iteration.logs.iter().map(|log| log.returns.load(SeqCst)).collect()
}

/// Ends the play if its standstill is a hang, or looks like one that is known already.
fn look_for_hang(runner: &Runner, snapshot: &mut Snapshot, idle: Duration) {
    let patience = runner.limits.patience;
    let known_faults = &runner.limits.known_faults;
    let observed = idle - snapshot.idle;
    if runner.iteration.senders_in_a_call().next().is_some() {
        runner.side_experiments.find_out_about_room(&runner.queue, &runner.iteration);
    }
    if snapshot.idle < patience / 2 && idle >= patience / 2 {
        // Begin afresh halfway, since a call may go on retrying for a while before it sticks.
        *snapshot = Snapshot::take(runner, idle);
    } else if idle >= patience && observed >= patience / 4 && snapshot.all_had_their_chance(patience * 2 / 5)
    {
        let events = runner.iteration.copy_events();
        let fault = snapshot.diagnose(runner, &events);
        if runner.progress() == snapshot.progress {
            runner.report_fault(fault, events);
        }
    } else if observed >= SUSPICIOUS && !snapshot.was_compared_with_known && !known_faults.is_empty() {
        snapshot.was_compared_with_known = true;
        if known_faults.contains(&snapshot.diagnose(runner, &runner.iteration.copy_events()).kind) {
            runner.update_summary(|summary| summary.met_a_known_hang = true);
            runner.call_off();
        }
    }
}

/// Whether a thread is not merely waiting for a core: it has ended, sleeps, or has run since `before`.
pub fn has_had_its_chance(thread: u32, before: &SchedulerStats, enough_cpu: Duration) -> bool {
    os::scheduled(thread).is_none_or(|now| {
        let (turns, cpu_ns) = (now.turns - before.turns, now.cpu_ns - before.cpu_ns);
        !now.is_runnable
            || turns > ENOUGH_TURNS && cpu_ns < turns * BRIEF_TURN_NS
            || Duration::from_nanos(cpu_ns) > enough_cpu
    })
}

/// Records how the threads stood at one moment of a standstill, to compare with later.
struct Snapshot {
    /// The runner's progress, which has not changed since.
    progress: u64,
    /// How long the standstill had lasted.
    idle: Duration,
    /// Each thread's id and scheduling counts, where the system gives them.
    threads: Vec<(u32, SchedulerStats)>,
    /// Each client's count of returns.
    returns: Vec<u64>,
    was_compared_with_known: bool,
}

impl Snapshot {
    fn take(runner: &Runner, idle: Duration) -> Snapshot {
        let ids = unpoisoned(runner.thread_ids.lock()).clone();
        Snapshot {
            progress: runner.progress(),
            idle,
            threads: ids.into_iter().filter_map(|id| Some((id, os::scheduled(id)?))).collect(),
            returns: returns(runner),
            was_compared_with_known: false,
        }
    }

    fn all_had_their_chance(&self, enough_cpu: Duration) -> bool {
        self.threads.iter().all(|(id, before)| has_had_its_chance(*id, before, enough_cpu))
    }

    fn diagnose(&self, runner: &Runner, events: &[CallEvent]) -> Fault {
        let logs = &runner.iteration.logs;
        let is_retrying = |client: usize| logs[client].returns.load(SeqCst) != self.returns[client];
        diagnose_hang(&runner.iteration, events, &is_retrying, Some(runner.limits.patience))
    }
}
