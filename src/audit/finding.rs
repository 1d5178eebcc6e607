//! An audit can find faults, which fail it, and notes, which do not. This module lists both.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{event::CallEvent, stepping::Interleaving};
use crate::strategy::erased::Abilities;

/// Declares an enum with the list of its variants and a description of each, so that a new kind is one
/// line. In JSON a kind is its variant's name in kebab case.
macro_rules! kinds {
    ($(#[$doc:meta])* $name:ident { $($variant:ident => $description:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub fn description(self) -> &'static str {
                match self {
                    $($name::$variant => $description,)*
                }
            }
        }
    };
}

kinds! {
    /// A kind of fault is one way in which a queue can break its promises.
    FaultKind {
        Lost => "an item is lost",
        Doubled => "an item is received twice",
        Invented => "an item is invented or corrupted",
        Reordered => "items are reordered",
        Leaked => "an item is leaked",
        DroppedTwice => "an item is dropped twice",
        NeverWoken => "a waiting call is never woken",
        NeverReturns => "a call that must not wait never returns",
        ClosedEarly => "it says closed too early",
        HangsAfterClose => "a call hangs after the other side has gone",
        SentAfterClose => "a send succeeds after the receivers have gone",
        ImpossibleLen => "len is impossible",
        TooLittleRoom => "it has less room than was asked for",
        EarlyTimeout => "a timeout ends early",
        Grows => "its memory grows without bound",
        WakeStorm => "its futures wake each other without end",
        NotLockFree => "it is not lock-free",
        Panic => "it panics",
        Crash => "it crashes",
        InALongRun => "it fails in a long run",
    }
}

kinds! {
    /// A note is surprising behaviour that a crate may have chosen.
    Note {
        FalselyFull => "try_send can say full while there is room",
        FalselyEmpty => "try_recv can say empty while an item is queued",
        MoreRoom => "it has more room than was asked for",
        LateRoom => "it gives room back late or in batches, or splits it among the senders",
        NeverCloses => "it does not say closed once the other side has gone",
        CancelLosesItem => "a cancelled receive can destroy an item",
        BurnsCpu => "a call that waits burns CPU",
        KeepsItems => "queued items are not dropped until the senders have gone too",
        OrderBySender => "order is kept only for each sender",
    }
}

impl Note {
    /// Whether only an experiment can show it.
    pub fn needs_an_experiment(self) -> bool {
        matches!(self, Note::BurnsCpu | Note::KeepsItems)
    }

    /// What a pass says of a queue that never showed it.
    pub fn absence(self) -> &'static str {
        match self {
            Note::FalselyFull => "try_send said full only when it was",
            Note::FalselyEmpty => "try_recv said empty only when it was",
            Note::MoreRoom => "it held no more than its capacity",
            Note::LateRoom => "each receive made room at once",
            Note::NeverCloses => "it said closed once the other side had gone",
            Note::CancelLosesItem => "no cancelled receive lost an item",
            Note::BurnsCpu => "a call that waited left the CPU idle",
            Note::KeepsItems => "the last receiver dropped the queued items",
            Note::OrderBySender => "it kept one order over all senders",
        }
    }

    /// Whether a queue with these calls could show it. Only then does a pass mention its absence.
    pub fn applies_to(self, abilities: Abilities) -> bool {
        match self {
            Note::CancelLosesItem => abilities.futures,
            Note::BurnsCpu => abilities.blocking || abilities.timed,
            Note::KeepsItems => abilities.waits(),
            Note::MoreRoom => !abilities.is_queue,
            _ => true,
        }
    }
}

/// A `Kind` is any kind of finding.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub enum Kind {
    Fault(FaultKind),
    Note(Note),
}

impl FromStr for Kind {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Kind, Self::Err> {
        let faults = FaultKind::ALL.iter().copied().map(Kind::Fault);
        let mut kinds = faults.chain(Note::ALL.iter().copied().map(Kind::Note));
        kinds.find(|kind| serde_json::json!(kind) == name).ok_or("no kind of fault or note has this name")
    }
}

/// A fault is one broken promise, with the calls that show it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    /// What happened, in whole sentences.
    pub happened: String,
    /// What a sound queue would have done, in whole sentences.
    pub expected: String,
    /// Every call, client by client. It is empty if the calls were lost with their process.
    pub events: Vec<CallEvent>,
    /// The indices in `events` of the calls that show the fault.
    pub culprits: Vec<usize>,
    /// The evidence is that nothing moved for a while, so it is only as good as that wait was long.
    pub is_hang: bool,
    /// Items were reordered, but never two from one sender, which [`Order::BySender`] would allow.
    pub is_only_across_senders: bool,
    /// The schedule that shows it, if it was found by stepping.
    #[serde(skip)]
    pub interleaving: Option<Box<Interleaving>>,
}

impl Fault {
    pub fn new(kind: FaultKind, happened: &str, expected: &str, culprits: &[usize]) -> Fault {
        Fault {
            kind,
            happened: happened.into(),
            expected: expected.into(),
            events: Vec::new(),
            culprits: culprits.into(),
            is_hang: false,
            is_only_across_senders: false,
            interleaving: None,
        }
    }
}

/// An `Order` says which of its items a queue must keep in the order they were sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Order {
    #[default]
    Total,
    BySender,
    Any,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_manual_names_every_kind() {
        let faults = FaultKind::ALL.iter().map(|kind| json!(kind));
        for kind in faults.chain(Note::ALL.iter().map(|note| json!(note))) {
            let name = format!("`{}`", kind.as_str().unwrap());
            assert!(include_str!("../../docs/audit.md").contains(&name), "{name}");
        }
    }
}
