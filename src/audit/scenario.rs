//! One short life of a channel: who calls what. Any scenario is a fair one, since a party that could
//! rightly wait for ever is released by the other side's leaving. So parts can be cut out at will.

use serde::{Deserialize, Serialize};

use crate::{spec::Seed, strategy::Layout};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    /// The senders first. A side may have more ends than parties, and those are dropped at the start.
    pub parties: Vec<Party>,
    pub senders: usize,
    pub receivers: usize,
    pub capacity: Option<usize>,
    pub schedule: Schedule,
    /// Drives the delays, the interleaving and who plays whom.
    pub seed: Seed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// The parties take turns on one thread, and futures are polled by hand.
    OneThread,
    Threads,
    /// Beside threads that wake every few microseconds, and so stop a party in mid-call.
    Preempted,
}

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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Sender,
    Receiver,
    /// Every party holds both ends, and makes only calls that never wait.
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub call: Call,
    /// It stops early once the channel is closed, or retrying is in vain.
    pub times: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Call {
    Send(How),
    Recv(How),
    Len,
    /// `len` over and over, for as long as any sender is at work.
    Watch,
    /// Long enough for the other side to be blocked, and to show what that costs.
    Nap,
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum How {
    Try,
    /// `try_` until it succeeds, or rightly never could.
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

impl Role {
    pub fn sends(self) -> bool {
        self != Role::Receiver
    }

    pub fn receives(self) -> bool {
        self != Role::Sender
    }
}

impl Scenario {
    pub fn is_shared(&self) -> bool {
        self.parties[0].role == Role::Both
    }

    pub fn layout(&self) -> Layout {
        let first_receiver = if self.is_shared() { 0 } else { self.senders };
        Layout {
            senders: 0..self.senders,
            receivers: first_receiver..first_receiver + self.receivers,
            capacity: self.capacity,
        }
    }

    /// A party's number among those of its role.
    pub fn rank(&self, party: usize) -> usize {
        self.parties[..party].iter().filter(|other| other.role == self.parties[party].role).count()
    }

    /// The thread of the layout whose ends a party takes.
    pub fn thread_of(&self, party: usize) -> usize {
        self.rank(party) + if self.parties[party].role == Role::Receiver { self.senders } else { 0 }
    }

    pub fn name_of(&self, party: usize) -> String {
        let role = ["sender", "receiver", "thread"][self.parties[party].role as usize];
        format!("{role} {}", self.rank(party) + 1)
    }
}
