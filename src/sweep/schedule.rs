//! The order of trials. Each repetition visits every cell once, with a case's strategies next to
//! each other, so that a slow spell of the machine falls on all of them alike.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use super::{
    audit,
    trial::{FILL, Failure, Games, Order, Played},
};
use crate::{
    catalog::Catalog,
    game::Dice,
    measure::{LoadMeter, crossing_ns},
    report::{Cell, Report, Status, Trial},
    spec::{Plan, Seed, queue_of},
};

/// A warm-up whose first game outlasts this is cut short: one game a trial is then enough.
pub const LONGEST_WARM_UP: Duration = FILL.saturating_mul(10);
/// Children of the plan's seed that no repetition uses.
const WARM_UP_STREAM: u64 = 1 << 32;
const ORDER_STREAM: u64 = WARM_UP_STREAM + 1;

#[derive(Debug, PartialEq)]
pub enum Ending {
    Finished,
    Interrupted,
    /// A thread could not be stopped, so nothing more was timed.
    Abandoned,
    Refused(String),
}

pub struct Progress {
    pub done: u64,
    /// The index of the cell that has just run.
    pub cell: usize,
}

/// Runs the trials that a laid-out `report` lacks, and calls `observe` between them.
pub fn run(
    report: &mut Report,
    catalog: &Catalog,
    interrupt: &AtomicBool,
    observe: &mut dyn FnMut(&mut Report, Progress),
) -> Ending {
    let plan = report.plan.clone();
    let mut runner = Runner { plan: &plan, catalog, interrupt, observe };
    let ending =
        runner.audit_queues(report).and_then(|()| runner.repeat(report)).err().unwrap_or(Ending::Finished);
    report.wrap_up();
    ending
}

/// The cells of one repetition, by index, in the order that they run.
fn visiting_order(seed: Seed, repetition: u32, cells: usize, strategies: usize) -> Vec<usize> {
    let mut dice = Dice::new(seed.child(ORDER_STREAM).child(repetition.into()));
    let mut order: Vec<_> = (0..cells).collect();
    let mut cases: Vec<_> = order.chunks_mut(strategies).collect();
    cases.iter_mut().for_each(|case| dice.shuffle(case));
    dice.shuffle(&mut cases);
    cases.concat()
}

struct Runner<'a> {
    plan: &'a Plan,
    catalog: &'a Catalog,
    interrupt: &'a AtomicBool,
    observe: &'a mut dyn FnMut(&mut Report, Progress),
}

impl Runner<'_> {
    /// Drills each queue that has trials to come. Drills are not timed, so they go on even after
    /// a thread is abandoned.
    fn audit_queues(&mut self, report: &mut Report) -> Result<(), Ending> {
        let mut ending = Ok(());
        for queue in &self.catalog.queues {
            let awaits = |&index: &usize| {
                let cell: &Cell = &report.cells[index];
                queue_of(&cell.strategy) == queue.name && !cell.is_finished(self.plan)
            };
            let cells: Vec<_> = (0..report.cells.len()).filter(awaits).collect();
            let Some(&first) = cells.first() else { continue };
            let verdict = audit(queue, self.plan.allow_reorder.contains(&queue.name), self.interrupt);
            for index in cells {
                match verdict.clone() {
                    Ok(labels) => report.cells[index].labels = labels,
                    Err(failure) => match record_failure(&mut report.cells[index], failure) {
                        Err(Ending::Abandoned) => ending = Err(Ending::Abandoned),
                        other => other?,
                    },
                }
            }
            (self.observe)(report, Progress { done: 0, cell: first });
        }
        ending
    }

    fn repeat(&mut self, report: &mut Report) -> Result<(), Ending> {
        let mut done = 0;
        for repetition in 0..self.plan.trials {
            for index in
                visiting_order(self.plan.seed, repetition, report.cells.len(), self.plan.strategies.len())
            {
                let cell = &mut report.cells[index];
                done += 1;
                if cell.status == Status::Ok && cell.place_of(repetition).is_err() {
                    self.visit(cell, repetition).or_else(|failure| record_failure(cell, failure))?;
                    (self.observe)(report, Progress { done, cell: index });
                }
            }
        }
        Ok(())
    }

    fn visit(&self, cell: &mut Cell, repetition: u32) -> Result<(), Failure> {
        let mut order = Order {
            case: cell.case,
            strategy: self.catalog.find(&cell.strategy).map_err(Failure::Refused)?.clone(),
            sequence: self.plan.seed.child(WARM_UP_STREAM),
            games: Games::Fill,
            sample: self.plan.sample,
            timeout: LONGEST_WARM_UP,
        };
        let games = match cell.trials.first() {
            Some(earlier) => earlier.games,
            None => self.games_to_fill(&order)?,
        };
        order.sequence = self.plan.seed.child(repetition.into());
        order.games = Games::Count(self.plan.games.unwrap_or(games));
        order.timeout = Duration::from_nanos(self.plan.timeout_ns);
        let crossing_ns = crossing_ns();
        let meter = LoadMeter::start();
        let Played { trial, latency } = self.play(&order)?;
        // What others did while the process was suspended took nothing from it.
        let load = meter.finish().filter(|_| !trial.replayed);
        for (name, histogram) in latency {
            cell.latency_ns.entry(name.into()).or_default().add(&histogram);
        }
        let (Ok(place) | Err(place)) = cell.place_of(repetition);
        cell.trials.insert(place, Trial { repetition, crossing_ns, load, ..trial });
        Ok(())
    }

    /// The faster of two warm-ups, or one slow spell would shorten every trial of the cell.
    fn games_to_fill(&self, order: &Order) -> Result<u64, Failure> {
        let Some(first) = self.warm_up(order)? else { return Ok(1) };
        Ok(self.warm_up(order)?.map_or(first, |second| first.max(second)))
    }

    /// How many games it played, or `None` if it was cut short.
    fn warm_up(&self, order: &Order) -> Result<Option<u64>, Failure> {
        match self.play(order) {
            Err(Failure::Cell { status: Status::TimedOut, abandoned: false, .. }) => Ok(None),
            Err(Failure::Cell { status: Status::TimedOut, abandoned, .. }) => {
                let reason = "a call to the queue never returned in the warm-up".into();
                Err(Failure::Cell { status: Status::Stalled, reason, abandoned })
            }
            played => Ok(Some(played?.trial.games)),
        }
    }

    fn play(&self, order: &Order) -> Result<Played, Failure> {
        // Relaxed: the flag carries no data.
        if self.interrupt.load(Relaxed) { Err(Failure::Interrupted) } else { order.run(self.interrupt) }
    }
}

/// Succeeds if the sweep can go on.
fn record_failure(cell: &mut Cell, failure: Failure) -> Result<(), Ending> {
    match failure {
        Failure::Cell { status, reason, abandoned } => {
            cell.fail(status, reason);
            if abandoned { Err(Ending::Abandoned) } else { Ok(()) }
        }
        Failure::Interrupted => Err(Ending::Interrupted),
        Failure::Refused(cause) => Err(Ending::Refused(cause)),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_repetition_visits_each_cell_once_with_a_case_kept_together() {
        let orders: Vec<_> = (0..20).map(|repetition| visiting_order(Seed(1), repetition, 12, 3)).collect();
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
