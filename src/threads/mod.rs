//! Starting threads together, watching them, and bringing them all home whatever goes wrong.

mod gate;
mod supervisor;
mod table;

pub use gate::Gate;
pub use supervisor::{Alarm, STALL, Watch, Watched};
pub use table::{STACK_BYTES, refused, run_table, unwound};

use crate::strategy::Closed;

/// Why a thread left its table.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The table closed: the games are over, or another thread stopped them.
    Closed,
    /// The queue broke the rules, or panicked.
    Fault(String),
    /// The system refused a thread or a CPU, or the harness itself failed.
    Refused(String),
    /// The game's output could not be written.
    Output(std::io::ErrorKind, String),
}

impl From<Closed> for Stop {
    fn from(_: Closed) -> Stop {
        Stop::Closed
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Stop {
        Stop::Output(error.kind(), error.to_string())
    }
}
