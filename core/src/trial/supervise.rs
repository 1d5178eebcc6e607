//! Supervises one trial: it watches the threads, plays the trial again if the process was suspended, and
//! turns the way it ended into measurements or an error.

use std::{
    cell::RefCell,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use super::{
    CellSpec,
    plan::{Measurements, TrialPlan},
    play::play,
    state::{TrialState, Watching},
};
use crate::{
    adapter::Order,
    catalog::Fit,
    measure::{LoadMeter, Metric, SPARSE_LOOK_GAP, WaitTracker, crossing_ns},
    os::cores,
    spec::{Seed, duration},
    threads::{STALL, StopReason, Supervised, Supervisor, ThreadError, Violation},
    trial::Trial,
    worker::{Failure, JobError},
    workload::Case,
};

pub fn run(
    spec: &CellSpec,
    fit: &Fit,
    plan: &TrialPlan,
    watching: Watching,
    interrupt: &AtomicBool,
) -> Result<Measurements, JobError> {
    // A suspended trial is replayed only once, so that a machine which always pauses still gets a figure.
    match attempt(spec, fit, plan, watching, interrupt) {
        (Ok(_) | Err(JobError::Queue { failure: Failure::TimedOut, .. }), true) => {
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
    // To a channel that keeps only each sender's order, each clone is another sender.
    let may_reorder = spec.may_reorder
        || fit.flavour.erased.order >= if spec.case.clones() { Order::BySender } else { Order::Any };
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

    let failed = |failure, cause: String, seed: Seed| {
        let stuck = if abandoned { ", and a thread could not be stopped" } else { "" };
        Err(JobError::Queue {
            failure,
            reason: format!("{cause}{stuck} (game seed {seed})"),
            story: None,
            abandoned,
        })
    };
    let game_seed = state.unfinished().unwrap_or(&state.tables[0]).table.playing();
    let too_long = || format!("a trial took over {}", duration::spell(plan.timeout.as_nanos() as u64));
    let failure = state.failure.get().cloned().or(result.err().map(|error| (error, game_seed)));
    let result = match (failure, stop_reason) {
        (Some((ThreadError::Fault(cause), seed)), _) => failed(Failure::Fault, cause, seed),
        (Some((ThreadError::Refused(cause) | ThreadError::Output(_, cause), _)), _) => {
            Err(JobError::Refused(cause))
        }
        (_, Some(StopReason::Interrupted)) => Err(JobError::Interrupted),
        (_, Some(StopReason::Stalled)) => {
            failed(Failure::Stalled, format!("no move for {STALL:?}"), game_seed)
        }
        (_, Some(StopReason::TimedOut)) if abandoned => {
            failed(Failure::Stalled, "a call to the queue never returned".into(), game_seed)
        }
        (_, Some(StopReason::TimedOut)) => failed(Failure::TimedOut, too_long(), game_seed),
        _ => match sum_up(&state, &mut wait_trackers.borrow_mut()) {
            Err((cause, seed)) => failed(Failure::Fault, cause, seed),
            // A trial can pass its timeout and end between two of the supervisor's checks.
            Ok(measured) if Duration::from_nanos(measured.trial.wall_ns) > plan.timeout => {
                failed(Failure::TimedOut, too_long(), game_seed)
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
        table.settle(&mut trial).map_err(|Violation(cause)| (cause, table.playing()))?;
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
