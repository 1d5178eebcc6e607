//! Defines the saved report of a duel between two builds, and works out its verdict.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use croupier_core::{measure::Host, text::listed};
use serde::{Deserialize, Serialize};

use super::{Cell, Interval, Unplayable, load::BackgroundLoad, paired::Figure, status::Status, validation};
use crate::{
    report::Plan,
    stats::{self, ALPHA},
};

pub const FORMAT: &str = "croupier-duel";
/// The tightest gate that was shown to hold against unrelated edits, by `scripts/calibrate-layout.sh`.
const LEAST_TOLERANCE: f64 = 0.05;

/// The saved report of a duel. Every summary and verdict can be worked out again from its trials.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Duel {
    pub format: String,
    pub version: u64,
    /// False if it was interrupted, or ended by an error.
    pub complete: bool,
    /// That error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Its `trials` is the fewest pairs that a cell plays before it may be settled.
    pub plan: Plan,
    /// The share of its speed that a cell may lose, if this is a gate.
    pub tolerance: Option<f64>,
    pub elapsed_ns: u64,
    /// The old build's host, and then the new one's.
    pub hosts: [Host; 2],
    /// Cases that the old build cannot play, and which are not judged.
    pub unplayable: Vec<Unplayable>,
    pub warnings: Vec<String>,
    pub verdict: DuelVerdict,
    pub cells: Vec<CellPair>,
}

/// One strategy in one case, in both builds. Their trials were played in pairs, one from
/// each.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CellPair {
    pub old: Cell,
    pub new: Cell,
    /// The workers are restarted from time to time. This holds, for each pair of trials, which start played
    /// it.
    pub starts: Vec<u32>,
    /// The ratio of the new speed to the old. `tail` and `cpu` are likewise new over old.
    pub speed: Option<Interval>,
    pub tail: Option<Interval>,
    pub cpu: Option<Interval>,
    pub outcome: CellVerdict,
}

/// Whether one cell of a duel got slower by more than the tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CellVerdict {
    /// There is no tolerance, or not yet enough evidence.
    Open,
    /// A loss of more than the tolerance is ruled out.
    Passed,
    Regressed,
    /// The cell is ok only in the old build.
    Broke,
    FailedBefore,
}

/// The verdict on a whole duel, which fails if any cell regressed or broke.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DuelVerdict {
    Passed,
    Failed,
    Unsettled,
}

impl CellVerdict {
    /// The rule of every gate: only a whole interval on one side of the limit decides.
    pub fn of_speed(speed: Option<Interval>, tolerance: Option<f64>) -> CellVerdict {
        match speed.and_then(|speed| speed.ends()).zip(tolerance) {
            Some(((_, high), tolerance)) if high < 1.0 - tolerance => CellVerdict::Regressed,
            Some(((low, _), tolerance)) if low > 1.0 - tolerance => CellVerdict::Passed,
            _ => CellVerdict::Open,
        }
    }

    /// Its name in the JSON and the CSV.
    pub fn name(self) -> &'static str {
        match self {
            CellVerdict::Open => "open",
            CellVerdict::Passed => "passed",
            CellVerdict::Regressed => "regressed",
            CellVerdict::Broke => "broke",
            CellVerdict::FailedBefore => "failed-before",
        }
    }
}

impl CellPair {
    pub fn new(cell: Cell) -> CellPair {
        CellPair {
            old: cell.clone(),
            new: cell,
            starts: Vec::new(),
            speed: None,
            tail: None,
            cpu: None,
            outcome: CellVerdict::Open,
        }
    }

    /// Estimates the ratio of new to old. The pairs of one start share a process's memory layout, so they are
    /// not independent, and together count as one value.
    fn change(&self, figure: Figure, alpha: f64) -> Option<Interval> {
        let pairs = self.old.sound_trials().iter().zip(self.new.sound_trials()).zip(&self.starts);
        let logs: Vec<_> = pairs
            .filter_map(|((old, new), start)| Some((start, figure.log(new)? - figure.log(old)?)))
            .collect();
        let of_start = |logs: &[(_, f64)]| stats::median(logs.iter().map(|&(_, log)| log).collect());
        let values = logs.chunk_by(|a, b| a.0 == b.0).filter_map(of_start).collect();
        Some(stats::running_median(values, alpha)?.exp().into())
    }
}

/// A tolerance as it was typed.
pub fn percent(share: f64) -> String {
    format!("{}%", (share * 1e6).round() / 1e4)
}

/// The strategies that are ok in none of `cells`.
pub(super) fn never_worked<'a>(cells: &[&'a Cell]) -> Vec<&'a str> {
    let mut names: BTreeSet<_> = cells.iter().map(|cell| cell.strategy.as_str()).collect();
    for cell in cells.iter().filter(|cell| cell.status == Status::Ok) {
        names.remove(cell.strategy.as_str());
    }
    names.into_iter().collect()
}

impl Duel {
    /// Updates the speed ratios and the verdicts, which decide whether the duel goes on.
    pub fn judge(&mut self) {
        let alpha = ALPHA / self.cells.len() as f64;
        for pair in &mut self.cells {
            pair.speed = pair.change(Figure::Speed, alpha);
            pair.outcome = match (pair.old.status, pair.new.status) {
                (Status::Ok, Status::Ok) => CellVerdict::of_speed(pair.speed, self.tolerance),
                (Status::Ok, _) => CellVerdict::Broke,
                _ => CellVerdict::FailedBefore,
            };
        }
        let any = |outcome| self.cells.iter().any(|pair| pair.outcome == outcome);
        let is_settled = !any(CellVerdict::Open) && self.never_worked().is_empty();
        self.verdict = match any(CellVerdict::Passed) && is_settled {
            _ if any(CellVerdict::Regressed) || any(CellVerdict::Broke) => DuelVerdict::Failed,
            true => DuelVerdict::Passed,
            false => DuelVerdict::Unsettled,
        };
    }

