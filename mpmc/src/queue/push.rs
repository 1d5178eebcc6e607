//! How a sender comes by a slot, and fills it.

use std::collections::VecDeque;

use super::{
    cargo::{Cargo, Item, Spot},
    cursor::Patience,
    hazard::Hazard,
    ring::{Mark, Ring, Slot, Stamp, STEP},
    room::{Look, Outlook},
    Queue, Refusal, Storage, CLOSED, FLAGS, LEASED, SEALED,
};
use crate::sync::{
    atomic::Ordering::{Acquire, Relaxed, Release},
    thread, IS_MODELLED,
};

/// A sender that has been skipped this often starts a new ring with its item already in it, which cannot be skipped.
const MOST_SKIPS: u32 = if IS_MODELLED { 1 } else { 3 };
/// A batch takes at most this many slots at once.
const LONGEST_RUN: usize = 256;

/// A free slot that only this call may write.
struct Claim<'a, T> {
    slot: Slot<'a, T>,
    /// The slot's stamp once it was known to be free, which is not a skip of its position.
    before: Stamp,
    /// Its ring, if the slot is this call's by a lease, and not by a move of the tail.
    leased: Option<&'a Ring<T>>,
}

/// What a sender does next.
enum Step<'a, T> {
    Fill(Claim<'a, T>),
    /// Follows the ring, which has been sealed at this position.
    Link(u64),
    Again,
    Refuse,
}

impl<T> Queue<T> {
    /// Pushes `item` if that takes no more than the usual steps. A refusal means nothing.
    #[inline(always)]
    pub fn push_quickly(&self, item: T) -> Result<(), T> {
        // SAFETY: the slot is filled at once.
        unsafe {
            match self.claim_quickly() {
                Some(claim) => self.fill::<Item>(claim, item),
                None => Err(item),
            }
        }
    }

    /// The same for an item that is in memory already, which is then copied only once. Tells whether it was pushed.
    #[inline(always)]
    pub fn push_quickly_from(&self, unsent: &mut Option<T>) -> bool {
        // SAFETY: the slot is filled at once, since there is an item.
        unsafe {
            let Some(claim) = unsent.as_ref().and_then(|_| self.claim_quickly()) else { return false };
            let Some(Err(skipped)) = unsent.take().map(|item| self.fill::<Item>(claim, item)) else {
                return true;
            };
            *unsent = Some(skipped);
            false
        }
    }

    /// Where this thread may send without a look for room: a ring, its next position, and whether that is by a lease.
    ///
    /// # Safety
    ///
    /// As for `Cursor::protected_ring`.
    #[inline(always)]
    pub(super) unsafe fn known_room(&self) -> Option<(&Ring<T>, std::ops::Range<u64>, bool)> {
        let word = self.tail.0.cursor.load();
        // SAFETY: the caller promises the same.
        let ring = unsafe { self.tail.0.cursor.protected_ring() }?;
        let is_leased = word & FLAGS != 0;
        if is_leased && !(word & FLAGS == LEASED && ring.is_leased_to_this_thread()) {
            return None;
        }
        // Relaxed: this thread stored it.
        let tail = if is_leased { ring.room.published.load(Relaxed) } else { word };
        // Acquire: pairs with the Release in `look_for_room`, and so with the reads that freed the slots.
        let limit = ring.room.limit.load(Acquire);
        (tail < limit).then_some((ring, tail..limit, is_leased))
    }

