//! Two runs side by side, and whether the newer may pass a gate.

use std::collections::HashMap;

use super::{Cell, Interval, Report, Status, Trial, paired_log_ratios};
use crate::{
    measure::Metric,
    spec::{Case, Game, covers},
    stats::{self, ALPHA, FEWEST_FOR_INTERVAL},
    text::listed,
};

pub struct Options {
    /// Compare raw speeds, not each run's ratios to its own baseline.
    pub absolute: bool,
    /// Patterns for the strategies to judge; none means all.
    pub strategies: Vec<String>,
    /// The share of its speed that a cell may lose.
    pub tolerance: Option<f64>,
}

pub struct Comparison<'a> {
    pub rows: Vec<Row<'a>>,
    /// How many cells share the chance of a false alarm.
    pub judged: usize,
    pub warnings: Vec<String>,
}

pub struct Row<'a> {
    pub old: &'a Cell,
    pub new: Option<&'a Cell>,
    /// New over old.
    pub speed: Option<Interval>,
    pub p99: Option<Interval>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Judged,
    Regressed,
    Missing,
    Broke,
    /// Too few trials, or none paired with the baseline.
    NoEvidence,
    Baseline,
    FailedBefore,
}

impl Outcome {
    pub fn fails_the_gate(self) -> bool {
        matches!(self, Outcome::Regressed | Outcome::Missing | Outcome::Broke)
    }
}

/// The latency that matters most in a case.
pub fn headline_metric(case: &Case) -> Metric {
    match (case.game, case.rate) {
        (Game::Cards, _) => Metric::Handoff,
        (_, Some(_)) => Metric::EndToEnd,
        (_, None) => Metric::Take,
    }
}

struct Run<'a> {
    cells: HashMap<(Case, &'a str), &'a Cell>,
    /// What speeds are taken against, unless they are raw.
    baseline: Option<&'a str>,
}

impl<'a> Run<'a> {
    fn new(report: &'a Report, options: &Options) -> Run<'a> {
        let cells = report.cells.iter().map(|cell| ((cell.case, cell.strategy.as_str()), cell)).collect();
        Run { cells, baseline: (!options.absolute).then_some(&report.plan.baseline) }
    }

    fn twin(&self, cell: &Cell) -> Option<&'a Cell> {
        self.cells.get(&(cell.case, &cell.strategy)).copied()
    }

    fn log_speeds(&self, cell: &Cell) -> Vec<f64> {
        match self.baseline.map(|baseline| self.cells.get(&(cell.case, baseline))) {
            None => cell.sound_trials().iter().filter_map(Trial::log_speed).collect(),
            Some(baseline) => baseline.map_or(Vec::new(), |baseline| paired_log_ratios(cell, baseline)),
        }
    }
}

/// Fails, with the remedy, when the two runs have nothing that could be judged.
pub fn compare<'a>(old: &'a Report, new: &'a Report, options: &Options) -> Result<Comparison<'a>, String> {
    let (before, after) = (Run::new(old, options), Run::new(new, options));
    if before.baseline != after.baseline {
        return Err(format!(
            "the baselines differ ({} and {}), so the ratios cannot be compared; sweep again with one --baseline, or add --absolute",
            old.plan.baseline, new.plan.baseline
        ));
    }
    if old.cells.iter().all(|cell| after.twin(cell).is_none()) {
        return Err("no cell is in both reports; sweep again with the same cases and strategies".into());
    }
    if let Some(pattern) = options
        .strategies
        .iter()
        .find(|pattern| !old.cells.iter().any(|cell| covers(pattern, &cell.strategy)))
    {
        return Err(format!(
            "the old report has no `{pattern}`; choose among {}",
            listed(&old.plan.strategies, 8)
        ));
    }
    let is_chosen = |cell: &&Cell| {
        options.strategies.is_empty()
            || options.strategies.iter().any(|pattern| covers(pattern, &cell.strategy))
    };
    let mut rows: Vec<_> =
        old.cells.iter().filter(is_chosen).map(|cell| Row::unjudged(cell, &after)).collect();
    let judged = rows.iter().filter(|row| row.outcome == Outcome::NoEvidence).count();
    if judged == 0 && !rows.iter().any(|row| row.outcome.fails_the_gate()) {
        return Err(match rows.iter().any(|row| row.outcome == Outcome::FailedBefore) {
            true => "no cell to judge was ok in the old report; record it again".into(),
            false => "only the baseline is left to judge, and its ratio to itself is always 1; sweep another strategy beside it, or add --absolute".into(),
        });
    }
    rows.iter_mut()
        .for_each(|row| row.judge(&before, &after, ALPHA / judged.max(1) as f64, options.tolerance));
    Ok(Comparison { rows, judged, warnings: warnings(old, new, &before) })
}

impl<'a> Row<'a> {
    fn unjudged(old: &'a Cell, after: &Run<'a>) -> Row<'a> {
        let new = after.twin(old);
        let outcome = match new {
            None => Outcome::Missing,
            Some(_) if old.status != Status::Ok => Outcome::FailedBefore,
            Some(new) if new.status != Status::Ok => Outcome::Broke,
            Some(_) if after.baseline == Some(&old.strategy) => Outcome::Baseline,
            Some(_) => Outcome::NoEvidence,
        };
        Row { old, new, speed: None, p99: None, outcome }
    }

    fn judge(&mut self, before: &Run, after: &Run, alpha: f64, tolerance: Option<f64>) {
        let Some(new) = self.new else { return };
        self.p99 = p99_change(self.old, new, alpha);
        if self.outcome != Outcome::NoEvidence {
            return;
        }
        self.speed = change(&before.log_speeds(self.old), &after.log_speeds(new), alpha);
        if let Some((_, high)) = self.speed.and_then(|speed| speed.ends()) {
            let regressed = tolerance.is_some_and(|tolerance| high < 1.0 - tolerance);
            self.outcome = if regressed { Outcome::Regressed } else { Outcome::Judged };
        }
    }
}

