//! The order of trials. Each repetition visits every cell once, with a case's strategies next to
//! each other, so that a slow spell of the machine falls on all of them alike.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use super::trial::{FILL, Games, Order, Outcome};
use crate::{
    catalog::Catalog,
    game::Dice,
    report::{Cell, Report, Status},
    spec::{Plan, Seed},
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
    pub total: u64,
    /// The index of the cell that has just run.
    pub cell: usize,
}

/// Runs the trials that `report` lacks, and calls `observe` between them.
pub fn run(
    report: &mut Report,
    catalog: &Catalog,
    interrupt: &AtomicBool,
    observe: &mut dyn FnMut(&mut Report, Progress),
) -> Ending {
    let plan = report.plan.clone();
    let cells_of = |case| plan.strategies.iter().map(move |name| Cell::new(case, name.clone()));
    report.cells = plan.cases().into_iter().flat_map(cells_of).collect();
    let ending =
        Runner { plan: &plan, catalog, interrupt }.repeat(report, observe).err().unwrap_or(Ending::Finished);
    report.complete = report
        .cells
        .iter()
        .all(|cell| cell.status != Status::Ok || cell.trials.len() == plan.trials as usize);
    report.cells.retain(Cell::has_started);
    report.summarise();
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
}

impl Runner<'_> {
    fn repeat(
        &self,
        report: &mut Report,
        observe: &mut dyn FnMut(&mut Report, Progress),
    ) -> Result<(), Ending> {
        let cells = report.cells.len();
        let total = cells as u64 * u64::from(self.plan.trials);
        let mut done = 0;
        for repetition in 0..self.plan.trials {
            for index in visiting_order(self.plan.seed, repetition, cells, self.plan.strategies.len()) {
                let cell = &mut report.cells[index];
                done += 1;
                if cell.status == Status::Ok {
                    self.visit(cell, repetition)?;
                    observe(report, Progress { done, total, cell: index });
                }
            }
        }
        Ok(())
    }

    fn visit(&self, cell: &mut Cell, repetition: u32) -> Result<(), Ending> {
        let mut order = Order {
            case: cell.case,
            strategy: self.catalog.find(&cell.strategy).map_err(Ending::Refused)?.clone(),
            sequence: self.plan.seed.child(WARM_UP_STREAM),
            games: Games::Fill,
            sample: self.plan.sample,
            timeout: LONGEST_WARM_UP,
        };
        let games = match cell.trials.first() {
            Some(earlier) => earlier.games,
            None => match self.play(&order) {
                Outcome::Played(warm_up) => warm_up.trial.games,
                Outcome::Failed { status: Status::TimedOut, abandoned: false, .. } => 1,
                Outcome::Failed { status: Status::TimedOut, .. } => {
                    cell.fail(Status::Stalled, "a thread could not be stopped after the warm-up".into());
                    return Err(Ending::Abandoned);
                }
                other => return record(cell, other, repetition),
            },
        };
        order.sequence = self.plan.seed.child(repetition.into());
        order.games = Games::Count(self.plan.games.unwrap_or(games));
        order.timeout = Duration::from_nanos(self.plan.timeout_ns);
        record(cell, self.play(&order), repetition)
    }

    fn play(&self, order: &Order) -> Outcome {
        // Relaxed: the flag carries no data.
        if self.interrupt.load(Relaxed) { Outcome::Interrupted } else { order.run(self.interrupt) }
    }
}

fn record(cell: &mut Cell, outcome: Outcome, repetition: u32) -> Result<(), Ending> {
    match outcome {
        Outcome::Played(mut played) => {
            for (&name, distribution) in &played.latency {
                cell.latency_ns.entry(name.into()).or_default().distribution.add(distribution);
            }
            played.trial.repetition = repetition;
            cell.trials.push(played.trial);
            Ok(())
        }
        Outcome::Failed { status, reason, abandoned } => {
            cell.fail(status, reason);
            if abandoned { Err(Ending::Abandoned) } else { Ok(()) }
        }
        Outcome::Interrupted => Err(Ending::Interrupted),
        Outcome::Refused(cause) => Err(Ending::Refused(cause)),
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
