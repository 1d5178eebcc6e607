//! One trial, from the supervisor's side: it is watched, played again if it was suspended, and judged.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{CellSpec, stage::Stage};
use crate::{
    catalog::Fit,
    measure::{Latency, LoadMeter, Metric, WaitTracker, crossing_ns},
    spec::{Seed, duration},
    threads::{STALL, StopReason, Supervised, Supervisor, ThreadError},
    trial::Trial,
    worker::{JobError, Status},
};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TrialPlan {
    /// Its children are the games' seeds.
    pub sequence: Seed,
    /// Rounded up so that every table plays as many.
    pub games: u64,
    pub sample: u64,
    pub timeout: Duration,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Measured {
    pub trial: Trial,
    pub latency: BTreeMap<String, Latency>,
}

pub fn run(
    spec: &CellSpec,
    fit: &Fit,
    plan: &TrialPlan,
    interrupt: &AtomicBool,
) -> Result<Measured, JobError> {
    // Only once more, so that a machine which is always that slow still gets its figure.
    match attempt(spec, fit, plan, interrupt) {
        (Ok(_) | Err(JobError::Queue { status: Status::TimedOut, .. }), true) => {
            let mut played = attempt(spec, fit, plan, interrupt).0?;
            played.trial.replayed = true;
            Ok(played)
        }
        (outcome, _) => outcome,
    }
}

/// The outcome, and whether the process was suspended meanwhile.
fn attempt(
    spec: &CellSpec,
    fit: &Fit,
    plan: &TrialPlan,
    interrupt: &AtomicBool,
) -> (Result<Measured, JobError>, bool) {
    let crossing_ns = crossing_ns();
    let load = LoadMeter::start();
    let stage = Arc::new(Stage::new(spec, plan));
    let standstills = RefCell::new(vec![WaitTracker::new(spec.case.n); spec.case.tables]);
    let supervisor = Supervisor {
        progress: &|| stage.gate.progress() + stage.look(&mut standstills.borrow_mut()) + stage.gone(),
        leaving: &|| stage.gone(),
        close: &|| stage.close(),
        is_playing: &|| stage.gate.is_open() && stage.unfinished().is_some(),
        gap: spec.case.look_gap(),
        timeout: plan.timeout,
        lull: spec.case.longest_lull(),
        interrupt,
    };
    let job = (stage.clone(), fit.clone());
    let Supervised { result, abandoned, stop_reason, was_suspended } =
        supervisor.run(move || job.0.play(&job.1));
    let load = load.finish();

    let failed = |status, cause: String, seed: Seed| {
        let stuck = if abandoned { ", and a thread could not be stopped" } else { "" };
        Err(JobError::Queue { status, reason: format!("{cause}{stuck} (game seed {seed})"), abandoned })
    };
    let playing = stage.unfinished().unwrap_or(&stage.tables[0]).table.playing();
    let too_long = || format!("a trial took over {}", duration::spell(plan.timeout.as_nanos() as u64));
    let outcome =
        match (stage.failure.get().cloned().or(result.err().map(|error| (error, playing))), stop_reason) {
            (Some((ThreadError::Fault(cause), seed)), _) => failed(Status::FailedAudit, cause, seed),
            (Some((ThreadError::Refused(cause) | ThreadError::Output(_, cause), _)), _) => {
                Err(JobError::Refused(cause))
            }
            (_, Some(StopReason::Interrupted)) => Err(JobError::Interrupted),
            (_, Some(StopReason::Stalled)) => {
                failed(Status::Stalled, format!("no move for {STALL:?}"), playing)
            }
            (_, Some(StopReason::TimedOut)) if abandoned => {
                failed(Status::Stalled, "a call to the queue never returned".into(), playing)
            }
            (_, Some(StopReason::TimedOut)) => failed(Status::TimedOut, too_long(), playing),
            _ => match sum_up(&stage, &mut standstills.borrow_mut()) {
                Err((cause, seed)) => failed(Status::FailedAudit, cause, seed),
                // The supervisor looks only now and then.
                Ok(played) if Duration::from_nanos(played.trial.wall_ns) > plan.timeout => {
                    failed(Status::TimedOut, too_long(), playing)
                }
                Ok(Measured { trial, latency }) => {
                    Ok(Measured { trial: Trial { crossing_ns, load, ..trial }, latency })
                }
            },
        };
    (outcome, was_suspended)
}

/// Fails, with the game's seed, if a table's books are out.
fn sum_up(stage: &Stage, standstills: &mut [WaitTracker]) -> Result<Measured, (String, Seed)> {
    let Measured { mut trial, latency } = stage.take_played();
    for table in stage.tables.iter().map(|staged| &staged.table) {
        table.settle(&mut trial).map_err(|cause| (cause, table.playing()))?;
        for count in table.move_counts() {
            trial.moves += count.moves;
            trial.moves_by_player.push(count.moves);
        }
    }
    let ended = stage.tables.iter().filter_map(|staged| staged.ended_ns.get()).max();
    trial.wall_ns = ended.map_or(0, |ended| ended.saturating_sub(stage.gate.opened_ns())).max(1);
    trial.p99_ns = latency.iter().map(|(name, histogram)| (name.clone(), histogram.p99)).collect();

    stage.look(standstills);
    let sampled = latency.get(Metric::Take.name()).and_then(|take| take.max);
    let longest = standstills.iter().map(|table| table.longest_ns).chain(sampled).max();
    trial.longest_wait_ns = longest.map(|ns| ns.min(trial.wall_ns));
    Ok(Measured { trial, latency })
}
