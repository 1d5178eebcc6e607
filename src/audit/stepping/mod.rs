//! Stepping plays a compiled queue one thread at a time, and stops a thread at chosen instructions. It tests whether
//! the queue is lock-free, and plays every schedule of small scenarios. `README.md` here explains how.

mod explore;
mod machine;
pub mod marks;
mod moments;
mod parallel;
pub mod progress;
mod puppets;
mod replay;
mod schedule;
mod scheduler;
mod session;
mod stage;
mod stopping;

pub use explore::{Coverage, Explorer, Task};
pub use puppets::PuppetsJob;
pub use schedule::{Interleaving, Moment, Replay};
pub use stage::{StageJob, StageReportJob};

/// A `Setback` says why stepping could not go on. It is never a fault of the queue.
#[derive(Clone, Debug)]
pub enum Setback {
    /// This queue cannot be stepped here, for a reason that completes "because".
    Unsupported(String),
    /// This one worker was lost or stuck, or its time ran out. Another scenario may do better.
    GaveUp,
    Interrupted,
}
