//! Runs one timed trial: it starts the threads, watches and checks them, and adds up what they measured.

mod busy;
mod jobs;
mod memory;
mod placement;
mod plan;
mod play;
mod state;
mod supervise;
#[cfg(feature = "tokio")]
mod tasks;

pub use crate::measure::Trial;
pub use jobs::{MemoryJob, ObstacleJob, TrialJob, WatchJob, WatchedTrial, fit};
pub use memory::Memory;
use serde::{Deserialize, Serialize};

use crate::{strategy::name::queue_of, workload::Case};

pub use plan::{Measurements, TrialPlan};

/// Tells a worker which cell to play: one strategy in one case.
#[derive(Clone, Serialize, Deserialize)]
pub struct CellSpec {
    pub strategy: String,
    pub case: Case,
    /// The queue was named in `--allow-reorder`, so it is not held to FIFO order.
    pub may_reorder: bool,
}

impl CellSpec {
    pub fn queue(&self) -> &str {
        queue_of(&self.strategy)
    }
}