    /// # Safety
    ///
    /// The caller fills the slot before it does anything else.
    #[inline(always)]
    unsafe fn claim_quickly(&self) -> Option<Claim<'_, T>> {
        // SAFETY: only the queue's own code runs until the slot is filled, and it allocates nothing.
        let (ring, room, is_leased) = unsafe { self.known_room() }?;
        self.claim(ring, room.start, is_leased)
    }

    /// Claims a position that has room. Without a lease, the exchange shows that the tail has not moved since it was
    /// loaded. So `ring`, which was loaded later, holds it, and no receiver had skipped it when its stamp was read.
    #[inline(always)]
    fn claim<'a>(&self, ring: &'a Ring<T>, tail: u64, is_leased: bool) -> Option<Claim<'a, T>> {
        let (slot, before) = ring.slot_to_fill(tail);
        let is_ours = if is_leased { !before.is_skipped(tail) } else { self.tail.0.cursor.claim(tail, 1) };
        is_ours.then_some(Claim { slot, before, leased: is_leased.then_some(ring) })
    }

    /// Writes a slot, and hands the item back if the slot has been skipped.
    ///
    /// # Safety
    ///
    /// The claim is as its type says.
    #[inline(always)]
    unsafe fn fill<C: Cargo<T>>(
        &self,
        Claim { slot, before, leased }: Claim<T>,
        item: C::Value,
    ) -> Result<(), C::Value> {
        // SAFETY: the claim allows the write. If the slot was skipped, no receiver will touch its item.
        unsafe {
            C::put(slot, item);
            if slot.publish(before, C::MARK) {
                if let Some(ring) = leased {
                    // Release: pairs with `leased_tail`.
                    ring.room.published.store(slot.position() + STEP, Release);
                }
                return Ok(());
            }
            let item = C::take_back(slot);
            // The end of a lease uses up no position: the next ring starts with it.
            if leased.is_none() {
                self.abandon(slot);
            }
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
        self.push_cargo::<Item>(unsent).map(drop)
    }

    #[inline(always)]
    pub(super) fn push_cargo<C: Cargo<T>>(&self, unsent: &mut Option<C::Value>) -> Result<Spot<T>, Refusal> {
        let cursor = &self.tail.0.cursor;
        if !self.tail.0.retired.is_empty() {
            self.tail.0.retired.tidy(cursor.lane);
        }
        let (mut hazard, mut patience, mut skips) = (Hazard::new(cursor.lane), Patience::default(), 0);
        loop {
            let word = cursor.load();
            if word & CLOSED != 0 {
                return Err(Refusal::Closed);
            }
            // SAFETY: the ring is not used after `push_in_a_new_ring`, which allocates.
            let ring = unsafe { cursor.protect(&mut hazard) };
            let step = match word & FLAGS {
                0 => self.step_when_open::<C>(ring, word, skips < MOST_SKIPS, &mut patience),
                SEALED => self.step_when_sealed(ring, word & !FLAGS, &mut patience),
                _ => self.step_when_leased::<C>(ring, word, &mut patience),
            };
            let put = match step {
                Step::Fill(claim) => {
                    let spot = (ring.into(), claim.slot.position());
                    skips += 1;
                    // SAFETY: it comes from `claim`.
                    unsent.take().map(|item| unsafe { self.fill::<C>(claim, item) }.map(|()| spot))
                }
                Step::Link(tail) => {
                    let slots = ring.slots();
                    unsent.take().map(|item| self.push_in_a_new_ring::<C>(item, tail, slots, &mut hazard))
                }
                Step::Again => continue,
                Step::Refuse => return Err(Refusal::NotNow),
            };
            match put.expect("there is something to push") {
                Ok(spot) => return Ok(spot),
                Err(item) => *unsent = Some(item),
            }
        }
    }

    fn step_when_open<'a, C: Cargo<T>>(
        &self,
        ring: &'a Ring<T>,
        tail: u64,
        may_claim: bool,
        patience: &mut Patience,
    ) -> Step<'a, T> {
        match self.look_for_room(ring, tail, Look::Exact) {
            Outlook::Full => Step::Refuse,
            Outlook::Free if may_claim => {
                match self.claim(ring, tail, C::MAY_LEASE && self.take_a_lease(ring, tail)) {
                    Some(claim) => Step::Fill(claim),
                    None => {
                        patience.after_a_lost_race();
                        Step::Again
                    }
                }
            }
            Outlook::SlotInUse if patience.spin() => Step::Again,
            _ if self.tail.0.bounds.storage == Storage::Fixed => {
                thread::yield_now();
                Step::Again
            }
            _ if self.tail.0.cursor.exchange(tail, tail | SEALED) => Step::Link(tail),
            _ => Step::Again,
        }
    }

    fn step_when_sealed<'a>(&self, ring: &Ring<T>, tail: u64, patience: &mut Patience) -> Step<'a, T> {
        // Relaxed: `finish_link` loads it again.
        if ring.start >= tail || !ring.next.load(Relaxed).is_null() {
            self.finish_link(ring, tail);
            Step::Again
        } else if patience.spin() {
            Step::Again
        } else {
            Step::Link(tail)
        }
    }

    fn step_when_leased<'a, C: Cargo<T>>(
        &self,
        ring: &'a Ring<T>,
        word: u64,
        patience: &mut Patience,
    ) -> Step<'a, T> {
        let Some((tail, stamp)) = self.leased_tail(ring, word) else { return Step::Again };
        let is_live = word & SEALED == 0 && !stamp.is_skipped(tail);
        match self.look_for_room(ring, tail, Look::Exact) {
            Outlook::Full => Step::Refuse,
            // A holder that was not told to stop would always be a slot ahead of the sender who tries to end its lease.
            _ if is_live && !(C::MAY_LEASE && ring.is_leased_to_this_thread()) => {
                self.tail.0.cursor.exchange(word, word | SEALED);
                Step::Again
            }
            Outlook::Free if is_live => self.claim(ring, tail, true).map_or(Step::Again, Step::Fill),
            Outlook::SlotInUse if is_live && patience.spin() => Step::Again,
            _ if self.end_a_lease(ring, word, (tail, stamp)) => Step::Link(tail),
            _ => Step::Again,
        }
    }

    /// Pushes as many as it can from the front of `items`, and says how many.
    pub fn push_many(&self, items: &mut VecDeque<T>) -> usize {
        let offered = items.len();
        let mut unsent = None;
        while unsent.is_none() && !items.is_empty() {
            self.push_a_run(items);
            unsent = items.pop_front();
            if unsent.is_some() {
                // Why it was refused makes no difference.
                let _ = self.push(&mut unsent);
            }
        }
        unsent.into_iter().for_each(|refused| items.push_front(refused));
        offered - items.len()
    }

    /// Pushes as many as the senders know that there is room for, with one claim or under a lease with one exchange.
    fn push_a_run(&self, items: &mut VecDeque<T>) {
        // SAFETY: only the queue's own code runs here. Putting an item back where it was allocates nothing.
        let Some((ring, room, is_leased)) = (unsafe { self.known_room() }) else { return };
        let count = items.len().min(LONGEST_RUN).min(((room.end - room.start) / STEP) as usize);
        let positions = (0..count).map(|earlier| room.start + earlier as u64 * STEP);
        if is_leased {
            let Some(Claim { slot: first, before, .. }) = self.claim(ring, room.start, true) else { return };
            // SAFETY: the lease makes these free slots this thread's. No call looks beyond the first until that is published.
            unsafe {
                for (position, item) in positions.clone().zip(items.drain(..count)) {
                    let (slot, _) = ring.slot_to_fill(position);
                    slot.write(item);
                    if position != room.start {
                        slot.publish_behind_another();
                    }
                }
                if first.publish(before, Mark::Written) {
                    // Release: as in `fill`.
                    ring.room.published.store(room.start + count as u64 * STEP, Release);
                } else {
                    positions.rev().for_each(|position| items.push_front(ring.slot(position).take()));
                }
            }
        } else if self.tail.0.cursor.claim(room.start, count) {
            for (slot, before) in positions.map(|position| ring.slot_to_fill(position)) {
                if before.is_skipped(slot.position()) {
                    // SAFETY: it was claimed and has not been written, and only a receiver at the head skips.
                    unsafe { self.abandon(slot) };
                } else if let Some(item) = items.pop_front() {
                    // SAFETY: as in `claim`, and each position comes once. An item that is skipped takes the next.
                    unsafe { self.fill::<Item>(Claim { slot, before, leased: None }, item) }
                        .unwrap_or_else(|skipped| items.push_front(skipped));
                }
            }
        }
    }
}
