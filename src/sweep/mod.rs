//! Runs a plan: it finds which strategies can play which cases, sizes the trials, and plays them in order.

mod check;
mod describe;
pub mod duel;
pub mod duel_cells;
pub mod forecast;
mod length;
mod memory;
mod probes;
mod reach;
mod request;
mod resume;
mod runner;
mod schedule;
mod settling;
mod strategies;
mod unplayable;
mod warm_up;
mod watch;

pub use check::{JOBS, open_for_one_game};
pub use describe::describe;
pub use request::PlanRequest;
pub use resume::{Resume, resume};
pub use runner::CellRunner;
pub use schedule::{Progress, SweepEnd, run};
pub use strategies::StrategyRequest;
pub use unplayable::find_unplayable;
pub use warm_up::{DEFAULT_SAMPLE, TrialSize};
pub use watch::Trace;

use croupier_core::{strategy::name::queue_of, trial::CellSpec, worker::Failure, workload::Case};

use crate::report::{Plan, Status};

impl From<Failure> for Status {
    fn from(failure: Failure) -> Status {
        match failure {
            Failure::TimedOut => Status::TimedOut,
            Failure::Stalled => Status::Stalled,
            Failure::Fault => Status::FailedAudit,
        }
    }
}

fn cell_spec(plan: &Plan, strategy: &str, case: Case) -> CellSpec {
    let may_reorder = plan.allow_reorder.iter().any(|queue| queue == queue_of(strategy));
    CellSpec { strategy: strategy.into(), case, may_reorder }
}
