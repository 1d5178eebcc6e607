//! Plays two builds' trials alternately, on the same seeds, until each cell has a verdict.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use croupier_core::{
    spec::{
        Dice,
        duration::{rounded, spell},
    },
    text::counted,
    trial::{Trial, TrialPlan},
    worker::{Failure, JobError},
};

use super::{
    CellRunner, cell_spec,
    forecast::least_trial_ns,
    schedule::{ORDER_STREAM, trial_plan, warm_up_cell},
    warm_up::TrialSize,
};
use crate::{
    report::{
        Plan, Status,
        duel::{CellPair, CellVerdict, Duel, DuelVerdict},
    },
    stats::FEWEST_FOR_INTERVAL,
};

/// The workers play for at least this many times as long as they took to start.
const PLAY_OVER_START: u32 = 4;

/// Refuses a duel whose schedules or sleeps leave no time for a result within `limit_ns`.
pub fn check_time(duel: &Duel, limit_ns: u64) -> Result<()> {
    let pairs = if duel.tolerance.is_some() { FEWEST_FOR_INTERVAL } else { 1 };
    let round_ns: f64 = duel.cells.iter().map(|pair| 2.0 * least_trial_ns(&duel.plan, &pair.old.case)).sum();
    if pairs as f64 * round_ns <= limit_ns as f64 {
        return Ok(());
    }
    bail!(
        "a result needs {} of trials in each cell, whose schedules or sleeps alone take {}, and --for allows {}; raise --for, or lower -t",
        counted(pairs, "pair"),
        rounded(pairs as f64 * round_ns),
        spell(limit_ns)
    )
}

/// Plays until the verdict is in, or until one more pair might not end by `deadline`. `sides` are the
/// old build's workers and the new one's. Fails only on an interrupt or a refusal.
pub fn run(
    duel: &mut Duel,
    sides: &mut [CellRunner; 2],
    deadline: Instant,
    observe: &mut dyn FnMut(&Duel),
) -> Result<(), JobError> {
    let plan = &duel.plan.clone();
    let mut sizes = Vec::new();
    for pair in &mut duel.cells {
        sizes.push(if Instant::now() < deadline { prepare(plan, pair, sides)? } else { None });
    }
    let mut dice = Dice::new(plan.seed.child(ORDER_STREAM));
    let mut longest_pair = Duration::ZERO;
    let mut starting = Duration::ZERO;
    for start in 0.. {
        // Verdicts are taken only between two starts of the workers. All the pairs of one start count as one
        // value, and the sequential test needs a value not to change once it has been seen.
        duel.judge();
        observe(duel);
        let wants_more = |&index: &usize| {
            let CellPair { starts, outcome, .. } = &duel.cells[index];
            let is_short = starts.len() < plan.trials as usize;
            let is_wanted = *outcome == CellVerdict::Open
                && duel.tolerance.is_some()
                && duel.verdict != DuelVerdict::Failed;
            (is_short || is_wanted) && !matches!(outcome, CellVerdict::Broke | CellVerdict::FailedBefore)
        };
        let mut open: Vec<_> = (0..duel.cells.len())
            .filter(wants_more)
            .filter_map(|index| Some((index, sizes[index]?)))
            .collect();
        if open.is_empty() {
            break;
        }
        let began = Instant::now();
        loop {
            dice.shuffle(&mut open);
            for &(index, size) in &open {
                let pair_began = Instant::now();
                if pair_began + 2 * longest_pair >= deadline {
                    return Ok(());
                }
                let turn = Turn { size, start, first: dice.below(2), deadline };
                if !play_pair(plan, &mut duel.cells[index], sides, turn)? {
                    return Ok(());
                }
                longest_pair = longest_pair.max(pair_began.elapsed());
            }
            open.retain(|&(index, _)| is_sound(&duel.cells[index]));
            if open.is_empty() || began.elapsed() >= PLAY_OVER_START * starting {
                break;
            }
        }
        starting = sides.iter_mut().map(|side| side.workers.end_processes()).sum();
    }
    Ok(())
}

fn is_sound(pair: &CellPair) -> bool {
    pair.old.status == Status::Ok && pair.new.status == Status::Ok
}

/// Runs `job` on side `first`, and then on the other. If the queue fails on a side, that side's cell is
/// marked as failed and the result is `None`.
fn on_both<T>(
    pair: &mut CellPair,
    sides: &mut [CellRunner; 2],
    first: usize,
    mut job: impl FnMut(&mut CellRunner) -> Result<T, JobError>,
) -> Result<Option<[T; 2]>, JobError> {
    let mut done = [None, None];
    for side in [first, 1 - first] {
        match job(&mut sides[side]) {
            Ok(result) => done[side] = Some(result),
            Err(JobError::Queue { failure, reason, .. }) => {
                [&mut pair.old, &mut pair.new][side].fail(failure.into(), reason);
                return Ok(None);
            }
            Err(other) => return Err(other),
        }
    }
    let [old, new] = done;
    Ok(old.zip(new).map(Into::into))
}

/// Checks and warms up both sides. They then play as many games as suit the slower.
fn prepare(
    plan: &Plan,
    pair: &mut CellPair,
    sides: &mut [CellRunner; 2],
) -> Result<Option<TrialSize>, JobError> {
    let spec = cell_spec(plan, &pair.old.strategy, pair.old.case);
    let check = |runner: &mut CellRunner| match runner.obstacle(&spec)? {
        Some(why) => Err(JobError::fault(format!("it can no longer play this case: {why}"), false)),
        None => Ok((runner.check(&spec)?, warm_up_cell(plan, runner, &spec)?)),
    };
    let Some([(old_labels, old), (new_labels, new)]) = on_both(pair, sides, 0, check)? else {
        return Ok(None);
    };
    pair.old.labels = old_labels;
    pair.new.labels = new_labels;
    Ok(Some(if old.games <= new.games { old } else { new }))
}

/// How one pair of trials is played.
struct Turn {
    size: TrialSize,
    /// Which start of the workers this is.
    start: u32,
    /// The side that goes first.
    first: usize,
    deadline: Instant,
}

/// Returns false if the deadline cut the pair short.
fn play_pair(
    plan: &Plan,
    pair: &mut CellPair,
    sides: &mut [CellRunner; 2],
    turn: Turn,
) -> Result<bool, JobError> {
    let spec = cell_spec(plan, &pair.old.strategy, pair.old.case);
    let repetition = pair.starts.len() as u32;
    let planned = trial_plan(plan, repetition, turn.size.games, turn.size.sample(plan.sample));
    let sample = Some(planned.sample).filter(|&sample| sample != plan.sample);
    let play = |runner: &mut CellRunner| {
        let timeout = planned.timeout.min(turn.deadline.saturating_duration_since(Instant::now()));
        match runner.trial(&spec, &TrialPlan { timeout, ..planned }) {
            Err(JobError::Queue { failure: Failure::TimedOut, .. }) if timeout < planned.timeout => Ok(None),
            played => played.map(|measured| Some(Trial { repetition, sample, ..measured.trial })),
        }
    };
    match on_both(pair, sides, turn.first, play)? {
        Some([Some(old), Some(new)]) => {
            pair.old.trials.push(old);
            pair.new.trials.push(new);
            pair.starts.push(turn.start);
            Ok(true)
        }
        Some(_) => Ok(false),
        None => Ok(true),
    }
}
