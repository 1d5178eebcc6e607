//! Measures how far a sweep's widest lead reaches: the two strategies take turns, with ever more work for each move.

use croupier_core::{
    os::usable_cores,
    spec::Work,
    trial::Trial,
    worker::JobError,
    workload::{Axis, Case},
};

use super::{
    TrialSize, cell_spec,
    schedule::{Progress, Schedule, SweepEnd, trial_plan, warm_up_cell},
    warm_up::{LONGEST_WARM_UP, TRIAL_LENGTH},
};
use crate::{
    report::{
        Cell, Plan, Report,
        paired::Figure,
        reach::{NextReach, Reach},
    },
    stats::{FEWEST_FOR_INTERVAL, median},
};

/// Each amount of work has this many pairs of trials at most, each with workers of its own. Once there are enough for an
/// interval, none begins after they have taken this long.
const MOST_PAIRS: u32 = 10;
const TIME_FOR_PAIRS_NS: u64 = 600_000_000;
/// However much work there is, T is not cut below this.
const LEAST_T: u64 = 100;
/// From pair to pair, a stream's senders do this much more than the stated work, and its receivers as much less. Equal
/// ends can keep the queue half full, where neither waits and a lead is far smaller. Programs are of both kinds.
const SKEWS: [f64; 3] = [0.0, 0.125, -0.125];

/// A failure, with the strategy that it is of.
type Blamed = (String, JobError);

impl Schedule<'_, '_> {
    pub(super) fn reach(&mut self, report: &mut Report) -> Result<(), SweepEnd> {
        report.summarise();
        while let Some(next) = report.next_reach() {
            let place_of = |name: &str| {
                report.cells.iter().position(|cell| cell.case == next.case && cell.strategy == name)
            };
            let [Some(first), Some(second)] = next.strategies.each_ref().map(|name| place_of(name)) else {
                break;
            };
            let cell = match self.play_reach(&next, [first, second].map(|index| &report.cells[index])) {
                Ok(Some(reach)) => {
                    report.reach.push(reach);
                    first
                }
                Ok(None) => break,
                Err((_, error)) if error.is_a_clean_timeout() => break,
                // A fault that shows only with work is a fault still, and the advice may then be another.
                Err((name, failure)) => {
                    let index = if name == next.strategies[0] { first } else { second };
                    self.record_failure(&mut report.cells[index], failure)?;
                    report.reach.clear();
                    report.summarise();
                    index
                }
            };
            let total = report.cells.len() as u64 * u64::from(self.plan.trials);
            (self.observe)(report, Progress { done: total, total, cell });
        }
        Ok(())
    }

    fn play_reach(&mut self, next: &NextReach, cells: [&Cell; 2]) -> Result<Option<Reach>, Blamed> {
        let plan = self.plan;
        let case = shortened(plan, with_work(next.case, next.work_ns, 0.0));
        let spec =
            |side: usize, skew| cell_spec(plan, &cells[side].strategy, with_work(case, next.work_ns, skew));
        let blame = |side: usize| move |failure| (cells[side].strategy.clone(), failure);
        let mut sizes = Vec::new();
        for (side, cell) in cells.into_iter().enumerate() {
            let size = warm_up_cell(plan, self.runner, &spec(side, 0.0)).map_err(blame(side))?;
            let games = size.suited_to(&case, usable_cores()).games.max(settled_games(cell, size, case.t));
            sizes.push(TrialSize { games: plan.games.unwrap_or(games), ..size });
        }
        let mut trials: [Vec<Trial>; 2] = Default::default();
        for repetition in 0..plan.trials.min(MOST_PAIRS) {
            let spent_ns: u64 = trials.iter().flatten().map(|trial| trial.wall_ns).sum();
            if repetition as usize >= FEWEST_FOR_INTERVAL && spent_ns > TIME_FOR_PAIRS_NS {
                break;
            }
            self.runner.workers.end_processes();
            let skew = SKEWS[repetition as usize % SKEWS.len()];
            for side in [0, 1].map(|turn| (turn + repetition as usize) % 2) {
                let timed = trial_plan(plan, repetition, sizes[side].games, sizes[side].sample(plan.sample));
                let trial = self.runner.trial(&spec(side, skew), &timed).map_err(blame(side))?.trial;
                let sample = Some(timed.sample).filter(|&sample| sample != plan.sample);
                trials[side].push(Trial { repetition, start: Some(repetition), sample, ..trial });
            }
        }
        let ([trials, against_trials], [strategy, against]) = (trials, next.strategies.clone());
        let ratio = Figure::Speed.of_trials(&trials, &against_trials);
        Ok(ratio.map(|ratio| Reach {
            case: next.case,
            strategy,
            against,
            work_ns: next.work_ns,
            ratio,
            t: case.t,
            trials,
            against_trials,
        }))
    }
}

/// The same case with this much busy work for each move, which a stream does at both ends.
fn with_work(case: Case, ns: u64, skew: f64) -> Case {
    let work =
        |share: f64| if ns == 0 { Work::None } else { Work::Busy { ns: (share * ns as f64).round() as u64 } };
    if Axis::SendWork.is_of(case.game) {
        Case { send_work: work(1.0 + skew), work: work(1.0 - skew), ..case }
    } else {
        Case { work: work(1.0), ..case }
    }
}

/// A T that suits a flood could take minutes with work.
fn shortened(plan: &Plan, case: Case) -> Case {
    let work_ns = case.least_game_ns() * plan.games.unwrap_or(1) as f64;
    let fitting = case.t as f64 * LONGEST_WARM_UP.as_nanos() as f64 / 4.0 / work_ns;
    Case { t: (fitting as u64).max(LEAST_T).min(case.t), ..case }
}

/// If a cell's trials were lengthened to settle, the games of `t` that have as much time or as many items. Those of
/// `size` fill the usual time at a short trial's pace, which may not last.
fn settled_games(cell: &Cell, size: TrialSize, t: u64) -> u64 {
    let games = |trial: &Trial| {
        let as_long = size.games as f64 * trial.wall_ns as f64 / TRIAL_LENGTH.as_nanos() as f64;
        as_long.min(trial.games as f64 * cell.case.t as f64 / t as f64)
    };
    let trials = cell.trials.iter().filter(|_| cell.settled_games.is_some());
    median(trials.map(games).collect()).unwrap_or(0.0) as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::{case, stream};

    #[test]
    fn a_streams_ends_are_equal_and_each_the_slower_in_turn_and_do_the_stated_work_on_average() {
        let works = |case| {
            SKEWS
                .map(|skew| with_work(case, 80, skew))
                .map(|case| [case.send_work, case.work].map(|work| work.hold_ns(0)))
        };
        assert_eq!(works(stream(None)), [[80, 80], [90, 70], [70, 90]]);
        assert_eq!(works(case(4)), [[0, 80]; 3], "the number game has no sending end");
    }

    #[test]
    fn a_lengthened_cell_plays_no_longer_and_no_more_items_than_it_took_to_settle() {
        let mut cell = Cell::new(Case { t: 100, ..case(4) }, String::new());
        cell.trials.push(Trial { games: 1_000, wall_ns: 200_000_000, ..Trial::default() });
        let games =
            |cell: &Cell, games, t| settled_games(cell, TrialSize { games, events_per_game: None }, t);
        assert_eq!(games(&cell, 200, 100), 0);
        cell.settled_games = Some(1_000);
        assert_eq!(
            [games(&cell, 200, 100), games(&cell, 30, 100), games(&cell, 400, 50)],
            [1_000, 300, 2_000]
        );
    }
}
