//! Starts a trial's threads together, watches them, and makes sure that they end whatever goes wrong.

mod gate;
mod supervisor;
mod table;
mod untimed;
mod watchdog;

pub use gate::Gate;
pub use supervisor::{STALL, StopReason, Supervised, Supervisor};
pub use table::{STACK_BYTES, catch_panic, refused, run_table};
pub use untimed::run_untimed;
pub use watchdog::Watchdog;

use crate::strategy::Closed;

/// A `ThreadError` says why a thread left its table early.
#[derive(Clone, Debug, PartialEq)]
pub enum ThreadError {
    /// The table closed: the games are over, or another thread stopped them.
    Closed,
    /// The queue broke the rules, or panicked.
    Fault(String),
    /// The system refused a thread or a CPU, or the harness itself failed.
    Refused(String),
    /// The game's output could not be written.
    Output(std::io::ErrorKind, String),
}

impl From<Closed> for ThreadError {
    fn from(_: Closed) -> ThreadError {
        ThreadError::Closed
    }
}

impl From<std::io::Error> for ThreadError {
    fn from(error: std::io::Error) -> ThreadError {
        ThreadError::Output(error.kind(), error.to_string())
    }
}
