//! Decides whether a trial kept up with its rate: whether its backlog would stay level however long the load went on.

use croupier_core::{trial::Trial, workload::Case};

use super::Cell;

/// Lateness rises and falls with each batch and each burst. A trend shows only over this many of those cycles.
pub const FEWEST_CYCLES: f64 = 16.0;
/// A backlog grows if the lateness rises by this share of the schedule, and by more than a timer's jitter.
const MOST_GROWTH: f64 = 0.0025;
const JITTER_NS: f64 = 200e3;
/// A trial that could not watch its backlog fell behind if its last item went in this share of the schedule late.
const MOST_BEHIND: f64 = 0.05;
/// A backlog that grows does so in nearly every trial, and one that a busy neighbour caused does not.
const SHARE_OF_TRIALS: f64 = 0.7;

/// What a trial showed of its backlog.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trend {
    Level,
    Growing,
    /// It rose, but over so few cycles that it might have fallen again.
    Unclear,
}

/// `None` without a rate.
pub fn trend(case: &Case, trial: &Trial) -> Option<Trend> {
    let schedule_ns = case.schedule_ns(trial.games)?;
    // No trial is long enough to show the slightest overload, but the receivers' own work proves it.
    // And a backlog that is dropped has not been kept up with.
    if case.exceeds_its_work() || trial.dropped > Some(0) {
        return Some(Trend::Growing);
    }
    let cycles_ns = [case.slot_ns()?, case.batch_cycle_ns()];
    let excess_ns = match trial.backlog_growth_ns {
        Some(growth_ns) => growth_ns as f64 - JITTER_NS.max(MOST_GROWTH * schedule_ns),
        None => trial.behind_ns? as f64 - MOST_BEHIND * schedule_ns,
    };
    let swing_ns: f64 = cycles_ns.into_iter().filter(|ns| FEWEST_CYCLES * ns > schedule_ns).sum();
    Some(match excess_ns {
        ..=0.0 => Trend::Level,
        _ if excess_ns > swing_ns => Trend::Growing,
        _ => Trend::Unclear,
    })
}

impl Cell {
    fn mostly(&self, test: impl Fn(&Trial) -> bool) -> bool {
        let trials = self.sound_trials();
        trials.iter().filter(|trial| test(trial)).count() as f64 > SHARE_OF_TRIALS * trials.len() as f64
    }

    pub(super) fn is_saturated(&self) -> bool {
        self.mostly(|trial| trend(&self.case, trial) == Some(Trend::Growing))
    }

    /// Whether its trials ended before a speed or a backlog could show, as `--games` or `--timeout` may force.
    pub(super) fn is_too_short(&self) -> bool {
        let most_games = self.trials.iter().map(|trial| trial.games).max();
        self.mostly(|trial| {
            self.settled_games > most_games
                || (trial.wall_ns as f64) < FEWEST_CYCLES * self.case.batch_cycle_ns()
                || trend(&self.case, trial) == Some(Trend::Unclear)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Label;
    use crate::report::made_up::{paced, report};

    /// The labels of eight trials at 200k a second, of which some have a backlog that grows.
    fn labels(change: fn(&mut Case), games: u64, growing_trials: usize, growth_ns: i64) -> Vec<Label> {
        let mut cell = paced("array/spin", 50, 0.1);
        change(&mut cell.case);
        for (index, trial) in cell.trials.iter_mut().enumerate() {
            trial.games = games;
            trial.wall_ns = games * 500_000;
            trial.behind_ns = Some(0);
            trial.backlog_growth_ns = Some(if index < growing_trials { growth_ns } else { 0 });
        }
        report(vec![cell]).cells.remove(0).labels
    }

    #[test]
    fn a_backlog_that_grows_is_saturation_though_every_send_was_on_time() {
        assert_eq!(
            labels(|_| {}, 80, 7, 400_000),
            [Label::Saturated],
            "2% too many items, over half of 40 ms"
        );
        assert!(labels(|_| {}, 80, 8, 100_000).is_empty() && labels(|_| {}, 80, 4, 9_000_000).is_empty());
    }

    #[test]
    fn a_rate_beyond_the_work_is_saturation_however_short_the_trial() {
        let flushing = |case: &mut Case| (case.batch, case.flush) = (999, "5ms".parse().unwrap());
        assert_eq!(labels(flushing, 1, 0, 0), [Label::Saturated, Label::TooShort]);
    }

    #[test]
    fn growth_of_less_than_a_cycle_counts_once_a_trial_has_many_cycles() {
        let flushing = |case: &mut Case| (case.batch, case.flush) = (1_000, "4ms".parse().unwrap());
        let bursting = |case: &mut Case| case.burst = Some(100);
        for cycle_of_4_ms in [flushing, bursting] {
            assert_eq!(labels(cycle_of_4_ms, 32, 8, 2_000_000), [Label::TooShort]);
            assert_eq!(labels(cycle_of_4_ms, 200, 8, 2_000_000), [Label::Saturated]);
        }
    }
}
