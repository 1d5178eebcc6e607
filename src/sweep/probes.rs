//! Plays the probes of `--rate auto`. Each round gives every search one trial, in shuffled order, so that a slow spell
//! of the machine costs each at most a trial or two.

use super::{
    Progress, SweepEnd, cell_spec,
    schedule::{ORDER_STREAM, Schedule, trial_plan, warm_up_cell},
    warm_up::{TRIAL_LENGTH, TrialSize, games_for_bursts},
};
use crate::{
    report::{
        Cell, Report, Why,
        search::{NextStep, rung_at_most},
    },
    spec::Dice,
    worker::JobError,
    workload::Case,
};

/// A probe's trial lasts this long, in which a rate that is 0.5% too high builds a backlog that shows. At a low
/// rate it lasts longer, up to a limit, to have the items for a p99.
const TRIAL_NS: f64 = 200e6;
const LONGEST_TRIAL_NS: f64 = 500e6;
const ITEMS_WANTED: f64 = 1_300.0;
/// A search begins at this share of the full speed.
const FIRST_SHARE: f64 = 0.95;
/// About this many trials make a search, which is all that the progress bar can go by.
const USUAL_TRIALS: u64 = 20;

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
        let cell = &mut report.cells[index];
        self.probe(cell).or_else(|failure| self.record_failure(cell, failure))?;
        Ok(index)
    }

    /// The numbers, items or round trips that a strategy moves in a second, with no schedule to keep.
    fn full_speed(&mut self, case: Case, strategy: &str) -> Result<f64, JobError> {
        let spec = cell_spec(self.plan, strategy, Case { burst: case.burst.and(Some(1)), ..case });
        let size = warm_up_cell(self.plan, self.runner, &spec)?;
        let trial = self
            .runner
            .trial(&spec, &trial_plan(self.plan, 0, size.games, size.sample(self.plan.sample)))?
            .trial;
        Ok(trial.games as f64 * case.t as f64 * 1e9 / trial.wall_ns as f64)
    }

    fn probe(&mut self, cell: &mut Cell) -> Result<(), JobError> {
        let case = cell.case;
        let game_ns = case.schedule_ns(1).unwrap_or(TRIAL_NS);
        let trial_ns = (ITEMS_WANTED * game_ns / case.t as f64).clamp(TRIAL_NS, LONGEST_TRIAL_NS);
        let trial_ns = trial_ns.min(self.plan.timeout_ns as f64 / 4.0);
        let games =
            self.plan.games.unwrap_or(((trial_ns / game_ns).round() as u64).max(games_for_bursts(&case)));
        // Samples come as densely as in a trial of the usual length, so that each p99 rests on ten times as many.
        let usual_games = (games as f64 * TRIAL_LENGTH.as_nanos() as f64 / TRIAL_NS).ceil() as u64;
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
