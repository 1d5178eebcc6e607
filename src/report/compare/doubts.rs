//! Finds the reasons why a comparison does not rule a slowdown out, each with its remedy.

use anyhow::Result;
use croupier_core::{
    catalog::select,
    strategy::name::{is_pattern, queue_of},
    text::{counted, listed},
};

use super::{CellChange, ChangeOutcome, CompareOptions, TrialSelection};
use crate::report::{Cell, Report, duel};

/// Beyond this many times the trials, a speed is so near the limit that more of them are no practical remedy.
const MOST_GROWTH: f64 = 100.0;

fn names<'a>(cells: impl Iterator<Item = &'a Cell>) -> Option<String> {
    let names = listed(cells.map(|cell| format!("{} at {}", cell.strategy, cell.case)), 3);
    (!names.is_empty()).then_some(names)
}

pub(super) fn too_few_trials(rows: &[CellChange]) -> Option<String> {
    let count = rows.iter().filter(|row| row.outcome == ChangeOutcome::NoEvidence).count();
    (count > 0).then(|| {
        format!(
            "too few trials to judge {}; sweep again with more --trials, and a baseline that is ok",
            counted(count, "cell")
        )
    })
}

pub(super) fn moved_cores(rows: &[CellChange]) -> Option<String> {
    let moved = rows.iter().filter(|row| row.outcome == ChangeOutcome::CoresMoved);
    let TrialSelection::Unlike(was, is) = moved.clone().next()?.trials else { return None };
    Some(format!(
        "the host moved its cores, so {} cannot be judged: passing data between cores took {was}ns in the old run and {is}ns in the new; sweep both again with more --trials, or duel the builds",
        names(moved.map(|row| row.old))?
    ))
}

pub(super) fn wide_intervals(rows: &[CellChange], options: &CompareOptions) -> Option<String> {
    let tolerance = options.tolerance?;
    let open: Vec<_> = rows.iter().filter(|row| row.outcome == ChangeOutcome::Unsettled).collect();
    let names = names(open.iter().map(|row| row.old))?;
    let needed: Option<Vec<_>> = open.iter().map(|row| trials_to_settle(row, tolerance)).collect();
    let remedy = match needed.and_then(|needed| needed.into_iter().max()) {
        Some(trials) => {
            format!("sweep both again with more --trials (about {trials}, if the estimates hold)")
        }
        None => {
            "a speed is so near the limit that it needs far more --trials; allow a larger slowdown".into()
        }
    };
    Some(format!(
        "{names} may or may not have slowed by more than {}; {remedy}, or duel the builds",
        duel::percent(tolerance)
    ))
}

/// An interval narrows with the square root of the trials, until it no longer reaches the limit.
fn trials_to_settle(row: &CellChange, tolerance: f64) -> Option<usize> {
    let speed = row.speed?;
    let (low, high) = speed.ends()?;
    let room = (speed.estimate / (1.0 - tolerance)).ln();
    let growth = ((high / low).ln() / 2.0 / room).powi(2);
    let trials = row.old.trials.len().min(row.new?.trials.len());
    // Twice that, since the next estimate is as likely to be nearer the limit as further from it.
    (growth <= MOST_GROWTH).then(|| ((2.0 * growth.max(1.0) * trials as f64) as usize).next_multiple_of(10))
}

pub(super) fn never_worked(rows: &[CellChange]) -> Option<String> {
    let names = listed(duel::never_worked(&rows.iter().map(|row| row.old).collect::<Vec<_>>()), 4);
    (!names.is_empty()).then(|| {
        format!("the old report has no speed for {names}; record it again, or choose others with --strategy")
    })
}

/// An unfinished report has no trace of the cells that never began, so they are in no row.
pub(super) fn never_played(old: &Report, chosen: &[String]) -> Result<Option<String>> {
    if old.complete {
        return Ok(None);
    }
    let mut whole = old.clone();
    whole.lay_out()?;
    let is_chosen = |cell: &&Cell| chosen.is_empty() || chosen.contains(&cell.strategy);
    let names = names(whole.cells.iter().filter(|cell| !cell.has_started()).filter(is_chosen));
    Ok(names.map(|names| format!("the old sweep never played {names}; finish it with --resume")))
}

/// A ratio to the baseline hides the baseline's own slowdown, and any that it shares with the same queue.
pub(super) fn unjudged_baseline(
    rows: &[CellChange],
    new: &Report,
    options: &CompareOptions,
) -> Option<String> {
    let is_plugged_in = |name: &str| new.strategies.get(name).is_some_and(|about| about.plugged_in);
    let is_named = |name: &String| {
        let mut named = options.strategies.iter().filter(|typed| !is_pattern(typed));
        named.any(|typed| select(typed, &new.plan.strategies).is_ok_and(|meant| meant == [name.clone()]))
    };
    let hidden = rows.iter().find(|row| {
        let name = &row.old.strategy;
        row.baseline.is_some_and(|baseline| {
            is_plugged_in(baseline) && queue_of(baseline) == queue_of(name)
                || baseline == name && is_named(name)
        })
    })?;
    Some(format!(
        "speeds are ratios to the baseline {}, so a slowdown of that queue would not show; sweep both with another --baseline, or add --absolute",
        hidden.baseline?
    ))
}
