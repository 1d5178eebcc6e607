//! Compares two reports cell by cell, and decides whether the newer has regressed.

mod doubts;
mod warnings;

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail};
use croupier_core::{catalog::select, workload::Case};

use super::{
    Cell, Interval, Report,
    crossings::{self, Crossings},
    duel::CellVerdict,
    paired::Figure,
    status::Status,
};
use crate::stats::{self, ALPHA, FEWEST_FOR_INTERVAL};

/// Which cells to compare, and how much slowdown to allow.
pub struct CompareOptions {
    /// Compare raw speeds, not each run's ratios to its own baseline.
    pub absolute: bool,
    /// Patterns for the strategies to judge; none means all.
    pub strategies: Vec<String>,
    /// The share of its speed that a cell may lose.
    pub tolerance: Option<f64>,
}

/// The result of comparing two reports: a row for each cell, and any warnings.
pub struct Comparison<'a> {
    pub rows: Vec<CellChange<'a>>,
    /// How many cells are judged. The 5% chance of a false alarm is divided among them.
    pub judged: usize,
    pub warnings: Vec<String>,
    /// How the machine differed between the runs, where that leaves speeds unjudged. These are among the doubts too.
    pub unlike_conditions: Vec<String>,
    /// Each reason why a gate cannot pass although nothing has failed it, with its remedy.
    pub doubts: Vec<String>,
}

/// How one cell changed from the old report to the new.
pub struct CellChange<'a> {
    pub old: &'a Cell,
    pub new: Option<&'a Cell>,
    /// The ratio of the new speed to the old.
    pub speed: Option<Interval>,
    pub p99: Option<Interval>,
    pub outcome: ChangeOutcome,
    /// The strategy that each run's speeds are relative to, or `None` under `--absolute`.
    pub baseline: Option<&'a str>,
    trials: TrialSelection,
}

/// Which trials a change was worked out from.
#[derive(Clone, Copy, PartialEq)]
enum TrialSelection {
    All,
    /// Only the trials with similar crossing times were used, because the cores moved during a run.
    Matched,
    /// All the trials were used, although the runs' median crossing times, old and new, differ.
    Unlike(u64, u64),
}

impl TrialSelection {
    fn all_of(old: &Cell, new: &Cell) -> TrialSelection {
        match [old, new].map(|cell| Crossings::of([cell]).median()) {
            [Some(was), Some(is)] if !crossings::are_alike(was, is) => TrialSelection::Unlike(was, is),
            _ => TrialSelection::All,
        }
    }
}

/// The verdict on one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeOutcome {
    /// The change has an interval, and there is no gate.
    Judged,
    /// A loss of more than the tolerance is ruled out.
    Passed,
    /// Such a loss is neither shown nor ruled out.
    Unsettled,
    Regressed,
    Missing,
    /// The cell was ok in the old report, and is not in the new.
    Broke,
    /// There are too few trials, or none is paired with the baseline.
    NoEvidence,
    /// The runs had different background load, which may explain the change.
    UnlikeLoad,
    /// The host had placed the cores differently, which may too.
    CoresMoved,
    Baseline,
    FailedBefore,
}

impl ChangeOutcome {
    pub fn fails_the_gate(self) -> bool {
        matches!(self, ChangeOutcome::Regressed | ChangeOutcome::Missing | ChangeOutcome::Broke)
    }
}

/// Finds a report's cells by case and strategy.
struct IndexedReport<'a> {
    cells: HashMap<(Case, &'a str), &'a Cell>,
    /// The report, which knows each case's baseline. It is `None` under `--absolute`.
    relative: Option<&'a Report>,
}

impl<'a> IndexedReport<'a> {
    fn new(report: &'a Report, options: &CompareOptions) -> IndexedReport<'a> {
        let cells = report.cells.iter().map(|cell| ((cell.case, cell.strategy.as_str()), cell)).collect();
        IndexedReport { cells, relative: (!options.absolute).then_some(report) }
    }

    fn baseline_in(&self, case: &Case) -> Option<&'a str> {
        Some(self.relative?.baseline_in(case))
    }

