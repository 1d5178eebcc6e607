//! Runs a sweep's trials in order. Each repetition visits every cell once, with a case's strategies next to
//! each other, so that a slow spell of the machine falls on all of them alike.

use std::{collections::HashSet, time::Duration};

use croupier_core::{
    os::usable_cores,
    spec::{Dice, Seed, WhenFull},
    trial::{CellSpec, Measurements, Trial, TrialPlan},
    worker::JobError,
    workload::Case,
};

use super::{
    CellRunner, cell_spec,
    forecast::most_games_in_memory,
    length::{fewest_games, fewest_games_at_full_speed},
    settling::{Length, Limits, SHORTEST_LONG_NS, settled_length},
    warm_up::{LONGEST_WARM_UP, TrialSize, corrected_size, find_size},
    watch::{Trace, Watch},
};
use crate::{
    report::{Cell, Plan, Report, Status, Why},
    stats::FEWEST_FOR_INTERVAL,
};

/// These indices derive seeds from the plan's seed. They lie beyond the index of any repetition.
const WARM_UP_STREAM: u64 = 1 << 32;
pub const ORDER_STREAM: u64 = WARM_UP_STREAM + 1;

#[derive(Debug, PartialEq)]
pub enum SweepEnd {
    Finished,
    Interrupted,
    /// A thread could not be stopped, so nothing more was timed.
    Abandoned,
    Refused(String),
}

/// Tells the observer how far a sweep has got.
pub struct Progress {
    /// How many trials have been played or skipped, and how many there are. A search can only estimate both.
    pub done: u64,
    pub total: u64,
    /// The index of the cell that has just run.
    pub cell: usize,
}

/// Runs the trials that `report` lacks, and calls `observe` between them. Call `Report::lay_out` first.
pub fn run(
    report: &mut Report,
    runner: &mut CellRunner,
    trace: Option<&mut Trace>,
    observe: &mut dyn FnMut(&mut Report, Progress),
) -> SweepEnd {
    let plan = report.plan.clone();
    let mut schedule =
        Schedule { plan: &plan, runner, watch: Watch::new(report, trace), observe, settled: HashSet::new() };
    let ending = schedule
        .check_cells(report)
        .and_then(|()| if plan.searches() { schedule.search(report) } else { schedule.repeat(report) })
        .and_then(|()| {
            if report.complete {
                Ok(())
            } else {
                schedule.measure_memory(report).and_then(|()| schedule.reach(report))
            }
        })
        .and_then(|()| schedule.trace_the_rest(report))
        .err()
        .unwrap_or(SweepEnd::Finished);
    let was_complete = report.complete;
    report.wrap_up();
    report.complete &= was_complete || ending != SweepEnd::Interrupted;
    keep_only_the_answers_timelines(report);
    ending
}

/// Any probe might have become a search's answer, so each got a timeline. A finished search needs only that one's.
fn keep_only_the_answers_timelines(report: &mut Report) {
    if report.plan.searches() && report.complete {
        let answers: HashSet<_> =
            report.max_rates.iter().map(|max| (max.case.at_rate(max.held), max.strategy.clone())).collect();
        let others =
            report.cells.iter_mut().filter(|cell| !answers.contains(&(cell.case, cell.strategy.clone())));
        others.filter_map(|cell| cell.why.as_mut()).for_each(|why| why.timeline = None);
    }
}

/// The cells of one repetition, by index, in the order that they run.
fn visiting_order(seed: Seed, repetition: u32, cells: &[Cell]) -> Vec<usize> {
    let mut dice = Dice::new(seed.child(ORDER_STREAM).child(repetition.into()));
    let mut order: Vec<_> = (0..cells.len()).collect();
    let mut cases: Vec<_> = order.chunk_by_mut(|&a, &b| cells[a].case == cells[b].case).collect();
    cases.iter_mut().for_each(|case| dice.shuffle(case));
    dice.shuffle(&mut cases);
    cases.concat()
}

/// Visits the cells of one plan, first to check each and then once for each repetition.
pub(super) struct Schedule<'a, 'b> {
    pub plan: &'a Plan,
    pub runner: &'a mut CellRunner<'b>,
    pub watch: Watch<'a>,
    pub observe: &'a mut dyn FnMut(&mut Report, Progress),
    /// The cells whose short trials had settled, with T left out, since that holds for any other T too.
    settled: HashSet<(Case, String)>,
}

impl Schedule<'_, '_> {
    /// Checks each cell that has trials to come. Checks are not timed, so they go on even after a
    /// thread is abandoned.
    fn check_cells(&mut self, report: &mut Report) -> Result<(), SweepEnd> {
        let mut ending = Ok(());
        let mut reported_reasons = Vec::new();
        for index in 0..report.cells.len() {
            let cell = &mut report.cells[index];
            if cell.is_finished(self.plan) {
                continue;
            }
            match self.runner.check(&cell_spec(self.plan, &cell.strategy, cell.case)) {
                Ok(labels) => cell.labels = labels,
                Err(failure) => match self.record_failure(cell, failure) {
                    Err(SweepEnd::Abandoned) => ending = Err(SweepEnd::Abandoned),
                    other => other?,
                },
            }
            // One fault can fail many cells, so each reason is reported only once.
            if !reported_reasons.contains(&cell.reason) {
                reported_reasons.push(cell.reason.clone());
                (self.observe)(report, Progress { done: 0, total: 0, cell: index });
            }
        }
        ending
    }

