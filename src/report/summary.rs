//! From trials and buckets to estimates and verdicts.

use std::collections::HashMap;

use super::{Cell, Interval, Ratio, Report, Status, Trial, Verdict, cautions, label};
use crate::stats::{self, Estimate};

/// A verdict needs its whole interval beyond this factor, either way.
const MARGIN: f64 = 1.03;

/// A cell is saturated when its deals take this much longer than their schedule.
const MOST_BEHIND: f64 = 0.05;

impl Report {
    /// Works out every summary and warning afresh.
    pub fn summarise(&mut self) {
        let is_baseline = |cell: &&Cell| cell.strategy == self.plan.baseline;
        let baselines: HashMap<_, _> =
            self.cells.iter().filter(is_baseline).map(|cell| (cell.case, cell)).collect();
        let versus = |cell| ratio(cell, baselines.get(&cell.case).filter(|_| !is_baseline(&cell))?);
        let ratios: Vec<_> = self.cells.iter().map(versus).collect();
        for (cell, ratio) in self.cells.iter_mut().zip(ratios) {
            cell.vs_baseline = ratio;
            cell.summarise();
        }
        self.warnings = cautions::all(self);
    }
}

impl Cell {
    /// The trials that summaries may rest on. Those before a failure are only its survivors.
    pub fn sound_trials(&self) -> &[Trial] {
        if self.status == Status::Ok { &self.trials } else { &[] }
    }

    pub fn cpu_ns_per_move(&self) -> Option<f64> {
        self.cpu_ns_per(|trial| trial.moves)
    }

    /// Over all its trials.
    pub fn longest_wait_ns(&self) -> Option<u64> {
        self.sound_trials().iter().filter_map(|trial| trial.longest_wait_ns).max()
    }

    /// How many cores the cell kept busy.
    pub fn cores_busy(&self) -> Option<f64> {
        self.cpu_ns_per(|trial| trial.wall_ns)
    }

    fn is_saturated(&self) -> bool {
        let behind = |trial: &Trial| {
            let schedule_ns = 1e9 * trial.games as f64 * self.case.t as f64 / self.case.rate? as f64;
            Some(trial.behind_ns? as f64 / schedule_ns)
        };
        stats::median(self.sound_trials().iter().filter_map(behind).collect()) > Some(MOST_BEHIND)
    }

    fn cpu_ns_per(&self, count: impl Fn(&Trial) -> u64) -> Option<f64> {
        let each = self.sound_trials().iter().map(|trial| Some(trial.cpu_ns? as f64 / count(trial) as f64));
        stats::median(each.collect::<Option<_>>()?)
    }

    fn summarise(&mut self) {
        let per_second = |count: &dyn Fn(&Trial) -> f64| {
            let logs =
                self.sound_trials().iter().map(|trial| (count(trial) * 1e9 / trial.wall_ns as f64).ln());
            stats::centre(logs).map(|logs| Interval::from(logs.exp()))
        };
        let moves = per_second(&|trial| trial.moves as f64);
        let numbers = per_second(&|trial| trial.games as f64 * self.case.t as f64);
        (self.moves_per_second, self.numbers_per_second) = (moves, numbers);
        let indices = self.sound_trials().iter().filter_map(|trial| stats::fairness(&trial.moves_by_player));
        self.fairness = stats::median(indices.collect());
        self.labels.retain(|known| known != label::SATURATED);
        self.labels.extend(self.is_saturated().then(|| label::SATURATED.into()));
    }
}

impl Trial {
    pub fn log_speed(&self) -> Option<f64> {
        Some((self.moves as f64 / self.wall_ns as f64).ln()).filter(|log| log.is_finite())
    }
}

impl From<Estimate> for Interval {
    fn from(estimate: Estimate) -> Interval {
        let (low, high) = estimate.interval.unzip();
        Interval { estimate: estimate.value, low, high }
    }
}

impl Interval {
    /// Of a ratio.
    pub fn verdict(&self) -> Verdict {
        match self.ends() {
            Some((low, _)) if low > MARGIN => Verdict::Faster,
            Some((_, high)) if high < MARGIN.recip() => Verdict::Slower,
            _ => Verdict::Unresolved,
        }
    }
}

/// The log of `cell`'s speed over `other`'s, in each repetition that both have run.
pub fn paired_log_ratios(cell: &Cell, other: &Cell) -> Vec<f64> {
    let theirs: HashMap<_, _> = other.sound_trials().iter().map(|trial| (trial.repetition, trial)).collect();
    let paired = |trial: &Trial| Some(trial.log_speed()? - theirs.get(&trial.repetition)?.log_speed()?);
    cell.sound_trials().iter().filter_map(paired).collect()
}

/// The speed of `cell` as a multiple of `other`'s.
pub fn ratio(cell: &Cell, other: &Cell) -> Option<Ratio> {
    let times = Interval::from(stats::centre(paired_log_ratios(cell, other))?.exp());
    Some(Ratio { times, verdict: times.verdict() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::{case, cell, report};

    fn verdict(speeds: &[f64], baseline: &[f64]) -> Verdict {
        ratio(&cell(case(4), "a", speeds), &cell(case(4), "b", baseline)).unwrap().verdict
    }

    #[test]
    fn a_verdict_needs_six_trials_and_more_than_three_percent() {
        assert_eq!(verdict(&[104.0; 6], &[100.0; 6]), Verdict::Faster);
        assert_eq!(verdict(&[100.0; 6], &[104.0; 6]), Verdict::Slower);
        assert_eq!(verdict(&[102.0; 30], &[100.0; 30]), Verdict::Unresolved);
        assert_eq!(verdict(&[900.0; 5], &[100.0; 5]), Verdict::Unresolved);
    }

    #[test]
    fn pairing_sees_through_noise_that_both_share() {
        let noisy = [1.0, 9.0, 3.0, 7.0, 2.0, 8.0];
        assert_eq!(verdict(&noisy.map(|speed| speed * 1.1), &noisy), Verdict::Faster);
    }

    #[test]
    fn a_failed_cell_has_no_speed_and_gives_no_ratio() {
        let mut stalled = cell(case(4), "mutex/condvar", &[1.0; 6]);
        stalled.fail(Status::Stalled, "stuck".into());
        let cells = report(vec![cell(case(4), "array/spin", &[2.0; 6]), stalled]).cells;
        assert!((cells[0].speed().unwrap() - 2e6).abs() < 1.0);
        assert_eq!((cells[0].vs_baseline, cells[1].moves_per_second), (None, None));
    }
}
