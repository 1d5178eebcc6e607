//! What an audit can find.

use serde::{Deserialize, Serialize};

use super::life::Event;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Lost,
    Doubled,
    Invented,
    Reordered,
    Leaked,
    DroppedTwice,
    NeverWoken,
    NeverReturns,
    ClosedEarly,
    HangsAfterClose,
    SentAfterClose,
    ImpossibleLen,
    TooLittleRoom,
    EarlyTimeout,
    Panic,
    Crash,
    /// Whatever a long run of one shape showed.
    InALongRun,
}

impl Kind {
    pub fn bit(self) -> u32 {
        1 << self as u32
    }

    pub fn title(self) -> &'static str {
        match self {
            Kind::Lost => "an item is lost",
            Kind::Doubled => "an item is received twice",
            Kind::Invented => "an item is invented or corrupted",
            Kind::Reordered => "items are reordered",
            Kind::Leaked => "an item is leaked",
            Kind::DroppedTwice => "an item is dropped twice",
            Kind::NeverWoken => "a waiting call is never woken",
            Kind::NeverReturns => "a call that must not wait never returns",
            Kind::ClosedEarly => "it says closed too early",
            Kind::HangsAfterClose => "a call hangs after the other side has gone",
            Kind::SentAfterClose => "a send succeeds after the receivers have gone",
            Kind::ImpossibleLen => "len is impossible",
            Kind::TooLittleRoom => "it has less room than was asked for",
            Kind::EarlyTimeout => "a timeout ends early",
            Kind::Panic => "it panics",
            Kind::Crash => "it crashes",
            Kind::InALongRun => "it fails in a long run",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub kind: Kind,
    /// What happened and what was expected, in sentences.
    pub happened: String,
    pub expected: String,
    /// Each party's calls in turn, or none if they were lost with the process.
    pub events: Vec<Event>,
    /// The places in `events` of the calls that show it.
    pub culprits: Vec<usize>,
}

impl Fault {
    pub fn new(
        kind: Kind,
        happened: impl Into<String>,
        expected: impl Into<String>,
        culprits: &[usize],
    ) -> Fault {
        Fault {
            kind,
            happened: happened.into(),
            expected: expected.into(),
            events: Vec::new(),
            culprits: culprits.into(),
        }
    }
}

/// Behaviour that a crate may have chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Note {
    FalselyFull,
    FalselyEmpty,
    MoreRoom,
    NeverCloses,
    CancelLosesItem,
    BurnsCpu,
    OrderBySender,
}

impl Note {
    pub const ALL: [Note; 7] = {
        use Note::*;
        [FalselyFull, FalselyEmpty, MoreRoom, NeverCloses, CancelLosesItem, BurnsCpu, OrderBySender]
    };

    pub fn meaning(self) -> &'static str {
        match self {
            Note::FalselyFull => "try_send can say full while there is room",
            Note::FalselyEmpty => "try_recv can say empty while an item is queued",
            Note::MoreRoom => "it has more room than was asked for",
            Note::NeverCloses => "it does not say closed once the other side has gone",
            Note::CancelLosesItem => "a cancelled receive can destroy an item",
            Note::BurnsCpu => "a blocked receive burns CPU",
            Note::OrderBySender => "order is kept only for each sender",
        }
    }
}

/// Which order items must keep.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Total,
    BySender,
    Any,
}
