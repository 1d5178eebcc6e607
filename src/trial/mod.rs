//! One timed trial: its threads are started, watched and checked, and what they measured is added up.

mod busy;
mod jobs;
mod placement;
mod play;
mod state;
mod supervise;
#[cfg(feature = "tokio")]
mod tasks;

pub use crate::measure::Trial;
pub use jobs::{ObstacleJob, TrialJob, fit};
use serde::{Deserialize, Serialize};
pub use supervise::{Measurements, TrialPlan};

use crate::{strategy::name::queue_of, workload::Case};

/// One strategy in one case.
#[derive(Clone, Serialize, Deserialize)]
pub struct CellSpec {
    pub strategy: String,
    pub case: Case,
    pub may_reorder: bool,
}

impl CellSpec {
    pub fn queue(&self) -> &str {
        queue_of(&self.strategy)
    }
}