    fn repeat(&mut self, report: &mut Report) -> Result<(), SweepEnd> {
        let mut done = 0;
        let total = report.cells.len() as u64 * u64::from(self.plan.trials);
        for repetition in 0..self.plan.trials {
            if repetition > 0 && self.plan.start_of(repetition) != self.plan.start_of(repetition - 1) {
                self.runner.workers.end_processes();
            }
            for index in visiting_order(self.plan.seed, repetition, &report.cells) {
                let cell = &mut report.cells[index];
                done += 1;
                if cell.status == Status::Ok && cell.place_of(repetition).is_err() {
                    self.visit(cell, repetition).or_else(|failure| self.record_failure(cell, failure))?;
                    (self.observe)(report, Progress { done, total, cell: index });
                }
            }
        }
        Ok(())
    }

    /// Plays one trial of a cell, after its warm-up if this is its first. The watched trials come before its last,
    /// so that a cell which is finished has had them.
    fn visit(&mut self, cell: &mut Cell, repetition: u32) -> Result<(), JobError> {
        let plan = self.plan;
        let (games, sample) = match next_size(plan, cell) {
            Some(size) => size,
            None => {
                let size = self.first_size(cell.case, &cell.strategy)?;
                let size = self.settle(cell, size)?;
                (size.games, size.sample(plan.sample))
            }
        };
        let timed = trial_plan(plan, repetition, games, sample);
        if cell.trials.len() + 1 >= plan.trials as usize && !cell.why.as_ref().is_some_and(Why::is_watched) {
            self.watch.cell(plan, self.runner, cell, timed)?;
        }
        self.time(cell, repetition, &timed)
    }

    /// Lengthens a cell's trials until they read what a long run would. An explicit `--games` stays, and if the cell is
    /// to have a verdict, it learns whether that is too short.
    fn settle(&mut self, cell: &mut Cell, size: TrialSize) -> Result<TrialSize, JobError> {
        let (plan, case) = (self.plan, cell.case);
        let size = if plan.games.is_none() { size.suited_to(&case, usable_cores()) } else { size };
        let key = (Case { t: 1, ..case }, cell.strategy.clone());
        if self.settled.contains(&key)
            || case.rate.is_some()
            || plan.games.is_some() && (plan.trials as usize) < FEWEST_FOR_INTERVAL
        {
            return Ok(size);
        }
        let spec = cell_spec(plan, &cell.strategy, case);
        let usual = match plan.games {
            Some(_) => warm_up_cell(&Plan { games: None, ..plan.clone() }, self.runner, &spec)?
                .suited_to(&case, usable_cores()),
            None => size,
        };
        let limits = Limits { games: most_games_in_memory(&case), trial_ns: plan.timeout_ns / 6 };
        let sequence = plan.seed.child(WARM_UP_STREAM);
        let mut shortest_ns = u64::MAX;
        let Length { games, settled_games } = settled_length(usual.games, limits, |games| {
            let sample = TrialSize { games, ..usual }.sample(plan.sample);
            let trial = self
                .runner
                .trial(&spec, &TrialPlan { sequence, ..trial_plan(plan, 0, games, sample) })?
                .trial;
            shortest_ns = shortest_ns.min(trial.wall_ns);
            Ok(trial)
        })?;
        cell.settled_games = Some(settled_games).filter(|&games| games > usual.games);
        self.settled
            .extend((cell.settled_games.is_none() && shortest_ns < SHORTEST_LONG_NS / 2).then_some(key));
        Ok(TrialSize { games: plan.games.unwrap_or(games), ..size })
    }

    /// Warms a cell up, and sizes its trials to fill their time and to span enough batches and bursts.
    fn first_size(&mut self, case: Case, strategy: &str) -> Result<TrialSize, JobError> {
        let plan = self.plan;
        let size = warm_up_cell(plan, self.runner, &cell_spec(plan, strategy, case))?;
        if plan.games.is_some() || fewest_games(plan, &case, 0.0) <= size.games {
            return Ok(size);
        }
        let games =
            size.games.max(fewest_games_at_full_speed(plan, &case, || self.full_speed(case, strategy))?);
        // Only a rate or batches lengthen a trial, and with either each number or item is one event.
        Ok(TrialSize { games, events_per_game: Some(case.t as f64) })
    }