    fn matching_cell(&self, cell: &Cell) -> Option<&'a Cell> {
        self.cells.get(&(cell.case, &cell.strategy)).copied()
    }

    fn log_speeds(&self, cell: &Cell) -> Vec<f64> {
        let Some(baseline) = self.baseline_in(&cell.case) else {
            return Figure::Speed.logs(cell.sound_trials());
        };
        let theirs =
            self.cells.get(&(cell.case, baseline)).map_or(&[][..], |baseline| baseline.sound_trials());
        Figure::Speed.log_ratios(cell.sound_trials(), theirs)
    }
}

/// Compares the reports. Fails, with the remedy, if they have nothing that could be judged.
pub fn compare<'a>(old: &'a Report, new: &'a Report, options: &CompareOptions) -> Result<Comparison<'a>> {
    let before = IndexedReport::new(old, options);
    let after = IndexedReport::new(new, options);
    if !options.absolute && old.plan.baseline != new.plan.baseline {
        bail!(
            "the baselines differ ({} and {}), so the ratios cannot be compared; sweep again with one --baseline, or add --absolute",
            old.plan.baseline,
            new.plan.baseline
        );
    }
    if old.cells.iter().all(|cell| after.matching_cell(cell).is_none()) {
        bail!("no cell is in both reports; sweep again with the same cases and strategies");
    }
    let mut shared =
        old.cells.iter().filter(|cell| after.matching_cell(cell).is_some()).map(|cell| &cell.case);
    if let Some(case) = shared.find(|case| before.baseline_in(case) != after.baseline_in(case)) {
        bail!(
            "the baselines differ at {case} ({} and {}), so the ratios cannot be compared; sweep again with the same strategies in the same order, or add --absolute",
            old.baseline_in(case),
            new.baseline_in(case)
        );
    }
    let known = Vec::from_iter(BTreeSet::from_iter(old.cells.iter().map(|cell| cell.strategy.clone())));
    let chosen = options.strategies.iter().map(|typed| select(typed, &known));
    let chosen = chosen.collect::<Result<Vec<_>, _>>()?.concat();
    let is_chosen = |cell: &&Cell| chosen.is_empty() || chosen.contains(&cell.strategy);
    let mut rows: Vec<_> =
        old.cells.iter().filter(is_chosen).map(|cell| CellChange::unjudged(cell, &after)).collect();
    let judged = rows.iter().filter(|row| row.outcome == ChangeOutcome::NoEvidence).count();
    if judged == 0 && !rows.iter().any(|row| row.outcome.fails_the_gate()) {
        bail!(match rows.iter().any(|row| row.outcome == ChangeOutcome::FailedBefore) {
            true => "no cell to judge was ok in the old report; record it again",
            false =>
                "only the baseline is left to judge, and its ratio to itself is always 1; sweep another strategy beside it, or add --absolute",
        });
    }
    rows.iter_mut()
        .for_each(|row| row.judge(&before, &after, ALPHA / judged.max(1) as f64, options.tolerance));
    let unlike_load = warnings::unlike_load(old, &after, &rows);
    for row in rows.iter_mut().filter(|_| unlike_load.is_some()) {
        if row.speed.is_some_and(|speed| speed.ends().is_some()) {
            row.outcome = ChangeOutcome::UnlikeLoad;
        }
    }
    let mut warnings = warnings::about_runs(old, new, &before);
    warnings.extend(warnings::matched_trials(&rows));
    let unlike_conditions = Vec::from_iter(unlike_load.into_iter().chain(doubts::moved_cores(&rows)));
    let other_doubts = [
        doubts::too_few_trials(&rows),
        doubts::wide_intervals(&rows, options),
        doubts::never_worked(&rows),
        doubts::never_played(old, &chosen)?,
        doubts::unjudged_baseline(&rows, new, options),
    ];
    let doubts = unlike_conditions.iter().cloned().chain(other_doubts.into_iter().flatten()).collect();
    Ok(Comparison { rows, judged, warnings, unlike_conditions, doubts })
}