    /// The strategies that fail every case in the old build. The others' speeds say nothing about them.
    pub fn never_worked(&self) -> Vec<&str> {
        never_worked(&self.cells.iter().map(|pair| &pair.old).collect::<Vec<_>>())
    }

    pub fn summarise(&mut self) {
        self.judge();
        let alpha = ALPHA / self.cells.len() as f64;
        for pair in &mut self.cells {
            pair.tail = pair.change(Figure::Tail(pair.old.case.tail_metric()), alpha);
            pair.cpu = pair.change(Figure::Cpu, alpha);
            [&mut pair.old, &mut pair.new].into_iter().for_each(Cell::summarise);
        }
        let cells: Vec<_> = self.cells.iter().flat_map(|pair| [&pair.old, &pair.new]).collect();
        let differences = listed(self.hosts[0].differences(&self.hosts[1]), 6);
        let warnings = [
            self.hosts.iter().any(|host| host.profile != "release").then(|| "A side is a debug build, so the speeds mean little: build with --release.".into()),
            self.tolerance.filter(|&share| share < LEAST_TOLERANCE).map(|_| {
                format!("A tolerance under {:.0}% can fail on the layout of the code alone, which any edit may change.", 100.0 * LEAST_TOLERANCE)
            }),
            (!differences.is_empty()).then(|| format!("The builds also differ in {differences}.")),
            BackgroundLoad::of(&cells).filter(BackgroundLoad::is_busy).map(|taken| {
                format!("The machine was busy: {taken}. That affected both builds alike, but a change may be larger or smaller on a quiet one.")
            }),
            cells.iter().any(|cell| cell.case.rate.is_some()).then(|| {
                "At a fixed rate, every build that keeps up has the same speed. Only speed can fail a duel, so read the p99 and CPU columns too.".into()
            }),
        ];
        self.warnings = warnings.into_iter().flatten().collect();
    }

    /// Refuses what no duel could have saved, and works the rest out afresh.
    pub fn validate(&mut self) -> Result<()> {
        ensure!(self.tolerance.is_none_or(|share| (0.0..1.0).contains(&share)), "its tolerance is no share");
        for (index, CellPair { old, new, starts, .. }) in self.cells.iter().enumerate() {
            let check = || {
                [old, new].into_iter().try_for_each(|cell| validation::check_cell(cell, self.hosts.len()))?;
                let is_paired = |cell: &Cell| cell.status != Status::Ok || cell.trials.len() == starts.len();
                ensure!(
                    is_paired(old) && is_paired(new) && starts.is_sorted(),
                    "its trials are not in pairs"
                );
                ensure!(
                    (old.case, &old.strategy) == (new.case, &new.strategy),
                    "its sides are of different cells"
                );
                Ok(())
            };
            check().with_context(|| format!("it is damaged at cells[{index}]"))?;
        }
        // The warnings stay in the words of the release that saved them.
        let warnings = self.warnings.clone();
        self.summarise();
        self.warnings = warnings;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::{case, cell, plan};

    /// A gate of 10% on a cell for each list of ratios, with this many pairs to each start.
    fn duel(cells: &[&[f64]], pairs_a_start: u32) -> Duel {
        let pair = |ratios: &&[f64]| CellPair {
            new: cell(case(4), "mine/spin", ratios),
            starts: (0..ratios.len() as u32).map(|pair| pair / pairs_a_start).collect(),
            ..CellPair::new(cell(case(4), "mine/spin", &vec![1.0; ratios.len()]))
        };
        let mut duel = Duel {
            format: FORMAT.into(),
            version: 1,
            complete: true,
            error: None,
            plan: plan(),
            tolerance: Some(0.1),
            elapsed_ns: 1,
            hosts: [Host::detect(), Host::detect()],
            unplayable: Vec::new(),
            warnings: Vec::new(),
            verdict: DuelVerdict::Passed,
            cells: cells.iter().map(pair).collect(),
        };
        duel.validate().unwrap();
        duel
    }

    fn verdict(cells: &[&[f64]], pairs_a_start: u32) -> DuelVerdict {
        duel(cells, pairs_a_start).verdict
    }

    #[test]
    fn a_strategy_that_never_worked_does_not_pass_on_another_s_evidence() {
        for (failed, verdict) in [("mine/spin", DuelVerdict::Passed), ("other/spin", DuelVerdict::Unsettled)]
        {
            let mut duel = duel(&[&[1.0; 12], &[1.0; 12]], 1);
            duel.cells[1].old.strategy = failed.into();
            duel.cells[1].old.fail(Status::Stalled, "stuck".into());
            duel.judge();
            assert_eq!(duel.verdict, verdict);
        }
    }

    #[test]
    fn a_pass_needs_every_cell_ruled_out_and_a_failure_only_one() {
        let same = [0.95; 12];
        let slow = [0.85; 12];
        let either = [0.85, 0.95].repeat(6);
        assert_eq!(verdict(&[&same, &same], 1), DuelVerdict::Passed);
        assert_eq!(verdict(&[&same, &either], 1), DuelVerdict::Unsettled);
        assert_eq!(verdict(&[&either, &slow], 1), DuelVerdict::Failed);
    }

    #[test]
    fn more_cells_need_more_evidence_and_one_start_is_one_piece_of_it() {
        assert_eq!(verdict(&[&[0.5; 8]], 1), DuelVerdict::Failed);
        assert_eq!(verdict(&[&[0.5; 8], &[0.5; 8]], 1), DuelVerdict::Unsettled);
        assert_eq!(verdict(&[&[0.5; 70]], 10), DuelVerdict::Unsettled);
    }
}
