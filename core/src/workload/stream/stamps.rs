//! The times of one sender's timed items, kept beside the queue since a token has no room for them.

use std::{
    collections::HashMap,
    sync::{
        Mutex,
        atomic::{
            AtomicU64,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
};

use crate::sync::unpoisoned;

/// Over all senders.
const MOST_SLOTS: usize = 1 << 17;
const FEWEST_SLOTS: usize = 64;

/// When a timed item was sent, and when it was due.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub sent_ns: u64,
    pub due_ns: u64,
}

/// The times are Relaxed: the lane orders them before their item.
#[derive(Default)]
struct Slot {
    /// One more than its item's index, or 0 while it is free.
    owner: AtomicU64,
    sent_ns: AtomicU64,
    due_ns: AtomicU64,
}

/// The stamps of one sender's timed items that are still on their way.
pub struct Stamps {
    slots: Box<[Slot]>,
    /// For items whose slot is taken. Leaving them untimed would hide the longest backlogs.
    spilled: Mutex<HashMap<u32, Stamp>>,
}

impl Stamps {
    /// `in_flight` is the most items that can be on their way at once, if there is a bound.
    pub fn new(in_flight: Option<usize>, senders: usize) -> Stamps {
        let slots = in_flight.unwrap_or(usize::MAX).min(MOST_SLOTS / senders).max(FEWEST_SLOTS);
        Stamps {
            slots: (0..slots.next_power_of_two()).map(|_| Slot::default()).collect(),
            spilled: Mutex::default(),
        }
    }

    fn slot(&self, index: u32) -> &Slot {
        &self.slots[index as usize & (self.slots.len() - 1)]
    }

    /// Only the one sender calls this.
    pub fn put(&self, index: u32, stamp: Stamp) {
        let slot = self.slot(index);
        // Acquire: pairs with the Release in `take`, so its reads end before these writes begin.
        if slot.owner.load(Acquire) == 0 {
            slot.sent_ns.store(stamp.sent_ns, Relaxed);
            slot.due_ns.store(stamp.due_ns, Relaxed);
            slot.owner.store(u64::from(index) + 1, Relaxed);
        } else {
            unpoisoned(self.spilled.lock()).insert(index, stamp);
        }
    }

    /// `None` for an item that was never stamped, which the books will show.
    pub fn take(&self, index: u32) -> Option<Stamp> {
        let slot = self.slot(index);
        if slot.owner.load(Relaxed) != u64::from(index) + 1 {
            return unpoisoned(self.spilled.lock()).remove(&index);
        }
        let stamp = Stamp { sent_ns: slot.sent_ns.load(Relaxed), due_ns: slot.due_ns.load(Relaxed) };
        // Release: pairs with the Acquire in `put`.
        slot.owner.store(0, Release);
        Some(stamp)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backlog_longer_than_the_slots_loses_no_stamp() {
        let stamps = Stamps::new(Some(1), 1);
        let stamp = |index: u32| Stamp { sent_ns: index.into(), due_ns: 1 };
        (0..200).for_each(|index| stamps.put(index, stamp(index)));
        assert!((0..200).rev().all(|index| stamps.take(index) == Some(stamp(index))));
        assert_eq!(stamps.take(7), None);
    }
}
