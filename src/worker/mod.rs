//! Runs typed jobs one at a time, in child processes that can be killed or else in this process.
//! It knows no job: each feature defines its own.

#[cfg_attr(not(unix), path = "no_process.rs")]
mod child;
mod error;
mod job;
mod lone;
mod pool;
#[cfg_attr(not(unix), allow(dead_code))]
mod protocol;
#[cfg(unix)]
mod relay;
#[cfg(unix)]
mod serve;

#[cfg(not(unix))]
pub use child::{limit_workers_output, serve, worker_socket};
pub use error::{JobError, NoReply, Status};
pub use job::{Context, Handler, Job, TIME_LIMIT};
pub use lone::LoneWorker;
pub use pool::Workers;
#[cfg(unix)]
pub use relay::limit_workers_output;
#[cfg(unix)]
pub use serve::{serve, worker_socket};
