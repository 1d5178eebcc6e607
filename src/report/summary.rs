//! Works out each cell's estimates and verdicts from its trials and histograms.

use croupier_core::trial::Trial;

use super::{
    Cell, Interval, Report, cautions,
    label::Label,
    model::Ratio,
    paired::{Figure, by_start},
    search::Search,
    status::Status,
};
use crate::stats::{self, Estimate};

/// Beyond this share of uncontended stretches, senders and receivers mostly ran one after the other.
const MOST_UNCONTENDED: f64 = 0.5;

impl Report {
    /// Works out every summary and warning afresh.
    pub fn summarise(&mut self) {
        let baselines = self.baseline_cells();
        let versus = |cell: &Cell| {
            let baseline = baselines.get(&cell.case).filter(|baseline| baseline.strategy != cell.strategy)?;
            Some([Figure::Speed, Figure::Cpu, cell.tail()].map(|figure| figure.ratio(cell, baseline)))
        };
        let ratios: Vec<_> = self.cells.iter().map(versus).collect();
        for (cell, ratios) in self.cells.iter_mut().zip(ratios) {
            [cell.vs_baseline, cell.cpu_vs_baseline, cell.tail_vs_baseline] = ratios.unwrap_or_default();
            cell.summarise();
            cell.share_out_time();
        }
        self.max_rates = self.searches().iter().filter_map(Search::max_rate).collect();
        self.warnings = cautions::all(self);
        self.warnings.extend(self.mixed_builds());
    }
}

impl Cell {
    /// Returns the trials that summaries may use. A failed cell has none, since the trials before a failure
    /// are a biased sample.
    pub fn sound_trials(&self) -> &[Trial] {
        if self.status == Status::Ok { &self.trials } else { &[] }
    }

    pub fn cpu_ns_per_move(&self) -> Option<f64> {
        self.cpu_ns_per(|trial| trial.moves)
    }

    /// Returns the longest wait for a move in any of the cell's trials.
    pub fn longest_wait_ns(&self) -> Option<u64> {
        self.sound_trials().iter().filter_map(|trial| trial.longest_wait_ns).max()
    }

    /// How many cores the cell kept busy.
    pub fn cores_busy(&self) -> Option<f64> {
        self.cpu_ns_per(|trial| trial.wall_ns)
    }

    /// Under `--when-full drop`, the share of all its trials' items that were dropped.
    pub fn lost_share(&self) -> Option<f64> {
        self.per_move(|trial| trial.dropped).map(|dropped| dropped / (1.0 + dropped))
    }

    /// Whether it loses a clearly larger share than `other`, or any where that loses none.
    pub fn loses_more_than(&self, other: &Cell) -> bool {
        const SLACK: f64 = 0.05;
        self.lost_share()
            .zip(other.lost_share())
            .is_some_and(|(ours, theirs)| ours > theirs + SLACK * theirs.min(1.0 - theirs))
    }

    /// The mean number of items in a batch that was received.
    pub fn mean_batch(&self) -> Option<f64> {
        self.per_move(|trial| trial.batches).map(f64::recip)
    }

    /// Each figure that is set against the baseline's, with that ratio.
    pub fn ratios(&self) -> impl Iterator<Item = (Figure, Ratio)> {
        let ratios = [self.vs_baseline, self.cpu_vs_baseline, self.tail_vs_baseline];
        [Figure::Speed, Figure::Cpu, self.tail()]
            .into_iter()
            .zip(ratios)
            .filter_map(|(figure, ratio)| Some((figure, ratio?)))
    }

    pub fn tail(&self) -> Figure {
        Figure::Tail(self.case.tail_metric())
    }

    /// Whether senders and receivers mostly ran one after the other, filling and draining the whole queue, so
    /// that the speed involves no contention. It is false under a rate or with work, which leave a queue
    /// uncontended for other reasons.
    pub fn takes_turns(&self) -> bool {
        let shares = self.sound_trials().iter().filter_map(|trial| trial.uncontended);
        self.case.is_a_flood() && stats::median(shares.collect()) > Some(MOST_UNCONTENDED)
    }

    /// Returns the median of the trials' own p99s of the tail, which is what ratios compare.
    pub fn typical_tail_ns(&self) -> Option<f64> {
        stats::median(self.sound_trials().iter().filter_map(|trial| self.tail().log(trial)).collect())
            .map(f64::exp)
    }

    fn cpu_ns_per(&self, count: impl Fn(&Trial) -> u64) -> Option<f64> {
        let each = self.sound_trials().iter().map(|trial| Some(trial.cpu_ns? as f64 / count(trial) as f64));
        stats::median(each.collect::<Option<_>>()?)
    }

    pub(super) fn clear_summaries(&mut self) {
        self.moves_per_second = None;
        self.numbers_per_second = None;
        self.vs_baseline = None;
        self.cpu_vs_baseline = None;
        self.tail_vs_baseline = None;
        self.fairness = None;
    }

    pub(super) fn summarise(&mut self) {
        let per_second = |count: &dyn Fn(&Trial) -> f64| {
            let logs =
                by_start(self.sound_trials(), |trial| Some((count(trial) * 1e9 / trial.wall_ns as f64).ln()));
            stats::centre(logs).map(|logs| Interval::from(logs.exp()))
        };
        let moves = per_second(&|trial| trial.moves as f64);
        let numbers = per_second(&|trial| trial.delivered(self.case.t));
        self.moves_per_second = moves;
        self.numbers_per_second = numbers;
        let indices = self.sound_trials().iter().filter_map(|trial| stats::fairness(&trial.moves_by_player));
        self.fairness = stats::median(indices.collect());
        for (label, applies) in
            [(Label::Saturated, self.is_saturated()), (Label::TooShort, self.is_too_short())]
        {
            self.labels.retain(|known| *known != label);
            self.labels.extend(applies.then_some(label));
        }
    }
}

impl From<Estimate> for Interval {
    fn from(estimate: Estimate) -> Interval {
        let (low, high) = estimate.interval.unzip();
        Interval { estimate: estimate.value, low, high }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{
        Verdict,
        made_up::{case, cell, report},
    };

    fn verdict(speeds: &[f64], baseline: &[f64]) -> Verdict {
        Figure::Speed.ratio(&cell(case(4), "a", speeds), &cell(case(4), "b", baseline)).unwrap().verdict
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
