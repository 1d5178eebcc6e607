//! How a sender finds out whether there is room, and whether its ring should be replaced.

use super::{
    hazard::Hazard,
    ring::{Ring, STEP},
    sizing, Bounds, Queue, Storage, FLAGS, LEASED,
};
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// A ring is replaced before any stamp could come twice in it.
const RING_LIFETIME: u64 = 1 << 31;
/// While there may be memory to give back, senders look at the queue at least once in this many positions.
const TIDYING_STRIDE: u64 = 64 * STEP;
/// One look reads the flags of at most this many positions.
const LONGEST_SCAN: u64 = 1_024 * STEP;
/// A large ring is given up after this many looks in a row have found the queue shallow.
const SHALLOW_LOOKS: u32 = 8;

/// What a look for room found at one position.
#[derive(PartialEq)]
pub enum Outlook {
    Free,
    Full,
    /// The capacity has room, but a receiver has yet to finish with the slot.
    SlotInUse,
    /// The capacity has room, but the ring is too small, too large or too old.
    NewRing,
}

/// Whether a look may stop at the `read` flags. Those can lag behind the head, but cost the receivers less.
#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Quick,
    Exact,
}

impl Bounds {
    /// How far the tail may be ahead of the first position that has not been read.
    pub(super) fn reach<T>(&self, ring: &Ring<T>) -> u64 {
        ring.lap() - if self.may_lease(ring) { STEP } else { 0 }
    }
}

impl<T> Queue<T> {
    /// Learns what the receivers have done, and tells the other senders.
    pub(super) fn look_for_room(&self, ring: &Ring<T>, tail: u64, look: Look) -> Outlook {
        let Bounds { span, storage, .. } = self.tail.0.bounds;
        // Acquire, both: pairs with the Release below, and so with the reads that those values stand for.
        if tail < ring.room.limit.load(Acquire) {
            return Outlook::Free;
        }
        let known = ring.room.read_up_to.load(Acquire);
        // All that lies a lap behind the tail had been read before the tail got there.
        let oldest = known.max(tail.saturating_sub(ring.lap()));
        let furthest = tail.min(oldest + LONGEST_SCAN);
        let read_up_to = ring.first_unread(oldest, furthest);
        if read_up_to != known {
            ring.room.read_up_to.store(read_up_to, Release);
        }
        // A position that has been read shows that the head is past it. Until one has, the head may be in an older ring.
        let is_up_to_date = read_up_to > ring.start && (read_up_to < furthest || furthest == tail);
        let flags_suffice = is_up_to_date && (look == Look::Quick || tail < read_up_to + span);
        let head = if flags_suffice { read_up_to } else { self.head.0.cursor.load() };
        if tail >= head + span {
            return Outlook::Full;
        }
        let depth = (tail.saturating_sub(head) / STEP) as usize;
        if tail >= read_up_to + self.tail.0.bounds.reach(ring) {
            return if 2 * depth >= ring.slots() { Outlook::NewRing } else { Outlook::SlotInUse };
        }
        let mut limit = (head + span).min(read_up_to + self.tail.0.bounds.reach(ring));
        if storage == Storage::Elastic {
            limit = limit.min(self.replace_at(ring, tail, depth));
        }
        ring.room.limit.store(limit, Release);
        if tail < limit {
            Outlook::Free
        } else {
            Outlook::NewRing
        }
    }

    /// The position at which the senders should next ask whether to replace `ring`. If it is `tail`, they should now.
    fn replace_at(&self, ring: &Ring<T>, tail: u64, depth: usize) -> u64 {
        let old_age = ring.start + RING_LIFETIME;
        let next_look = old_age.min(tail + TIDYING_STRIDE);
        if !sizing::is_large::<T>(ring.slots()) {
            return if self.tail.0.retired.is_empty() { old_age } else { next_look };
        }
        // Relaxed, both: it is a hint.
        let before = ring.room.shallow_looks.load(Relaxed);
        let shallow_looks = if sizing::is_shallow::<T>(depth) { before + 1 } else { 0 };
        ring.room.shallow_looks.store(shallow_looks, Relaxed);
        if shallow_looks > SHALLOW_LOOKS {
            tail
        } else {
            next_look
        }
    }

    /// Whether the capacity has room. It looks at the head only when the senders know of none.
    pub fn has_room(&self) -> bool {
        // SAFETY: the ring is not used.
        unsafe { self.known_room() }.is_some() || self.claimed() < self.capacity()
    }

    /// Whether a push is likely to be settled now. It takes as little as it can from the receivers' caches.
    pub fn seems_ready_to_push(&self) -> bool {
        let cursor = &self.tail.0.cursor;
        let word = cursor.load();
        let mut hazard = Hazard::new(cursor.lane);
        // SAFETY: a look for room runs no foreign code, and allocates nothing.
        let ring = unsafe { cursor.protect(&mut hazard) };
        let tail = match word & FLAGS {
            0 => Some(word),
            LEASED => self.leased_tail(ring, word).map(|(tail, _)| tail),
            _ => None,
        };
        tail.map(|tail| self.look_for_room(ring, tail, Look::Quick)) != Some(Outlook::Full)
    }
}
