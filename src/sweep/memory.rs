//! Has the memory of a stream's cells measured, once their timed trials are over.

use croupier_core::{
    trial::{MemoryJob, TrialJob},
    workload::Game,
};

use super::{
    cell_spec, forecast,
    schedule::{Progress, Schedule, SweepEnd, next_size, trial_plan},
};
use crate::report::{Cell, Label, Report, Status};

impl Schedule<'_, '_> {
    /// Gives each of a stream's cells its `memory`, or the reason that it has none. A search needs only its answers'.
    pub(super) fn measure_memory(&mut self, report: &mut Report) -> Result<(), SweepEnd> {
        let plan = self.plan;
        let answers: Vec<_> = report
            .searches()
            .iter()
            .filter_map(|search| Some((search.held()?.cell.case, search.strategy.to_owned())))
            .collect();
        let total = report.cells.len() as u64 * u64::from(plan.trials);
        for index in 0..report.cells.len() {
            let cell = &mut report.cells[index];
            let is_wanted = plan.game == Game::STREAM
                && cell.memory.is_none()
                && cell.status == Status::Ok
                && (!plan.searches() || answers.contains(&(cell.case, cell.strategy.clone())));
            let Some((games, sample)) = next_size(plan, cell).filter(|_| is_wanted) else { continue };
            let games = plan.games.unwrap_or(games.max(games_to_fill(cell)));
            let job = MemoryJob(TrialJob(
                cell_spec(plan, &cell.strategy, cell.case),
                trial_plan(plan, 0, games, sample),
            ));
            let measured = match self.runner.workers.run_in_children() {
                true => self.runner.workers.run(&job),
                false => {
                    Ok(Err("the queue ran in this process, where other threads may allocate too".into()))
                }
            };
            match measured {
                Ok(Ok(memory)) => cell.memory = Some(memory),
                Ok(Err(reason)) => {
                    _ = cell.why.get_or_insert_default().missing.insert("memory".into(), reason)
                }
                Err(failure) => self.record_failure(cell, failure)?,
            }
            (self.observe)(report, Progress { done: total, total, cell: index });
        }
        Ok(())
    }
}

/// A load that outruns its receivers ends up filling its channel, though a trial may be over before that.
fn games_to_fill(cell: &Cell) -> u64 {
    const MOST_SECONDS: f64 = 2.5;
    let Some((capacity, speed)) = cell.case.capacity.flatten().zip(cell.speed()) else { return 0 };
    let may_fill = cell.case.rate.is_none() || cell.labels.contains(&Label::Saturated);
    let items = if may_fill { (2.0 * capacity as f64).min(MOST_SECONDS * speed) } else { 0.0 };
    ((items / cell.case.t as f64).ceil() as u64).min(forecast::most_games_in_memory(&cell.case))
}
