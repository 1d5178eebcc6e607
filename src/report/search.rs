//! Reads the state of a search for the highest rate from its probes, and says what it should play next.
//!
//! The probes are the only state, so a search resumes from any saved report.

use std::collections::HashMap;

use croupier_core::{measure::Metric, spec::limits, trial::Trial, workload::Case};
use serde::{Deserialize, Serialize};

use super::{
    Cell, Report,
    keeping_up::{Trend, trend},
    status::Status,
};
use crate::stats::median;

/// Rates are the rungs of one ladder, so that strategies meet the same ones. With this many to a power of ten, and
/// three digits each, a rung is at most 5% above the last.
const RATES_PER_DECADE: i32 = 56;
/// A probe has trials until those of one outcome lead by so many. The two that bound the answer must be surer.
const LEAD: usize = 2;
const LEAD_AT_THE_END: usize = 3;
const MOST_TRIALS: usize = 7;
/// After this long a search takes no more trials to be surer.
pub const TIME_TO_BE_SURE_NS: u64 = 7_000_000_000;
/// With no rate held, a search stops at this share of its first rate, or where a game takes a second.
const LOWEST_SHARE: u64 = 200;

/// The highest rate that one strategy held in one case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MaxRate {
    /// It has no rate.
    pub case: Case,
    pub strategy: String,
    /// The highest rate at which it kept up and met the target. Null if there is none, or if a cell failed.
    pub held: Option<u64>,
    /// The lowest rate above that at which it did not.
    pub failed: Option<u64>,
}

/// One cell of a search, with its trials judged.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub cell: &'a Cell,
    pub rate: u64,
    /// The median of its trials' p99s.
    pub p99_ns: Option<f64>,
    passes: usize,
    misses: usize,
    /// The misses in which it did not even keep up.
    backlogs: usize,
}

impl<'a> Probe<'a> {
    /// `None` for a cell with no rate or no sound trial.
    pub fn of(cell: &'a Cell, target_ns: u64) -> Option<Probe<'a>> {
        let trials = Some(cell.sound_trials()).filter(|trials| !trials.is_empty())?;
        // At a low rate a trial has too few items for a p99 of its own, so it is judged by all the probe's.
        let pooled_ns = cell.latency(Metric::EndToEnd).and_then(|latency| latency.rough_tail(100));
        let p99_ns =
            |trial: &Trial| trial.p99_ns.get(Metric::EndToEnd.name()).copied().flatten().or(pooled_ns);
        let is_behind = |trial: &&Trial| trend(&cell.case, trial).is_some_and(|trend| trend != Trend::Level);
        let passes = trials
            .iter()
            .filter(|trial| !is_behind(trial) && p99_ns(trial).is_some_and(|ns| ns <= target_ns))
            .count();
        Some(Probe {
            cell,
            rate: cell.case.rate?,
            p99_ns: median(trials.iter().filter_map(p99_ns).map(|ns| ns as f64).collect()),
            passes,
            misses: trials.len() - passes,
            backlogs: trials.iter().filter(is_behind).count(),
        })
    }

    pub fn held(&self) -> bool {
        self.passes > self.misses
    }

    pub fn fell_behind(&self) -> bool {
        !self.held() && 2 * self.backlogs >= self.misses
    }

    pub fn outcome(&self) -> &'static str {
        match self.held() {
            true => "held",
            false if self.fell_behind() && self.cell.lost_share() > Some(0.0) => "dropped items",
            false if self.fell_behind() => "fell behind",
            false => "p99 too high",
        }
    }

    fn is_settled(&self, lead: usize, most_trials: usize) -> bool {
        self.leads_by(lead) || self.passes + self.misses >= most_trials
    }

    /// Whether one noisy trial could not have changed its outcome.
    fn is_sure(&self) -> bool {
        self.leads_by(LEAD)
    }

    fn leads_by(&self, lead: usize) -> bool {
        self.passes.abs_diff(self.misses) >= lead || self.cell.case.exceeds_its_work()
    }
}

/// One strategy's search in one case.
pub struct Search<'a> {
    /// It has no rate.
    pub case: Case,
    pub strategy: &'a str,
    /// By rising rate.
    pub probes: Vec<Probe<'a>>,
    /// A cell that failed, which ends the search with no answer.
    pub failure: Option<&'a Cell>,
    most_trials: usize,
}

