//! Runs typed jobs one at a time, in child processes that can be killed or else in this process.
//! It knows no job and no queue: each feature defines its own.

#[cfg_attr(not(unix), path = "no_process.rs")]
mod child;
mod error;
mod job;
mod launch;
mod lone;
mod pool;
#[cfg_attr(not(unix), allow(dead_code))]
mod protocol;
#[cfg(unix)]
mod relay;
#[cfg(unix)]
mod serve;

#[cfg(not(unix))]
pub use child::Parent;
pub use error::{Failure, JobError, NoReply, Story};
pub use job::{Context, Handler, Job, Subject, TIME_LIMIT};
pub use launch::{ARGUMENT, Launch, VARIABLE};
pub use lone::LoneWorker;
pub use pool::Workers;
#[cfg(unix)]
pub use serve::Parent;
