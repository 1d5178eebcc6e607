//! Plays the probes of `--rate auto`. Each round gives every search one trial, in shuffled order, so that a slow spell
//! of the machine costs each at most a trial or two.

#[cfg(test)]
mod tests;

use croupier_core::{spec::Dice, worker::JobError, workload::Case};

use super::{
    Progress, SweepEnd,
    length::{PROBE_NS, probe_ns},
    schedule::{ORDER_STREAM, Schedule, trial_plan},
    warm_up::{TRIAL_LENGTH, TrialSize, games_for_bursts},
};
use crate::report::{
    Cell, Plan, Report, Why,
    search::{NextStep, TIME_TO_BE_SURE_NS, rung_at_most},
};

/// A search begins at this share of the full speed.
pub const FIRST_SHARE: f64 = 0.95;
/// About this many trials make a search, which is all that the progress bar can go by.
const USUAL_TRIALS: u64 = 20;

/// About how many trials of this length a search takes. A long one soon has no time for those that make it surer.
pub fn usual_trials(plan: &Plan, trial_ns: f64) -> f64 {
    const PROBES: f64 = 4.0;
    let fewest = PROBES * f64::from(plan.trials.min(2));
    let most = (1.5 * PROBES * f64::from(plan.trials)).min(USUAL_TRIALS as f64);
    (TIME_TO_BE_SURE_NS as f64 / trial_ns).clamp(fewest, most)
}

/// The games in each trial of a probe.
pub fn probe_games(plan: &Plan, probe: &Case, full_speed: f64) -> u64 {
    let games = probe_ns(plan, probe, full_speed) / probe.schedule_ns(1).unwrap_or(PROBE_NS);
    plan.games.unwrap_or((games.ceil() as u64).max(games_for_bursts(probe)))
}

impl Schedule<'_, '_> {
    pub(super) fn search(&mut self, report: &mut Report) -> Result<(), SweepEnd> {
        for round in 0.. {
            let searches = report.searches();
            let mut done: u64 = searches
                .iter()
                .map(|search| match search.next_step() {
                    NextStep::Done => USUAL_TRIALS,
                    _ => search
                        .probes
                        .iter()
                        .map(|probe| probe.cell.trials.len() as u64)
                        .sum::<u64>()
                        .min(USUAL_TRIALS - 2),
                })
                .sum();
            let total = USUAL_TRIALS * searches.len() as u64;
            let open =
                searches.iter().map(|search| (search.case, search.strategy.to_owned(), search.next_step()));
            let mut open: Vec<_> = open.filter(|(.., step)| *step != NextStep::Done).collect();
            if open.is_empty() {
                break;
            }
            Dice::new(self.plan.seed.child(ORDER_STREAM).child(round)).shuffle(&mut open);
            for (case, strategy, step) in open {
                let cell = self.play_step(report, case, &strategy, step)?;
                done += u64::from(round < USUAL_TRIALS - 2);
                (self.observe)(report, Progress { done: done.min(total), total, cell });
            }
        }
        Ok(())
    }

    /// Plays one trial of a search. Returns the index of its cell.
    fn play_step(
        &mut self,
        report: &mut Report,
        case: Case,
        strategy: &str,
        step: NextStep,
    ) -> Result<usize, SweepEnd> {
        let is_ours = |cell: &Cell| cell.case.at_rate(None) == case && cell.strategy == strategy;
        let first = report.cells.iter().position(is_ours).expect("a search has a cell");
        let rate = match step {
            NextStep::Play(rate) => rate,
            _ => match self.full_speed(case, strategy) {
                Ok(speed) => rung_at_most(FIRST_SHARE * speed),
                Err(failure) => {
                    return self.record_failure(&mut report.cells[first], failure).map(|()| first);
                }
            },
        };
        let case = case.at_rate(Some(rate));
        let index = first
            + report.cells[first..]
                .iter()
                .take_while(|cell| is_ours(cell) && cell.case.rate < case.rate)
                .count();
        if report.cells.get(index).is_none_or(|cell| !is_ours(cell) || cell.case != case) {
            let labels = report.cells[first].labels.clone();
            report.cells.insert(index, Cell { labels, ..Cell::new(case, strategy.into()) });
        }
        // The first probe was near the full speed, and only a faster strategy has had a higher one.
        let rates =
            report.cells[first..].iter().take_while(|cell| is_ours(cell)).filter_map(|cell| cell.case.rate);
        let full_speed = rates.max().unwrap_or(rate) as f64;
        let cell = &mut report.cells[index];
        self.probe(cell, full_speed).or_else(|failure| self.record_failure(cell, failure))?;
        Ok(index)
    }

    fn probe(&mut self, cell: &mut Cell, full_speed: f64) -> Result<(), JobError> {
        let case = cell.case;
        let games = probe_games(self.plan, &case, full_speed);
        // Samples come as densely as in a trial of the usual length, so that each p99 rests on ten times as many.
        let usual_games = (games as f64 * TRIAL_LENGTH.as_nanos() as f64 / PROBE_NS).ceil() as u64;
        let sample =
            TrialSize { games: usual_games, events_per_game: Some(case.t as f64) }.sample(self.plan.sample);
        let repetition = cell.trials.last().map_or(0, |trial| trial.repetition.saturating_add(1));
        let timed = trial_plan(self.plan, repetition, games, sample);
        if !cell.why.as_ref().is_some_and(Why::is_watched) {
            self.watch.cell(self.plan, self.runner, cell, timed)?;
        }
        self.time(cell, repetition, &timed)
    }
}