/// What a search needs.
#[derive(Debug, PartialEq)]
pub enum NextStep {
    /// A first probe, near the strategy's full speed.
    Begin,
    /// A trial at this rate.
    Play(u64),
    Done,
}

impl Report {
    /// One for each case and strategy that has a cell, in the order of the cells. None unless the plan searches.
    pub fn searches(&self) -> Vec<Search<'_>> {
        let Some(target_ns) = self.plan.p99_ns else { return Vec::new() };
        let mut places = HashMap::new();
        let mut searches = Vec::new();
        for cell in &self.cells {
            let (case, strategy) = (cell.case.at_rate(None), cell.strategy.as_str());
            let place = *places.entry((case, strategy)).or_insert_with(|| {
                let most_trials = MOST_TRIALS.min(self.plan.trials as usize);
                searches.push(Search { case, strategy, probes: Vec::new(), failure: None, most_trials });
                searches.len() - 1
            });
            let search = &mut searches[place];
            search.probes.extend(Probe::of(cell, target_ns));
            search.failure = search.failure.or(Some(cell).filter(|cell| cell.status != Status::Ok));
        }
        searches.iter_mut().for_each(|search| search.probes.sort_by_key(|probe| probe.rate));
        searches
    }
}

impl<'a> Search<'a> {
    pub fn held(&self) -> Option<&Probe<'a>> {
        self.probes.iter().rfind(|probe| probe.held()).filter(|_| self.failure.is_none())
    }

    pub fn failed(&self) -> Option<&Probe<'a>> {
        let held = self.held().map(|probe| probe.rate);
        self.probes.iter().find(|probe| Some(probe.rate) > held).filter(|_| self.failure.is_none())
    }

    /// The highest rate that it surely held, and the lowest above its answer at which it surely failed.
    pub fn sure_bounds(&self) -> (Option<u64>, Option<u64>) {
        let answer = self.held().map(|probe| probe.rate);
        let sure = || self.probes.iter().filter(|probe| probe.is_sure() && self.failure.is_none());
        let held = sure().rfind(|probe| probe.held());
        let failed = sure().find(|probe| Some(probe.rate) > answer);
        (held.map(|probe| probe.rate), failed.map(|probe| probe.rate))
    }

    /// The probe with the lowest p99.
    pub fn promptest(&self) -> Option<&Probe<'a>> {
        self.probes
            .iter()
            .filter(|probe| probe.p99_ns.is_some())
            .min_by_key(|probe| probe.p99_ns.map(f64::to_bits))
    }

    /// `None` if it has not begun.
    pub fn max_rate(&self) -> Option<MaxRate> {
        (!self.probes.is_empty() || self.failure.is_some()).then(|| MaxRate {
            case: self.case,
            strategy: self.strategy.into(),
            held: self.held().map(|probe| probe.rate),
            failed: self.failed().map(|probe| probe.rate),
        })
    }

    pub fn next_step(&self) -> NextStep {
        if self.failure.is_some() {
            return NextStep::Done;
        }
        let Some(highest) = self.probes.last() else { return NextStep::Begin };
        if let Some(open) = self.probes.iter().find(|probe| !probe.is_settled(LEAD, self.most_trials)) {
            return NextStep::Play(open.rate);
        }
        let rate = match (self.held().map(|probe| probe.rate), self.failed().map(|probe| probe.rate)) {
            (Some(held), Some(failed)) => Some(rung_at_most((held as f64 * failed as f64).sqrt() * 1.01))
                .filter(|&rate| held < rate && rate < failed),
            // The first rate is near the full speed, so the first steps up are short.
            (Some(held), None) => {
                let step = if self.probes.len() < 3 { 1.15 } else { 2.0 };
                let just_too_high = 1.05 * self.case.highest_rate();
                Some(rung_at_most((held as f64 * step).min(just_too_high) + 1.0))
                    .filter(|&rate| held < rate && rate <= limits::RATE)
            }
            (None, lowest) => {
                let lowest = lowest.unwrap_or(highest.rate);
                let a_game_a_second = self.case.t.saturating_mul(self.case.tables as u64);
                let floor = (highest.rate / LOWEST_SHARE).max(a_game_a_second.min(highest.rate / 4)).max(1);
                let step = if self.probes.len() < 3 { 2.0 } else { 4.0 };
                Some(rung_at_most((lowest as f64 / step).max(floor as f64))).filter(|&rate| rate < lowest)
            }
        };
        rate.or_else(|| self.unsure_bound()).map_or(NextStep::Done, NextStep::Play)
    }

    /// A bound of the answer that should have more trials. If it then changes sides, the search goes on from there.
    fn unsure_bound(&self) -> Option<u64> {
        let trials = self.probes.iter().flat_map(|probe| &probe.cell.trials);
        let has_time = trials.fold(0, |ns: u64, trial| ns.saturating_add(trial.wall_ns)) < TIME_TO_BE_SURE_NS;
        let mut bounds =
            self.failed().into_iter().chain(self.held()).filter(|_| has_time && self.held().is_some());
        bounds.find(|probe| !probe.is_settled(LEAD_AT_THE_END, self.most_trials)).map(|probe| probe.rate)
    }
}

