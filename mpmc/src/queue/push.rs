//! How a sender finds room, claims it and fills it, and how it starts a new ring.

use std::{collections::VecDeque, ptr};

use super::{
    Bounds, CLOSED, FLAGS, Queue, Refusal, SEALED, Storage,
    cursor::Patience,
    hazard::Hazard,
    ring::{Ring, STEP, Slot, Stamp},
    sizing,
};
use crate::sync::{
    IS_MODELLED,
    atomic::Ordering::{AcqRel, Acquire, Relaxed, Release},
    thread,
};

/// A sender that has been skipped this often starts a new ring with its item already in it, which cannot be skipped.
const MOST_SKIPS: u32 = if IS_MODELLED { 1 } else { 3 };
/// A ring is replaced before any stamp could come twice in it.
const RING_LIFETIME: u64 = 1 << 31;
/// While there may be memory to give back, senders look at the queue at least once in this many positions.
const TIDYING_STRIDE: u64 = 64 * STEP;
/// One look reads the flags of at most this many positions, and one claim is of at most this many items.
const LONGEST_SCAN: u64 = 1_024 * STEP;
const LONGEST_RUN: usize = 256;
/// A large ring is given up after this many looks in a row have found the queue shallow.
const SHALLOW_LOOKS: u32 = 8;

/// What a look for room found at one position.
#[derive(PartialEq)]
enum Outlook {
    Free,
    Full,
    /// The capacity has room, but a receiver has yet to finish with the slot.
    SlotInUse,
    /// The capacity has room, but the ring is too small, too large or too old.
    NewRing,
}

/// Whether a look may stop at the `read` flags. Those can lag behind the head, but cost the receivers less.
#[derive(Clone, Copy, PartialEq)]
enum Look {
    Quick,
    Exact,
}

impl<T> Queue<T> {
    /// Pushes `item` if that takes no more than the usual steps. A refusal means nothing.
    #[inline(always)]
    pub fn push_quickly(&self, item: T) -> Result<(), T> {
        // SAFETY: the slot is filled at once.
        unsafe {
            match self.claim_quickly() {
                Some((slot, before)) => self.fill(slot, before, item),
                None => Err(item),
            }
        }
    }

    /// The same for an item that is in memory already, which is then copied only once. Tells whether it was pushed.
    #[inline(always)]
    pub fn push_quickly_from(&self, unsent: &mut Option<T>) -> bool {
        // SAFETY: the slot is filled at once, since there is an item.
        unsafe {
            let Some((slot, before)) = unsent.as_ref().and_then(|_| self.claim_quickly()) else {
                return false;
            };
            let Some(Err(skipped)) = unsent.take().map(|item| self.fill(slot, before, item)) else {
                return true;
            };
            *unsent = Some(skipped);
            false
        }
    }

    /// Claims a slot, and gives what `fill` needs. The tail does not move between its load and the claim, so the ring is
    /// the one that holds it, and no receiver had skipped it when its stamp was read.
    ///
    /// # Safety
    ///
    /// The caller fills the slot before it does anything else.
    #[inline(always)]
    unsafe fn claim_quickly(&self) -> Option<(Slot<'_, T>, Stamp)> {
        let cursor = &self.tail.0.cursor;
        let tail = cursor.load();
        // SAFETY: only the queue's own code runs until the slot is filled, and it allocates nothing.
        let ring = unsafe { cursor.protected_ring() }?;
        // Acquire: pairs with the Release in `look_for_room`, and so with the reads that freed the slot.
        if tail & FLAGS != 0 || tail >= ring.room.limit.load(Acquire) {
            return None;
        }
        let slot = ring.slot_to_fill(tail);
        cursor.claim(tail, 1).then_some(slot)
    }

    /// Writes a claimed slot, and hands the item back if a receiver has skipped it.
    ///
    /// # Safety
    ///
    /// As for `Slot::publish`.
    #[inline(always)]
    unsafe fn fill(&self, slot: Slot<T>, before: Stamp, item: T) -> Result<(), T> {
        // SAFETY: the claim allows the write. If the slot was skipped, no receiver will touch its item.
        unsafe {
            if slot.publish(before, item) {
                return Ok(());
            }
            let item = slot.take();
            self.abandon(slot);
            Err(item)
        }
    }

