//! An audit can find faults, which fail it, and notes, which do not. This module lists both.

use std::{collections::BTreeSet, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{event::CallEvent, interleaving::Interleaving};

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
        LateDrops => "some items are dropped only after their channel has gone",
        HogsTheRuntime => "a task that always finds it ready never yields",
        BlocksInPoll => "a poll can sleep or spin, which holds up the runtime's other tasks",
        WakesUnderLock => "a waker's wake or clone deadlocks if it calls the channel",
        OrderBySender => "order is kept only for each sender",
    }
}

impl Note {
    /// What a pass says of a queue that was seen to do the opposite, and never showed it.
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
            Note::LateDrops => "every item had been dropped once its channel had gone",
            Note::HogsTheRuntime => "a task that always found it ready still yielded",
            Note::BlocksInPoll => "no poll slept or spun for long",
            Note::WakesUnderLock => "a waker's wake and clone could call the channel",
            Note::OrderBySender => "it kept one order over all senders",
        }
    }
}

/// What a queue has been seen to do, for and against each note.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Notes {
    pub shown: BTreeSet<Note>,
    /// The queue was in a position to show each of these, and did the opposite.
    opposed: BTreeSet<Note>,
}

impl Notes {
    pub fn insert(&mut self, note: Note) {
        self.shown.insert(note);
    }

    pub fn contains(&self, note: Note) -> bool {
        self.shown.contains(&note)
    }

    pub fn saw_the_opposite_of(&mut self, note: Note) {
        self.opposed.insert(note);
    }

    pub fn extend(&mut self, other: &Notes) {
        self.shown.extend(&other.shown);
        self.opposed.extend(&other.opposed);
    }

    /// The notes whose opposite is all that was seen.
    pub fn absent(&self) -> impl Iterator<Item = Note> {
        // A false "full" may be room that came late, and extra room would hide it.
        let is_room_unclear = self.contains(Note::FalselyFull) || self.contains(Note::MoreRoom);
        let absent = self.opposed.difference(&self.shown).copied();
        absent.filter(move |&note| !(note == Note::LateRoom && is_room_unclear))
    }
}

/// Any kind of finding.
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

/// One broken promise, with the calls that show it.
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
    /// The evidence is that something did not happen for a while, so it is only as good as that wait was long.
    pub rests_on_a_wait: bool,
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
            rests_on_a_wait: false,
            is_only_across_senders: false,
            interleaving: None,
        }
    }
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
