//! The games, played through [`crate::strategy::Port`] on any strategy.

pub mod cards;
mod dice;
pub mod drill;
mod gate;
pub mod numbers;
pub mod pulse;
mod shift;
pub mod threads;

pub use dice::Dice;
pub use gate::Gate;
pub use shift::{Lineup, Sampler, Shift};

use crate::strategy::{Closed, Port};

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

/// A table's lanes with their type erased, for games whose speed is not measured.
pub trait AnyLanes: Send + Sync {
    fn port(&self, lane: usize, thread: usize) -> Box<dyn Port + '_>;
    fn close(&self);
}
