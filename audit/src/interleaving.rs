//! A schedule of a stepped scenario, and what a story needs to know of one that was played.

use serde::{Deserialize, Serialize};

/// A place in a turn: just before the thread executes an instruction for the `nth` time in it, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The instruction's address in the executable's file, which is the same in every process.
    pub address: u64,
    pub nth: u32,
}

/// A departure from the default schedule. Turns are counted from 0, over all threads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Decision {
    Give {
        turn: usize,
        thread: usize,
    },
    /// The turn ends at this point. The next is given to another thread.
    Stop {
        turn: usize,
        at: Point,
    },
}

impl Decision {
    pub fn turn(&self) -> usize {
        let (Decision::Give { turn, .. } | Decision::Stop { turn, .. }) = *self;
        turn
    }
}

/// A schedule that showed a fault, with what happened in it.
#[derive(Clone, Debug)]
pub struct Interleaving {
    pub decisions: Vec<Decision>,
    /// Each with its client.
    pub moments: Vec<(usize, Moment)>,
}

/// One line of a stepped story. Places are source lines or functions.
#[derive(Clone, Debug, PartialEq)]
pub enum Moment {
    /// The client begins the call that is this step of its script, and this event in its log.
    Begins {
        step: usize,
        event: usize,
    },
    IsStoppedAt(String),
    SleepsAt(String),
    SpinsAt(String),
    /// It goes on with a call that it had begun.
    GoesOn,
    Crashes,
}