fn change(old_logs: &[f64], new_logs: &[f64], alpha: f64) -> Option<Interval> {
    let mut change = stats::shift(old_logs, new_logs, alpha)?.exp();
    change.interval = change.interval.filter(|_| old_logs.len().min(new_logs.len()) >= FEWEST_FOR_INTERVAL);
    Some(change.into())
}

/// From each trial's p99, or with no interval from the pooled one if trials have too few samples.
fn p99_change(old: &Cell, new: &Cell, alpha: f64) -> Option<Interval> {
    let metric = headline_metric(&old.case);
    let logs = |cell: &Cell| -> Option<Vec<f64>> {
        cell.sound_trials()
            .iter()
            .map(|trial| Some(((*trial.p99_ns.get(metric.name())?)?.max(1) as f64).ln()))
            .collect()
    };
    let pooled = |cell: &Cell| Some(cell.latency(metric)?.p99?.max(1) as f64);
    match logs(old).zip(logs(new)) {
        Some((old, new)) => change(&old, &new, alpha),
        None => Some(Interval { estimate: pooled(new)? / pooled(old)?, low: None, high: None }),
    }
}

fn warnings(old: &Report, new: &Report, before: &Run) -> Vec<String> {
    let mut differences: Vec<_> = old
        .hosts
        .iter()
        .flat_map(|host| new.hosts.iter().flat_map(|other| host.differences(other)))
        .collect();
    differences.sort();
    differences.dedup();
    let added = new.cells.iter().filter(|cell| before.twin(cell).is_none()).count();
    let warnings = [
        (
            !differences.is_empty(),
            format!("the hosts differ, so a change may be the machine's: {}", listed(differences, 6)),
        ),
        (old.plan.sample != new.plan.sample, "the runs differ in --sample, which costs time".into()),
        (!old.complete, "the old report is incomplete".into()),
        (!new.complete, "the new report is incomplete".into()),
        (added > 0, format!("cells that are only in the new report are not judged: {added}")),
    ];
    warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::{case, cell, report};

    /// A run of `trials` trials, in which `mine` and the baseline wobble around these speeds.
    fn run(mine: f64, baseline: f64, trials: usize) -> Report {
        let speeds = |mean: f64, step: usize| {
            (0..trials).map(|trial| mean * (1.0 + (trial * step % 7) as f64 / 100.0)).collect::<Vec<_>>()
        };
        report(vec![
            cell(case(4), "mine/spin", &speeds(mine, 2)),
            cell(case(4), "mutex/condvar", &speeds(baseline, 3)),
        ])
    }

    fn gate(old: &Report, new: &Report, absolute: bool) -> Result<Outcome, String> {
        compare(old, new, &Options { absolute, strategies: vec![], tolerance: Some(0.1) })
            .map(|comparison| comparison.rows[0].outcome)
    }

    #[test]
    fn a_slower_machine_is_no_regression_unless_speeds_are_absolute() {
        let (old, halved) = (run(8.0, 1.0, 10), run(4.0, 0.5, 10));
        assert_eq!(gate(&old, &halved, false), Ok(Outcome::Judged));
        assert_eq!(gate(&old, &halved, true), Ok(Outcome::Regressed));
    }

    #[test]
    fn only_a_whole_interval_beyond_the_threshold_regresses() {
        assert_eq!(gate(&run(8.0, 1.0, 10), &run(7.1, 1.0, 10), false), Ok(Outcome::Judged));
        assert_eq!(gate(&run(8.0, 1.0, 10), &run(6.0, 1.0, 10), false), Ok(Outcome::Regressed));
    }

    #[test]
    fn more_cells_need_more_trials() {
        let many = |cells: usize| {
            report(
                (2..2 + cells).map(|n| cell(case(n), "mine/spin", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])).collect(),
            )
        };
        assert_eq!(gate(&many(23), &many(23), true), Ok(Outcome::Judged));
        assert_eq!(gate(&many(24), &many(24), true), Ok(Outcome::NoEvidence));
    }

    #[test]
    fn a_cell_that_vanishes_or_breaks_fails_the_gate() {
        let old = run(8.0, 1.0, 10);
        let (mut broken, mut without) = (old.clone(), old.clone());
        broken.cells[0].fail(Status::Stalled, "stuck".into());
        without.cells.remove(0);
        assert_eq!(
            [gate(&old, &broken, false), gate(&old, &without, false)],
            [Ok(Outcome::Broke), Ok(Outcome::Missing)]
        );
    }

    #[test]
    fn a_lack_of_evidence_is_never_a_pass() {
        let old = run(8.0, 1.0, 10);
        assert_eq!(gate(&old, &run(8.0, 1.0, 5), false), Ok(Outcome::NoEvidence));
        let (mut rebased, mut alone, mut failed) = (old.clone(), old.clone(), old.clone());
        rebased.plan.baseline = "mine/spin".into();
        alone.cells.remove(0);
        failed.cells[0].fail(Status::TimedOut, "slow".into());
        let elsewhere = report(vec![cell(case(9), "mine/spin", &[1.0; 6])]);
        for (old, new, remedy) in [
            (&old, &rebased, "baselines differ"),
            (&alone, &alone, "only the baseline"),
            (&old, &elsewhere, "no cell is in both"),
            (&failed, &old, "record it again"),
        ] {
            assert!(gate(old, new, false).unwrap_err().contains(remedy), "{remedy}");
        }
    }
}
