//! Plays two builds' trials alternately, on the same seeds, until each cell has a verdict.

use std::time::{Duration, Instant};

use super::{
    CellRunner, cell_spec,
    schedule::{ORDER_STREAM, trial_plan, warm_up_cell},
    warm_up::TrialSize,
};
use crate::{
    report::{
        Plan,
        duel::{CellPair, CellVerdict, Duel, DuelVerdict},
    },
    spec::Dice,
    trial::Trial,
    worker::{JobError, Status},
};

/// The workers play for at least this many times as long as they took to start.
const PLAY_OVER_START: u32 = 4;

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
                play_pair(plan, &mut duel.cells[index], sides, size, start, dice.below(2))?;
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
            Err(JobError::Queue { status, reason, .. }) => {
                [&mut pair.old, &mut pair.new][side].fail(status, reason);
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

fn play_pair(
    plan: &Plan,
    pair: &mut CellPair,
    sides: &mut [CellRunner; 2],
    size: TrialSize,
    start: u32,
    first: usize,
) -> Result<(), JobError> {
    let spec = cell_spec(plan, &pair.old.strategy, pair.old.case);
    let repetition = pair.starts.len() as u32;
    let trial_plan = trial_plan(plan, repetition, size.games, size.sample(plan.sample));
    let sample = Some(trial_plan.sample).filter(|&sample| sample != plan.sample);
    if let Some([old, new]) = on_both(pair, sides, first, |runner| runner.trial(&spec, &trial_plan))? {
        pair.old.trials.push(Trial { repetition, sample, ..old.trial });
        pair.new.trials.push(Trial { repetition, sample, ..new.trial });
        pair.starts.push(start);
    }
    Ok(())
}
