//! Stepping plays a compiled queue one thread at a time, and stops a thread at chosen instructions. It tests whether
//! the queue is lock-free, and plays every schedule of small scenarios. `README.md` here explains how.

mod callers;
mod error;
mod explore;
mod explorer;
mod machine;
mod moments;
mod naps;
mod parallel;
mod progress;
mod replay;
mod schedule;
mod scheduler;
mod session;
mod stage;
mod stopping;
mod verdict;

pub use callers::CallersJob;
pub use error::StepError;
pub use explore::{Coverage, Task};
pub use explorer::Explorer;
pub use progress::Survey;
pub use schedule::Replay;
pub use stage::{StageJob, StageReportJob};
pub use verdict::{Progress, Verdict};