impl<'a> CellChange<'a> {
    fn unjudged(old: &'a Cell, after: &IndexedReport<'a>) -> CellChange<'a> {
        let new = after.matching_cell(old);
        let outcome = match new {
            None => ChangeOutcome::Missing,
            Some(_) if old.status != Status::Ok => ChangeOutcome::FailedBefore,
            Some(new) if new.status != Status::Ok => ChangeOutcome::Broke,
            Some(_) if after.baseline_in(&old.case) == Some(&old.strategy) => ChangeOutcome::Baseline,
            Some(_) => ChangeOutcome::NoEvidence,
        };
        CellChange {
            old,
            new,
            speed: None,
            p99: None,
            outcome,
            baseline: after.baseline_in(&old.case),
            trials: TrialSelection::All,
        }
    }

    fn judge(&mut self, before: &IndexedReport, after: &IndexedReport, alpha: f64, tolerance: Option<f64>) {
        let Some(new) = self.new else { return };
        if self.outcome != ChangeOutcome::NoEvidence {
            self.p99 = p99_change(self.old, new, alpha);
            return;
        }
        let speed = |old: &Cell, new: &Cell| change(&before.log_speeds(old), &after.log_speeds(new), alpha);
        let matched = crossings::matched(self.old, new).and_then(|[old, new]| {
            let speed = speed(&old, &new).filter(|speed| speed.ends().is_some())?;
            Some((Some(speed), p99_change(&old, &new, alpha), TrialSelection::Matched))
        });
        (self.speed, self.p99, self.trials) = matched.unwrap_or_else(|| {
            (speed(self.old, new), p99_change(self.old, new, alpha), TrialSelection::all_of(self.old, new))
        });
        self.outcome = if self.speed.and_then(|speed| speed.ends()).is_none() {
            ChangeOutcome::NoEvidence
        } else if matches!(self.trials, TrialSelection::Unlike(..)) {
            ChangeOutcome::CoresMoved
        } else {
            match CellVerdict::of_speed(self.speed, tolerance) {
                CellVerdict::Passed => ChangeOutcome::Passed,
                CellVerdict::Regressed => ChangeOutcome::Regressed,
                _ if tolerance.is_some() => ChangeOutcome::Unsettled,
                _ => ChangeOutcome::Judged,
            }
        };
    }
}

fn change(old_logs: &[f64], new_logs: &[f64], alpha: f64) -> Option<Interval> {
    let mut change = stats::shift(old_logs, new_logs, alpha)?.exp();
    change.interval = change.interval.filter(|_| old_logs.len().min(new_logs.len()) >= FEWEST_FOR_INTERVAL);
    Some(change.into())
}

/// Works out the change from each trial's p99. If the trials have too few samples, it uses the cell's pooled
/// p99 and gives no interval.
fn p99_change(old: &Cell, new: &Cell, alpha: f64) -> Option<Interval> {
    let metric = old.case.tail_metric();
    let logs = |cell: &Cell| {
        let logs = cell.tail().logs(cell.sound_trials());
        (logs.len() >= FEWEST_FOR_INTERVAL.min(cell.sound_trials().len())).then_some(logs)
    };
    let pooled = |cell: &Cell| Some(cell.latency(metric)?.p99?.max(1) as f64);
    match logs(old).zip(logs(new)) {
        Some((old, new)) => change(&old, &new, alpha),
        None => Some(Interval { estimate: pooled(new)? / pooled(old)?, low: None, high: None }),
    }
}

#[cfg(test)]
mod tests;
