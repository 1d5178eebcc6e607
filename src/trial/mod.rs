//! One timed trial: its threads are started, watched and checked, and what they measured is added up.

mod placement;
mod record;
mod stage;
pub mod supervise;
#[cfg(feature = "tokio")]
mod tasks;

pub use record::Trial;
use serde::{Deserialize, Serialize};
pub use supervise::{Measured, TrialPlan};

use crate::workload::Case;

/// One strategy in one case.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub strategy: String,
    pub case: Case,
    pub may_reorder: bool,
}
