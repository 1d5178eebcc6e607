//! Supervises one trial: it watches the threads, plays the trial again if the process was suspended, and
//! turns the way it ended into measurements or an error.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    CellSpec,
    play::play,
    state::{TrialState, Watching},
};
use crate::{
    catalog::Fit,
    measure::{
        Latency, LoadMeter, Metric, SPARSE_LOOK_GAP, WaitTracker, WaitsByCause, cores, crossing_ns,
        timeline::Track,
    },
    spec::{Seed, duration},
    threads::{STALL, StopReason, Supervised, Supervisor, ThreadError},
    trial::Trial,
    worker::{JobError, Status},
    workload::Case,
};

/// A `TrialPlan` says which games a trial plays, how it samples them, and how long it may take.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TrialPlan {
    /// The seed from which each game's seed is derived.
    pub sequence: Seed,
    /// The games over all tables. It is rounded up so that every table plays as many.
    pub games: u64,
    /// About one move in this many is timed.
    pub sample: u64,
    pub timeout: Duration,
}

/// `Measurements` holds what one trial measured: its totals, and its histograms by metric name.
#[derive(Default, Serialize, Deserialize)]
pub struct Measurements {
    pub trial: Trial,
    pub latency: BTreeMap<String, Latency>,
    #[serde(skip)]
    pub(super) seen: Seen,
}

/// What the watchers of a watched trial saw. The tracks are by table and thread.
#[derive(Default)]
pub(super) struct Seen {
    pub waits: WaitsByCause,
    pub tracks: BTreeMap<(usize, usize), Track>,
}

pub fn run(
    spec: &CellSpec,
    fit: &Fit,
    plan: &TrialPlan,
    watching: Watching,
    interrupt: &AtomicBool,
) -> Result<Measurements, JobError> {
    // A suspended trial is replayed only once, so that a machine which always pauses still gets a figure.
    match attempt(spec, fit, plan, watching, interrupt) {
        (Ok(_) | Err(JobError::Queue { status: Status::TimedOut, .. }), true) => {
            let mut measured = attempt(spec, fit, plan, watching, interrupt).0?;
            measured.trial.replayed = true;
            Ok(measured)
        }
        (result, _) => result,
    }
}

/// Plays the trial once. Returns its result, and whether the process was suspended meanwhile.
fn attempt(
    spec: &CellSpec,
    fit: &Fit,
    plan: &TrialPlan,
    watching: Watching,
    interrupt: &AtomicBool,
) -> (Result<Measurements, JobError>, bool) {
    let crossing_ns = crossing_ns();
    let load = LoadMeter::start();
    let may_reorder = spec.may_reorder || fit.flavour.erased.keeps_no_order;
    let state = Arc::new(TrialState::new(spec.case, may_reorder, plan, watching));
    let wait_trackers = RefCell::new(vec![WaitTracker::new(spec.case.n); spec.case.tables]);
    let supervisor = Supervisor {
        progress: &|| {
            state.gate.progress() + state.track_waits(&mut wait_trackers.borrow_mut()) + state.departures()
        },
        leaving: &|| state.departures(),
        close: &|| state.close(),
        is_playing: &|| state.gate.is_open() && state.unfinished().is_some(),
        gap: look_gap(&spec.case, cores()),
        timeout: plan.timeout,
        lull: spec.case.longest_lull(),
        build_time: spec.case.build_time(),
        interrupt,
    };
    let job = {
        let state = state.clone();
        let fit = fit.clone();
        move || play(&state, &fit)
    };
    let Supervised { result, abandoned, stop_reason, was_suspended } = supervisor.run(job);
    let load = load.finish();

    let failed = |status, cause: String, seed: Seed| {
        let stuck = if abandoned { ", and a thread could not be stopped" } else { "" };
        Err(JobError::Queue {
            status,
            reason: format!("{cause}{stuck} (game seed {seed})"),
            story: Vec::new(),
            abandoned,
        })
    };
    let game_seed = state.unfinished().unwrap_or(&state.tables[0]).table.playing();
    let too_long = || format!("a trial took over {}", duration::spell(plan.timeout.as_nanos() as u64));
    let failure = state.failure.get().cloned().or(result.err().map(|error| (error, game_seed)));
    let result = match (failure, stop_reason) {
        (Some((ThreadError::Fault(cause), seed)), _) => failed(Status::FailedAudit, cause, seed),
        (Some((ThreadError::Refused(cause) | ThreadError::Output(_, cause), _)), _) => {
            Err(JobError::Refused(cause))
        }
        (_, Some(StopReason::Interrupted)) => Err(JobError::Interrupted),
        (_, Some(StopReason::Stalled)) => {
            failed(Status::Stalled, format!("no move for {STALL:?}"), game_seed)
        }
        (_, Some(StopReason::TimedOut)) if abandoned => {
            failed(Status::Stalled, "a call to the queue never returned".into(), game_seed)
        }
        (_, Some(StopReason::TimedOut)) => failed(Status::TimedOut, too_long(), game_seed),
        _ => match sum_up(&state, &mut wait_trackers.borrow_mut()) {
            Err((cause, seed)) => failed(Status::FailedAudit, cause, seed),
            // A trial can pass its timeout and end between two of the supervisor's checks.
            Ok(measured) if Duration::from_nanos(measured.trial.wall_ns) > plan.timeout => {
                failed(Status::TimedOut, too_long(), game_seed)
            }
            Ok(measured) => {
                Ok(Measurements { trial: Trial { crossing_ns, load, ..measured.trial }, ..measured })
            }
        },
    };
    (result, was_suspended)
}