    /// Gives up a claimed slot. The head is moved past it, so that it never counts as an item once this call is over.
    ///
    /// # Safety
    ///
    /// The caller has claimed it, it holds no item, and the head has reached it.
    #[inline(always)]
    unsafe fn abandon(&self, slot: Slot<T>) {
        self.head.0.cursor.claim(slot.position(), 1);
        // SAFETY: either that claim or a receiver's has moved the head past.
        unsafe { slot.mark_read() };
    }

    /// Pushes the item, unless the queue is truly full, or closed. It is passed by reference, since it may be large.
    #[inline(never)]
    pub fn push(&self, unsent: &mut Option<T>) -> Result<(), Refusal> {
        let cursor = &self.tail.0.cursor;
        if !self.tail.0.retired.is_empty() {
            self.tail.0.retired.tidy(cursor.lane);
        }
        let (mut hazard, mut patience, mut skips) = (Hazard::new(cursor.lane), Patience::default(), 0);
        while unsent.is_some() {
            let word = cursor.load();
            let tail = word & !FLAGS;
            if word & CLOSED != 0 {
                return Err(Refusal::Closed);
            }
            // SAFETY: the ring is not used after the calls below that allocate.
            let ring = unsafe { cursor.protect(&mut hazard) };
            let slots = ring.slots();
            if word & SEALED != 0 {
                // Relaxed: `finish_link` loads it again.
                if ring.start >= tail || !ring.next.load(Relaxed).is_null() {
                    self.finish_link(ring, tail);
                    continue;
                } else if patience.spin() {
                    continue;
                }
            } else {
                match self.look_for_room(ring, tail, Look::Exact) {
                    Outlook::Full => return Err(Refusal::NotNow),
                    Outlook::Free if skips < MOST_SKIPS => {
                        let (slot, before) = ring.slot_to_fill(tail);
                        if !cursor.claim(tail, 1) {
                            patience.after_a_lost_race();
                            continue;
                        }
                        // SAFETY: as in `claim_quickly`.
                        *unsent =
                            unsent.take().and_then(|item| unsafe { self.fill(slot, before, item) }.err());
                        skips += 1;
                        continue;
                    }
                    Outlook::SlotInUse if patience.spin() => continue,
                    _ if self.tail.0.bounds.storage == Storage::Fixed => {
                        thread::yield_now();
                        continue;
                    }
                    _ if !cursor.exchange(tail, tail | SEALED) => continue,
                    _ => {}
                }
            }
            *unsent =
                unsent.take().and_then(|item| self.push_in_a_new_ring(item, tail, slots, &mut hazard).err());
        }
        Ok(())
    }

    /// Follows the ring of `slots` that was sealed at `tail` with one that holds `item`. The sealer saw room for that
    /// position. Hands the item back if another sender's ring came first, or if the queue has been closed.
    #[cold]
    fn push_in_a_new_ring(&self, item: T, tail: u64, slots: usize, hazard: &mut Hazard) -> Result<(), T> {
        let cursor = &self.tail.0.cursor;
        let depth = tail.saturating_sub(self.head.0.cursor.load()) / STEP;
        let slots = sizing::next::<T>(slots, depth as usize, self.tail.0.bounds.capacity);
        let fresh = Ring::allocate(tail, slots).expect("a channel's items do not fit in memory").as_ptr();
        // SAFETY: nobody else has the fresh ring, so its first position is ours and is not skipped.
        unsafe {
            let (slot, before) = (*fresh).slot_to_fill(tail);
            slot.publish(before, item);
        }
        // SAFETY: the ring is not used after the fresh one is freed.
        let sealed = unsafe { cursor.protect(hazard) };
        // A ring that starts here or later shows that the sealed one has its successor.
        let is_linked = sealed.start < tail && {
            // Relaxed: every sender stores the same, and the tail's next move publishes it.
            sealed.end.store(tail, Relaxed);
            // AcqRel: pairs with `move_on`, and so publishes the fresh ring and its item.
            sealed.next.compare_exchange(ptr::null_mut(), fresh, AcqRel, Acquire).is_ok()
        };
        self.finish_link(sealed, tail);
        if is_linked && cursor.load() & !FLAGS > tail {
            return Ok(());
        }
        // SAFETY: either nobody else has seen the fresh ring, or the queue closed with its tail before it. Then the head
        // never enters it, and it is freed with the queue.
        unsafe {
            let item = (*fresh).slot(tail).take();
            if !is_linked {
                Ring::free(fresh);
            }
            Err(item)
        }
    }

