//! Compares two cells' trials in pairs, one pair for each repetition.

use std::collections::HashMap;

use croupier_core::{measure::Metric, trial::Trial};

use super::{Cell, Interval, Ratio, Verdict};
use crate::stats;

/// A verdict needs its whole interval beyond this factor, either way.
const MARGIN: f64 = 1.03;
/// A ratio without a verdict is a tie only if its whole interval is within this factor, either way.
pub const TIE: f64 = 1.15;

/// A quantity on which trials are compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    Speed,
    /// The p99 of this histogram.
    Tail(Metric),
    /// CPU time a move.
    Cpu,
    /// Context switches a move.
    Switches,
}

impl Figure {
    /// Returns the natural logarithm of the trial's figure, or `None` if the trial lacks it.
    pub fn log(self, trial: &Trial) -> Option<f64> {
        let value = match self {
            Figure::Speed => trial.moves as f64 / trial.wall_ns as f64,
            Figure::Tail(metric) => (*trial.p99_ns.get(metric.name())?)?.max(1) as f64,
            Figure::Cpu => trial.cpu_ns? as f64 / trial.moves as f64,
            Figure::Switches => trial.context_switches?.max(1) as f64 / trial.moves as f64,
        };
        Some(value.ln()).filter(|log| log.is_finite())
    }

    /// One for each start of the workers.
    pub fn logs(self, trials: &[Trial]) -> Vec<f64> {
        by_start(trials, |trial| self.log(trial))
    }

    /// The log of ours over theirs, for each start, from the repetitions in which both have the figure.
    pub fn log_ratios(self, ours: &[Trial], theirs: &[Trial]) -> Vec<f64> {
        let theirs: HashMap<_, _> = theirs.iter().map(|trial| (trial.repetition, trial)).collect();
        by_start(ours, |trial| Some(self.log(trial)? - self.log(theirs.get(&trial.repetition)?)?))
    }

    /// Our figure as a multiple of theirs.
    pub fn of_trials(self, ours: &[Trial], theirs: &[Trial]) -> Option<Interval> {
        Some(stats::centre(self.log_ratios(ours, theirs))?.exp().into())
    }

    /// `cell`'s figure as a multiple of `other`'s.
    pub fn times(self, cell: &Cell, other: &Cell) -> Option<Interval> {
        self.of_trials(cell.sound_trials(), other.sound_trials())
    }

    /// Whether every one of `cells` has this figure in enough trials for a verdict against the first.
    pub fn can_rank(self, cells: &[&Cell]) -> bool {
        cells.iter().all(|cell| self.times(cell, cells[0]).is_some_and(|times| times.ends().is_some()))
    }

    /// Whether `cell` is better than `other` by more than the noise.
    pub fn beats(self, cell: &Cell, other: &Cell) -> bool {
        self.ratio(cell, other).is_some_and(|ratio| matches!(ratio.verdict, Verdict::Faster | Verdict::Lower))
    }

    /// No verdict goes to a cell that drops more than the other.
    pub fn ratio(self, cell: &Cell, other: &Cell) -> Option<Ratio> {
        let times = self.times(cell, other)?;
        let verdict = match self.verdict(times) {
            Verdict::Faster | Verdict::Lower if cell.loses_more_than(other) => Verdict::Unresolved,
            verdict => verdict,
        };
        Some(Ratio { times, verdict })
    }

    pub fn verdict(self, times: Interval) -> Verdict {
        match times.verdict() {
            Verdict::Faster if self != Figure::Speed => Verdict::Higher,
            Verdict::Slower if self != Figure::Speed => Verdict::Lower,
            verdict => verdict,
        }
    }
}

/// The mean of `value` over the trials of each start. Those share a process's memory layout and a stretch of the
/// host's time, so they are not independent. A trial that records no start stands alone.
pub fn by_start(trials: &[Trial], value: impl Fn(&Trial) -> Option<f64>) -> Vec<f64> {
    let mean = |trials: &[Trial]| {
        let values: Vec<_> = trials.iter().filter_map(&value).collect();
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    };
    trials.chunk_by(|a, b| a.start.is_some() && a.start == b.start).filter_map(mean).collect()
}