/// How often the supervisor looks. With no core to spare, each look takes one from a thread. Linux then lets that
/// thread preempt its waker at every wake-up for a while, which halved the speed of a stream on blocking calls.
fn look_gap(case: &Case, cores: usize) -> Duration {
    let is_a_load = !case.layouts()[0].is_shared();
    if is_a_load && case.threads() + case.busy >= cores { SPARSE_LOOK_GAP } else { case.look_gap() }
}

/// Totals the tables' results. Fails, with the game's seed, if a table's ledger does not balance.
fn sum_up(state: &TrialState, wait_trackers: &mut [WaitTracker]) -> Result<Measurements, (String, Seed)> {
    let Measurements { mut trial, latency, seen } = state.take_measurements();
    for table in state.tables.iter().map(|table| &table.table) {
        table.settle(&mut trial).map_err(|cause| (cause, table.playing()))?;
        for count in table.move_counts() {
            trial.moves += count.moves;
            trial.moves_by_player.push(count.moves);
        }
    }
    let ended = state.tables.iter().filter_map(|table| table.ended_ns.get()).max();
    trial.wall_ns = ended.map_or(0, |ended| ended.saturating_sub(state.gate.opened_ns())).max(1);
    trial.p99_ns = latency.iter().map(|(name, histogram)| (name.clone(), histogram.p99)).collect();

    state.track_waits(wait_trackers);
    let sampled = latency.get(Metric::Take.name()).and_then(|take| take.max);
    let longest = wait_trackers.iter().map(|table| table.longest_ns).chain(sampled).max();
    trial.longest_wait_ns = longest.map(|ns| ns.min(trial.wall_ns));
    let bound = wait_trackers.iter().map(|table| table.bound_ns.min(trial.wall_ns)).max();
    trial.longest_wait_bound_ns = bound.max(trial.longest_wait_ns);
    Ok(Measurements { trial, latency, seen })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_load_with_no_core_to_spare_is_seldom_looked_at() {
        let gap_ms = |game: &str, cores| look_gap(&Case::new(game.parse().unwrap(), 2, 1), cores).as_millis();
        assert_eq!([gap_ms("stream", 3), gap_ms("stream", 4), gap_ms("numbers", 1)], [20, 2, 2]);
    }
}