    /// Moves the tail past the first item of the ring that starts at `tail`, unless it has moved or is closed. `ring` is
    /// that ring, a later one, or the one before it once the two are linked.
    fn finish_link(&self, ring: &Ring<T>, tail: u64) {
        let cursor = &self.tail.0.cursor;
        if ring.start < tail {
            cursor.move_on(ring);
        }
        cursor.exchange(tail | SEALED, tail + STEP);
    }

    /// Learns what the receivers have done, and tells the other senders.
    fn look_for_room(&self, ring: &Ring<T>, tail: u64, look: Look) -> Outlook {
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
        if tail >= read_up_to + ring.lap() {
            return if 2 * depth >= ring.slots() { Outlook::NewRing } else { Outlook::SlotInUse };
        }
        let mut limit = (head + span).min(read_up_to + ring.lap());
        if storage == Storage::Elastic {
            limit = limit.min(self.replace_at(ring, tail, depth));
        }
        ring.room.limit.store(limit, Release);
        if tail < limit { Outlook::Free } else { Outlook::NewRing }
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
        if shallow_looks > SHALLOW_LOOKS { tail } else { next_look }
    }

    /// Whether a push is likely to be settled now. It takes as little as it can from the receivers' caches.
    pub fn seems_ready_to_push(&self) -> bool {
        let cursor = &self.tail.0.cursor;
        let word = cursor.load();
        let mut hazard = Hazard::new(cursor.lane);
        // SAFETY: a look for room runs no foreign code, and allocates nothing.
        word & FLAGS != 0
            || self.look_for_room(unsafe { cursor.protect(&mut hazard) }, word, Look::Quick) != Outlook::Full
    }

    /// Pushes as many as it can from the front of `items`, and says how many.
    pub fn push_many(&self, items: &mut VecDeque<T>) -> usize {
        let offered = items.len();
        let mut unsent = None;
        while unsent.is_none() && !items.is_empty() {
            self.push_a_run(items);
            unsent = items.pop_front();
            // Why it was refused makes no difference.
            let _ = self.push(&mut unsent);
        }
        unsent.into_iter().for_each(|refused| items.push_front(refused));
        offered - items.len()
    }

    /// Pushes, with one claim, as many as the senders know that there is room for.
    fn push_a_run(&self, items: &mut VecDeque<T>) {
        let cursor = &self.tail.0.cursor;
        let tail = cursor.load();
        // SAFETY: only the queue's own code runs here. Putting an item back where it was allocates nothing.
        let Some(ring) = (unsafe { cursor.protected_ring() }) else { return };
        // Acquire: as in `claim_quickly`.
        let count = items
            .len()
            .min(LONGEST_RUN)
            .min((ring.room.limit.load(Acquire).saturating_sub(tail) / STEP) as usize);
        if tail & FLAGS != 0 || count == 0 || !cursor.claim(tail, count) {
            return;
        }
        for position in (tail..).step_by(STEP as usize).take(count) {
            let (slot, before) = ring.slot_to_fill(position);
            if before.is_skipped(position) {
                // SAFETY: it was claimed and has not been written, and only a receiver at the head skips.
                unsafe { self.abandon(slot) };
            } else if let Some(item) = items.pop_front() {
                // SAFETY: as in `claim_quickly`, and each position comes once. An item that is skipped takes the next.
                unsafe { self.fill(slot, before, item) }.unwrap_or_else(|skipped| items.push_front(skipped));
            }
        }
    }
}
