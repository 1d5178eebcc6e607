//! Starts a trial's threads together, watches them, and makes sure that they end whatever goes wrong.

mod gate;
mod supervisor;
mod table;
mod task;
mod untimed;
mod watchdog;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::adapter::OpenError;

pub use gate::Gate;
pub use supervisor::{STALL, StopReason, Supervised, Supervisor};
pub use table::{STACK_BYTES, catch_panic, refused, run_table};
pub use task::in_a_task;
pub use untimed::run_untimed;
pub use watchdog::Watchdog;

/// The error of a call on a lane that has closed. The thread should then leave.
#[derive(Debug, PartialEq)]
pub struct Closed;

/// A breach of a workload's rules, which its ledger has found.
#[derive(Debug, PartialEq)]
pub struct Violation(pub String);

/// Why a thread left its table early.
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

impl From<Violation> for ThreadError {
    fn from(Violation(cause): Violation) -> ThreadError {
        ThreadError::Fault(cause)
    }
}

impl From<anyhow::Error> for ThreadError {
    fn from(error: anyhow::Error) -> ThreadError {
        ThreadError::Refused(format!("{error:#}"))
    }
}

impl From<OpenError> for ThreadError {
    fn from(error: OpenError) -> ThreadError {
        ThreadError::Refused(match error {
            OpenError::Mistake(cause) => cause,
            OpenError::NoSuchShape => {
                "a channel's `open` refused a shape that it had accepted; let it go by the shape alone".into()
            }
        })
    }
}

/// Whether Ctrl-C has been pressed.
pub fn is_interrupted(interrupt: &AtomicBool) -> bool {
    // Relaxed: the flag carries no data.
    interrupt.load(Relaxed)
}

/// The name of the `#[test]` that this thread runs, which Rust's test runner gives to the thread. `None` on the main thread.
pub fn test_name() -> Option<String> {
    Some(std::thread::current().name().unwrap_or_default().to_owned()).filter(|name| name != "main")
}
