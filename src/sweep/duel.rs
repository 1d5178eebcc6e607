//! Two builds' trials, played alternately on the same seeds until each cell is settled.

use std::time::{Duration, Instant};

use super::{
    entry,
    schedule::{ORDER_STREAM, find_games, trial_plan},
    warm_up::Pace,
};
use crate::{
    report::{
        Plan,
        duel::{Bout, Duel, Gate, Outcome},
    },
    spec::Dice,
    trial::Trial,
    worker::{Failure, Status, Workers},
};

/// The workers play for at least this many times as long as they took to start.
const PLAY_OVER_START: u32 = 4;

/// Plays until the verdict is in, or until one more pair might not end by `deadline`. `sides` are the
/// old build's workers and the new one's. Fails only on an interrupt or a refusal.
pub fn run(
    duel: &mut Duel,
    sides: &mut [Workers; 2],
    deadline: Instant,
    observe: &mut dyn FnMut(&Duel),
) -> Result<(), Failure> {
    let plan = &duel.plan.clone();
    let mut paces = Vec::new();
    for bout in &mut duel.cells {
        paces.push(if Instant::now() < deadline { prepare(plan, bout, sides)? } else { None });
    }
    let mut dice = Dice::new(plan.seed.child(ORDER_STREAM));
    let (mut longest_pair, mut starting) = (Duration::ZERO, Duration::ZERO);
    for start in 0.. {
        // Only here, between starts, so that no value changes once it has been looked at.
        duel.judge();
        observe(duel);
        let wants_more = |&index: &usize| {
            let Bout { starts, outcome, .. } = &duel.cells[index];
            let is_short = starts.len() < plan.trials as usize;
            let is_wanted =
                *outcome == Outcome::Open && duel.tolerance.is_some() && duel.verdict != Gate::Failed;
            (is_short || is_wanted) && !matches!(outcome, Outcome::Broke | Outcome::FailedBefore)
        };
        let mut open: Vec<_> = (0..duel.cells.len())
            .filter(wants_more)
            .filter_map(|index| Some((index, paces[index]?)))
            .collect();
        if open.is_empty() {
            break;
        }
        let began = Instant::now();
        loop {
            dice.shuffle(&mut open);
            for &(index, pace) in &open {
                let pair_began = Instant::now();
                if pair_began + 2 * longest_pair >= deadline {
                    return Ok(());
                }
                play_pair(plan, &mut duel.cells[index], sides, pace, start, dice.below(2))?;
                longest_pair = longest_pair.max(pair_began.elapsed());
            }
            open.retain(|&(index, _)| is_sound(&duel.cells[index]));
            if open.is_empty() || began.elapsed() >= PLAY_OVER_START * starting {
                break;
            }
        }
        starting = sides.iter_mut().map(Workers::dismiss).sum();
    }
    Ok(())
}

fn is_sound(bout: &Bout) -> bool {
    bout.old.status == Status::Ok && bout.new.status == Status::Ok
}

/// Runs `job` on each side, from `first`. `None` once it has failed on one, which marks that side's cell.
fn on_both<T>(
    bout: &mut Bout,
    sides: &mut [Workers; 2],
    first: usize,
    mut job: impl FnMut(&mut Workers) -> Result<T, Failure>,
) -> Result<Option<[T; 2]>, Failure> {
    let mut done = [None, None];
    for side in [first, 1 - first] {
        match job(&mut sides[side]) {
            Ok(result) => done[side] = Some(result),
            Err(Failure::Cell { status, reason, .. }) => {
                [&mut bout.old, &mut bout.new][side].fail(status, reason);
                return Ok(None);
            }
            Err(other) => return Err(other),
        }
    }
    let [old, new] = done;
    Ok(old.zip(new).map(Into::into))
}

/// Checks and warms up both sides. They then play as many games as suit the slower.
fn prepare(plan: &Plan, bout: &mut Bout, sides: &mut [Workers; 2]) -> Result<Option<Pace>, Failure> {
    let entry = entry(plan, &bout.old.strategy, bout.old.case);
    let check = |workers: &mut Workers| match workers.obstacle(&entry)? {
        Some(why) => Err(Failure::fault(format!("it can no longer play this case: {why}"), false)),
        None => Ok((workers.check(&entry)?, find_games(plan, workers, &entry)?)),
    };
    let Some([(old_labels, old), (new_labels, new)]) = on_both(bout, sides, 0, check)? else {
        return Ok(None);
    };
    (bout.old.labels, bout.new.labels) = (old_labels, new_labels);
    Ok(Some(if old.games <= new.games { old } else { new }))
}

fn play_pair(
    plan: &Plan,
    bout: &mut Bout,
    sides: &mut [Workers; 2],
    pace: Pace,
    start: u32,
    first: usize,
) -> Result<(), Failure> {
    let (entry, repetition) = (entry(plan, &bout.old.strategy, bout.old.case), bout.starts.len() as u32);
    let trial_plan = trial_plan(plan, repetition, pace.games, pace.sample(plan.sample));
    let sample = Some(trial_plan.sample).filter(|&sample| sample != plan.sample);
    if let Some([old, new]) = on_both(bout, sides, first, |workers| workers.trial(&entry, &trial_plan))? {
        bout.old.trials.push(Trial { repetition, sample, ..old.trial });
        bout.new.trials.push(Trial { repetition, sample, ..new.trial });
        bout.starts.push(start);
    }
    Ok(())
}