impl Interval {
    /// What a table calls a `verdict` on this interval.
    pub fn in_words(&self, verdict: &'static str) -> &'static str {
        match self.verdict() {
            _ if self.ends().is_none() => "too few",
            Verdict::Unresolved if self.is_a_tie() => "tie",
            Verdict::Unresolved => "unsettled",
            _ => verdict,
        }
    }

    pub fn is_a_tie(&self) -> bool {
        let is_narrow = self.ends().is_some_and(|(low, high)| TIE.recip() <= low && high <= TIE);
        is_narrow && self.verdict() == Verdict::Unresolved
    }

    /// Whether it is too wide to show either a difference or a tie.
    pub fn is_unsettled(&self) -> bool {
        self.verdict() == Verdict::Unresolved && !self.is_a_tie()
    }

    /// About how many trials would make it a verdict or a tie, if this many gave it and its estimate holds.
    pub fn trials_to_settle(&self, trials: usize) -> Option<usize> {
        let (low, high) = self.ends()?;
        let distance = self.estimate.ln().abs();
        let room = (distance - MARGIN.ln()).max(TIE.ln() - distance);
        // An interval narrows with the square root of its trials.
        let growth = ((high / low).ln() / 2.0 / room).powi(2).max(2.0);
        Some(((growth * trials as f64) as usize).next_multiple_of(10))
    }

    /// Judges this interval as a ratio of speeds.
    pub fn verdict(&self) -> Verdict {
        match self.ends() {
            Some((low, _)) if low > MARGIN => Verdict::Faster,
            Some((_, high)) if high < MARGIN.recip() => Verdict::Slower,
            _ => Verdict::Unresolved,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::{case, cell};
    use crate::report::made_up::{paced, report};

    #[test]
    fn a_tie_needs_a_narrow_interval_and_a_wide_one_says_what_would_settle_it() {
        let ratio = |estimate, low, high| Interval { estimate, low: Some(low), high: Some(high) };
        let ratios =
            [ratio(1.0, 0.9, 1.1), ratio(1.1, 1.05, 1.14), ratio(5.3, 0.8, 9.0), ratio(1.0, 0.12, 4.9)];
        assert_eq!(ratios.map(|times| times.in_words("faster")), ["tie", "faster", "unsettled", "unsettled"]);
        assert_eq!(ratio(1.0, 0.75, 1.33).trials_to_settle(30), Some(130), "twice too wide");
    }

    #[test]
    fn the_trials_of_one_start_count_as_one_value() {
        let speeds: Vec<_> = (0..30).map(|trial| if trial < 9 { 0.5 } else { 2.0 }).collect();
        let (mut ours, theirs) = (cell(case(4), "a", &speeds), cell(case(4), "b", &[1.0; 30]));
        assert!(Figure::Speed.times(&ours, &theirs).unwrap().low > Some(0.99));
        ours.trials.iter_mut().for_each(|trial| trial.start = Some(trial.repetition / 3));
        assert_eq!(Figure::Speed.log_ratios(&ours.trials, &theirs.trials).len(), 10);
        ours.trials.iter_mut().for_each(|trial| trial.start = Some(trial.repetition / 5));
        assert!(Figure::Speed.times(&ours, &theirs).unwrap().low < Some(0.6));
    }

    #[test]
    fn tail_and_cpu_get_their_own_verdicts_from_the_pairs_that_have_them() {
        let judged = |lacking: usize| {
            let mut cells = vec![paced("array/spin", 25, 2.0), paced("mutex/condvar", 100, 0.5)];
            cells[1].trials[..lacking].iter_mut().for_each(|trial| trial.p99_ns.clear());
            let cells = report(cells).cells;
            assert_eq!((cells[1].tail_vs_baseline, cells[1].cpu_vs_baseline), (None, None));
            [cells[0].tail_vs_baseline, cells[0].cpu_vs_baseline]
                .map(|ratio| ratio.map(|ratio| ((ratio.times.estimate * 100.0).round(), ratio.verdict)))
        };
        assert_eq!(judged(2), [Some((25.0, Verdict::Lower)), Some((400.0, Verdict::Higher))]);
        assert_eq!(judged(3)[0], Some((25.0, Verdict::Unresolved)));
        assert_eq!(judged(8)[0], None);
    }
}
