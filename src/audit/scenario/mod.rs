//! A scenario says how a queue is opened and who calls what on it. Any short scenario is a fair one,
//! since a party that could rightly wait for ever is released when the other side leaves. So the shrinker
//! may cut out any part of one.

pub mod generate;
pub mod long;
mod support;

use std::time::Duration;

use serde::{Deserialize, Serialize};
pub use support::Support;

use crate::{
    spec::Seed,
    strategy::{Layout, channel::Shape},
};

/// A scenario is a queue's shape and the calls that each party makes on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    /// The senders come first. A side may have more ends than parties; those are dropped at the start.
    pub parties: Vec<Party>,
    pub senders: usize,
    pub receivers: usize,
    pub capacity: Option<usize>,
    pub schedule: Schedule,
    /// Drives the delays, the interleaving, and which thread plays which party.
    pub seed: Seed,
    pub long: Option<LongRun>,
}

/// This is what only a long scenario has. Its parties hold both ends, and their steps come in bursts of
/// two: some sends, and then as many receives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LongRun {
    /// The items that all the bursts send together.
    pub items: usize,
    /// No burst begins after this long.
    pub time: Duration,
    /// The steps that the first party takes once all the others have left.
    pub finale: Vec<Step>,
}

/// A schedule says how the parties are given threads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// The parties take turns on one thread, and futures are polled by hand.
    OneThread,
    /// Each party has a thread.
    Threads,
    /// Each has a thread, and more threads wake every few microseconds to stop a party in mid-call.
    Preempted,
}

/// A party is one user of the queue. It takes its steps and then drops its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Party {
    pub role: Role,
    pub steps: Vec<Step>,
    /// How often it goes through its steps.
    pub laps: u16,
    /// It keeps its end until the other side has done all that it can, since dropping an end wakes
    /// that side and would hide a lost wake-up.
    pub lingers: bool,
}

/// A role says which ends a party holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Sender,
    Receiver,
    /// If one party holds both ends then all do, and they make only calls that never wait.
    Both,
}

/// A queue has these two sides.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Sending,
    Receiving,
}

/// A step is one call, made a number of times.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub call: Call,
    /// The step ends early once the channel is closed, or retrying is in vain.
    pub times: u16,
}

/// A call is one thing that a party does with its end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Call {
    Send(Mode),
    Recv(Mode),
    Len,
    /// Calls `len` over and over, for as long as any sender is at work.
    PollLen,
    /// Sleeps for long enough that the other side blocks, to show what blocking costs.
    Sleep,
    Drop,
}

/// A mode says which of a queue's calls sends or receives, and how it is driven.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Try,
    /// The `try_` call is repeated until it succeeds, or rightly never could.
    Retry,
    Blocking,
    Timed {
        micros: u16,
    },
    /// The future is polled this many times without having been woken, and then only when it is.
    Awaited {
        needless: u16,
    },
    /// The future is polled once, and if pending is dropped after this many pauses.
    Cancelled {
        pauses: u8,
    },
}

impl Scenario {
    pub fn new(shape: Shape, parties: Vec<Party>, schedule: Schedule, seed: Seed) -> Scenario {
        let Shape { senders, receivers, capacity } = shape;
        Scenario { parties, senders, receivers, capacity, schedule, seed, long: None }
    }

    /// Whether every party holds both ends.
    pub fn is_shared(&self) -> bool {
        self.parties[0].role == Role::Both
    }

    pub fn shape(&self) -> Shape {
        Shape::new(self.senders, self.receivers, self.capacity)
    }

    pub fn layout(&self) -> Layout {
        let first_receiver = if self.is_shared() { 0 } else { self.senders };
        Layout {
            senders: 0..self.senders,
            receivers: first_receiver..first_receiver + self.receivers,
            capacity: self.capacity,
        }
    }

    /// The parties that hold an end of this side.
    pub fn parties_on(&self, side: Side) -> impl Iterator<Item = usize> {
        (0..self.parties.len()).filter(move |&party| self.parties[party].role.is_on(side))
    }

    /// A party's number among those of its role.
    fn rank(&self, party: usize) -> usize {
        self.parties[..party].iter().filter(|other| other.role == self.parties[party].role).count()
    }

    /// The thread of the layout whose ends a party takes.
    pub fn thread_of(&self, party: usize) -> usize {
        self.rank(party) + if self.parties[party].role == Role::Receiver { self.senders } else { 0 }
    }

    pub fn name_of(&self, party: usize) -> String {
        let role = match self.parties[party].role {
            Role::Sender => "sender",
            Role::Receiver => "receiver",
            Role::Both => "thread",
        };
        format!("{role} {}", self.rank(party) + 1)
    }
}

impl Party {
    /// A party that takes its steps once and leaves.
    pub fn new(role: Role, steps: Vec<Step>) -> Party {
        Party { role, steps, laps: 1, lingers: false }
    }
}

impl Role {
    pub fn is_on(self, side: Side) -> bool {
        match side {
            Side::Sending => self != Role::Receiver,
            Side::Receiving => self != Role::Sender,
        }
    }
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Sending, Side::Receiving];
}

impl Step {
    /// As `times`, this means "until there is no more".
    pub const UNTIL_THE_END: u16 = u16::MAX;

    pub fn once(call: Call) -> Step {
        Step { call, times: 1 }
    }
}
