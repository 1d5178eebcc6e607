//! The monitor watches a scenario from the calling thread. It tells a hang from a slow machine, and calls
//! the scenario off when time is up.

use std::{
    sync::{
        atomic::{
            AtomicBool,
            Ordering::{Relaxed, SeqCst},
        },
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::Duration,
};

use super::runner::Runner;
use crate::{
    audit::{event::CallEvent, finding::Fault, judge::diagnose_hang},
    measure::os::{self, SchedulerStats},
    sync::unpoisoned,
    threads::{STALL, Watchdog},
};

const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A standstill is looked into once it has lasted this long. As long again tells what kind of hang it
/// would be.
const SUSPICIOUS: Duration = Duration::from_millis(30);
/// Threads get this long to leave once their scenario is called off.
const GRACE: Duration = Duration::from_millis(100);
/// A thread that has been given a core this often has had its chance, however briefly it stayed.
const ENOUGH_TURNS: u64 = 300;

pub fn is_interrupted(interrupt: &AtomicBool) -> bool {
    // Relaxed: the flag carries no data.
    interrupt.load(Relaxed)
}

/// Returns true once `all_gone` disconnects, or false if some thread has had to be abandoned.
pub fn watch(runner: &Runner, all_gone: &Receiver<()>, interrupt: &AtomicBool) -> bool {
    let mut watchdog = Watchdog::start();
    let mut snapshot: Option<Snapshot> = None;
    while all_gone.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let is_judging = runner.is_judging.load(SeqCst) && !is_interrupted(interrupt);
        // Judging counts as progress, and the elapsed time serves as a number that keeps changing.
        let progress = if is_judging { watchdog.elapsed().as_nanos() as u64 } else { runner.progress() };
        watchdog.tick(progress);
        let idle = watchdog.idle();
        if idle < SUSPICIOUS {
            snapshot = None;
        } else {
            let snapshot = snapshot.get_or_insert_with(|| Snapshot::take(runner, progress, idle));
            if !runner.iteration.is_called_off.load(SeqCst) {
                look_for_hang(runner, snapshot, idle);
            } else if idle > GRACE
                && (is_interrupted(interrupt) || idle > STALL || snapshot.all_had_their_chance(GRACE / 4))
            {
                return false;
            }
        }
        if watchdog.elapsed() > runner.limits.timeout || is_interrupted(interrupt) {
            runner.call_off();
        }
    }
    true
}

/// Ends the play if its standstill is a hang, or looks like one that is known already.
fn look_for_hang(runner: &Runner, snapshot: &mut Snapshot, idle: Duration) {
    let patience = runner.limits.patience;
    let known_faults = &runner.limits.known_faults;
    let observed = idle - snapshot.idle;
    if runner.iteration.senders_in_a_call().next().is_some() {
        runner.find_out_about_room();
    }
    if snapshot.idle < patience / 2 && idle >= patience / 2 {
        // Begin afresh halfway, since a call may go on retrying for a while before it sticks.
        *snapshot = Snapshot::take(runner, snapshot.progress, idle);
    } else if idle >= patience && observed >= patience / 4 && snapshot.all_had_their_chance(patience / 8) {
        let events = runner.iteration.copy_events();
        let fault = snapshot.diagnose(runner, &events);
        if runner.progress() == snapshot.progress {
            runner.report_fault(fault, events);
        }
    } else if observed >= SUSPICIOUS && !snapshot.was_compared_with_known && !known_faults.is_empty() {
        snapshot.was_compared_with_known = true;
        if known_faults.contains(&snapshot.diagnose(runner, &runner.iteration.copy_events()).kind) {
            runner.call_off();
        }
    }
}

/// A snapshot records how the threads stood at one moment of a standstill, to compare with later.
struct Snapshot {
    /// The runner's progress, which has not changed since.
    progress: u64,
    /// How long the standstill had lasted.
    idle: Duration,
    /// Each thread's id and scheduling counts, where the system gives them.
    threads: Vec<(u32, SchedulerStats)>,
    /// Each client's count of retries.
    attempts: Vec<u64>,
    was_compared_with_known: bool,
}

impl Snapshot {
    fn take(runner: &Runner, progress: u64, idle: Duration) -> Snapshot {
        let ids = unpoisoned(runner.thread_ids.lock()).clone();
        Snapshot {
            progress,
            idle,
            threads: ids.into_iter().filter_map(|id| Some((id, os::scheduled(id)?))).collect(),
            attempts: runner.iteration.logs.iter().map(|log| log.attempts.load(SeqCst)).collect(),
            was_compared_with_known: false,
        }
    }

    /// Whether no thread is merely waiting for a core: each has ended, sleeps, or has run since.
    fn all_had_their_chance(&self, enough_cpu: Duration) -> bool {
        self.threads.iter().all(|(id, before)| {
            os::scheduled(*id).is_none_or(|now| {
                !now.is_runnable
                    || now.turns - before.turns > ENOUGH_TURNS
                    || Duration::from_nanos(now.cpu_ns - before.cpu_ns) > enough_cpu
            })
        })
    }

    fn diagnose(&self, runner: &Runner, events: &[CallEvent]) -> Fault {
        let logs = &runner.iteration.logs;
        let is_retrying = |client: usize| logs[client].attempts.load(SeqCst) != self.attempts[client];
        diagnose_hang(&runner.iteration, events, &is_retrying, Some(runner.limits.patience))
    }
}