    /// The numbers, items or round trips that a strategy moves in a second, with no schedule to keep.
    pub(super) fn full_speed(&mut self, case: Case, strategy: &str) -> Result<f64, JobError> {
        let flood = Case { rate: None, when_full: WhenFull::Wait, burst: case.burst.and(Some(1)), ..case };
        let size = self.first_size(flood, strategy)?;
        let timed = trial_plan(self.plan, 0, size.games, size.sample(self.plan.sample));
        let trial = self.runner.trial(&cell_spec(self.plan, strategy, flood), &timed)?.trial;
        Ok(trial.games as f64 * case.t as f64 * 1e9 / trial.wall_ns as f64)
    }

    /// Plays a timed trial, and adds it to its cell.
    pub(super) fn time(
        &mut self,
        cell: &mut Cell,
        repetition: u32,
        timed: &TrialPlan,
    ) -> Result<(), JobError> {
        let (plan, sample) = (self.plan, timed.sample);
        let Measurements { trial, latency, .. } =
            self.runner.trial(&cell_spec(plan, &cell.strategy, cell.case), timed)?;
        for (name, histogram) in latency {
            cell.latency_ns.entry(name).or_default().add(&histogram);
        }
        let (Ok(place) | Err(place)) = cell.place_of(repetition);
        let start = (!plan.searches()).then(|| plan.start_of(repetition));
        let sample = (sample != plan.sample).then_some(sample);
        cell.trials.insert(place, Trial { repetition, start, sample, ..trial });
        Ok(())
    }

    /// A report keeps no tracks, so a trace of a resumed sweep needs the cells that were finished watched again.
    fn trace_the_rest(&mut self, report: &mut Report) -> Result<(), SweepEnd> {
        for cell in report.cells.iter_mut().filter(|cell| cell.status == Status::Ok) {
            if let Some((games, sample)) = next_size(self.plan, cell).filter(|_| self.watch.is_to_trace(cell))
            {
                let timed = trial_plan(self.plan, 0, games, sample);
                let watched = self.watch.cell(self.plan, self.runner, cell, timed);
                watched.or_else(|failure| self.record_failure(cell, failure))?;
            }
        }
        Ok(())
    }

    /// Marks the cell as failed if its queue is to blame. Returns an error if the sweep cannot go on.
    pub(super) fn record_failure(&self, cell: &mut Cell, failure: JobError) -> Result<(), SweepEnd> {
        match failure {
            JobError::Queue { failure, reason, story, abandoned } => {
                let (title, lines) = story.map(|story| (story.title, story.lines)).unzip();
                cell.fail(failure.into(), reason);
                (cell.fault_title, cell.story) = (title, lines.unwrap_or_default());
                if abandoned && !self.runner.workers.run_in_children() {
                    Err(SweepEnd::Abandoned)
                } else {
                    Ok(())
                }
            }
            JobError::Interrupted => Err(SweepEnd::Interrupted),
            JobError::Refused(cause) => Err(SweepEnd::Refused(cause)),
        }
    }
}

/// The games and the sampling of a cell's next trial, or `None` before its first.
pub fn next_size(plan: &Plan, cell: &Cell) -> Option<(u64, u64)> {
    let longest = cell.trials.iter().max_by_key(|trial| trial.games)?;
    Some(match corrected_size(&cell.case, &cell.trials, usable_cores()).filter(|_| plan.games.is_none()) {
        Some(size) => (size.games, size.sample(plan.sample)),
        None => (longest.games, longest.sample.unwrap_or(plan.sample)),
    })
}

pub fn warm_up_cell(plan: &Plan, runner: &mut CellRunner, spec: &CellSpec) -> Result<TrialSize, JobError> {
    let sequence = plan.seed.child(WARM_UP_STREAM);
    let warm_up = |games| TrialPlan { sequence, games, sample: plan.sample, timeout: LONGEST_WARM_UP };
    find_size(&spec.case, plan.games, |games| Ok(runner.trial(spec, &warm_up(games))?.trial))
}

pub fn trial_plan(plan: &Plan, repetition: u32, games: u64, sample: u64) -> TrialPlan {
    TrialPlan {
        sequence: plan.seed.child(repetition.into()),
        games,
        sample,
        timeout: Duration::from_nanos(plan.timeout_ns),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::case;

    #[test]
    fn a_repetition_visits_each_cell_once_with_a_case_kept_together() {
        let cells: Vec<_> = (0..12).map(|cell| Cell::new(case(2 + cell / 3), String::new())).collect();
        let orders: Vec<_> = (0..20).map(|repetition| visiting_order(Seed(1), repetition, &cells)).collect();
        for order in &orders {
            assert_eq!(order.iter().copied().collect::<HashSet<_>>(), (0..12).collect());
            assert!(order.chunks(3).all(|case| case.iter().all(|cell| cell / 3 == case[0] / 3)), "{order:?}");
        }
        let firsts = |part: fn(usize) -> usize| {
            orders.iter().map(|order| part(order[0])).collect::<HashSet<_>>().len()
        };
        assert_eq!(
            (firsts(|cell| cell / 3), firsts(|cell| cell % 3)),
            (4, 3),
            "every case and strategy gets to go first"
        );
    }
}
