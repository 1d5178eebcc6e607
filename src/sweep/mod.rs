//! Runs a plan: it finds which strategies can play which cases, sizes the trials, and plays them in order.

pub mod duel;
pub mod forecast;
mod length;
mod probes;
mod runner;
mod schedule;
mod unplayable;
mod warm_up;
mod watch;

pub use runner::CellRunner;
pub use schedule::{Progress, SweepEnd, run};
pub use unplayable::find_unplayable;
pub use warm_up::{DEFAULT_SAMPLE, TrialSize};
pub use watch::Trace;

use crate::{report::Plan, strategy::name::queue_of, trial::CellSpec, workload::Case};

fn cell_spec(plan: &Plan, strategy: &str, case: Case) -> CellSpec {
    let may_reorder = plan.allow_reorder.iter().any(|queue| queue == queue_of(strategy));
    CellSpec { strategy: strategy.into(), case, may_reorder }
}