/// The highest rung that is at most `rate`, and at least 1.
pub fn rung_at_most(rate: f64) -> u64 {
    let rung = |step: i32| {
        let digits =
            (100.0 * 10f64.powf(f64::from(step % RATES_PER_DECADE) / f64::from(RATES_PER_DECADE))).round();
        (digits * 10f64.powi(step / RATES_PER_DECADE) / 100.0).round() as u64
    };
    let near = (rate.clamp(1.0, limits::RATE as f64).log10() * f64::from(RATES_PER_DECADE)) as i32;
    (0..=near + 1).rev().map(rung).find(|&rung| rung as f64 <= rate).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::{probe, report, stream};

    /// Searches from 240k, where `p99_us` gives each trial's p99 from its rate and the count of trials before it.
    /// Returns the bounds, and the count of trials.
    fn searched(p99_us: impl Fn(u64, usize) -> u64) -> (Option<u64>, Option<u64>, usize) {
        let mut report = report(vec![Cell::new(stream(None), "std/recv".into())]);
        (report.plan.p99_ns, report.plan.trials) = (Some(2_000_000), 30);
        for trials in 0.. {
            let rate = match report.searches()[0].next_step() {
                NextStep::Begin => rung_at_most(240e3),
                NextStep::Play(rate) => rate,
                NextStep::Done => {
                    let MaxRate { held, failed, .. } = report.searches()[0].max_rate().unwrap();
                    return (held, failed, trials);
                }
            };
            let played = probe("std/recv", stream(Some(rate)), p99_us(rate, trials));
            match report.cells.iter_mut().find(|cell| cell.case == played.case) {
                Some(cell) => cell.trials.push(played.trials[0].clone()),
                None => report.cells.push(Cell { trials: played.trials[..1].into(), ..played }),
            }
        }
        unreachable!()
    }

    #[test]
    fn each_rung_is_within_five_percent_of_the_last() {
        let mut rate = 100_000_000;
        while rate > 100 {
            let below = rung_at_most(rate as f64 - 0.5);
            assert!(below < rate && rate as f64 <= 1.05 * below as f64, "{below} {rate}");
            rate = below;
        }
    }

    #[test]
    fn a_search_closes_in_on_any_limit_whichever_trial_is_noisy() {
        for limit in [3_000, 57_000, 130_000, 205_000, 239_000, 300_000, 2_000_000] {
            for noisy in (0..30).map(Some).chain([None]) {
                let (held, failed, trials) =
                    searched(
                        |rate, trial| if (rate <= limit) == (Some(trial) == noisy) { 9_000 } else { 500 },
                    );
                let (held, failed) = held.zip(failed).unwrap();
                assert!(
                    held <= limit && limit < failed && failed as f64 <= 1.05 * held as f64,
                    "{limit}: {held} {failed}"
                );
                assert!(trials <= 30, "{limit}: {trials}");
            }
        }
    }

    #[test]
    fn a_slow_spell_that_fails_a_whole_probe_is_undone_and_a_hopeless_search_ends() {
        let (held, ..) =
            searched(|rate, trial| if rate > 200_000 || (2..4).contains(&trial) { 9_000 } else { 500 });
        assert!(held > Some(190_000), "{held:?}");
        let (held, failed, trials) = searched(|_, _| 9_000);
        assert!(held.is_none() && failed < Some(1_300) && trials <= 14, "{failed:?} {trials}");
    }
}
