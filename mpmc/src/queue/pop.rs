//! How a receiver claims items, passes a sender that is stopped, and leaves a ring behind.

use super::{
    cursor::Patience,
    hazard::Hazard,
    ring::{Mark, Ring, Slot, STEP},
    Queue, Refusal, Storage, CLOSED, FLAGS, LEASED,
};
use crate::sync::{
    atomic::Ordering::{Acquire, Relaxed, Release},
    thread,
};

/// Takes the item of a position, and frees its slot.
///
/// # Safety
///
/// The caller saw the slot written, and then claimed its position.
#[inline(always)]
unsafe fn read<T>(slot: Slot<T>) -> T {
    // SAFETY: the claim makes the item the caller's, and has moved the head past it.
    unsafe {
        let item = slot.take();
        slot.mark_read();
        item
    }
}

impl<T> Queue<T> {
    /// Pops an item if that takes no more than the usual steps. `None` means nothing.
    #[inline(always)]
    pub fn pop_quickly(&self) -> Option<T> {
        // Acquire: pairs with `claim_items`, and so shows what a load of the head would.
        let head = self.head.0.guess.load(Acquire);
        // SAFETY: only the queue's own code runs here, and it allocates nothing.
        let slot = unsafe { self.head.0.cursor.protected_ring() }?.slot(head);
        // SAFETY: it was seen written, and the claim succeeded.
        (slot.is_written() && self.claim_items(head, 1)).then(|| unsafe { read(slot) })
    }

    #[inline(always)]
    fn claim_items(&self, head: u64, count: usize) -> bool {
        let is_claimed = self.head.0.cursor.claim(head, count);
        if is_claimed {
            // Release: pairs with the load in `pop_quickly`.
            self.head.0.guess.store(head + count as u64 * STEP, Release);
        }
        is_claimed
    }

    /// Pops an item, unless no send that has finished has one waiting. It calls `made_room` for each void slot.
    #[inline(never)]
    pub fn pop(&self, made_room: &dyn Fn()) -> Result<T, Refusal> {
        let (cursor, bounds) = (&self.head.0.cursor, self.head.0.bounds);
        let (mut hazard, mut patience) = (Hazard::new(cursor.lane), Patience::default());
        loop {
            let head = cursor.load();
            // SAFETY: the ring is not used after `retire` or `made_room`.
            let ring = unsafe { cursor.protect(&mut hazard) };
            let slot = ring.slot(head);
            let stamp = slot.stamp();
            if stamp.is_written(head) {
                if self.claim_items(head, 1) {
                    // SAFETY: it was seen written, and the claim succeeded.
                    return Ok(unsafe { read(slot) });
                }
                patience.after_a_lost_race();
                continue;
            }
            let word = self.tail.0.cursor.load();
            let tail = word & !FLAGS;
            if cursor.load() != head {
                continue;
            } else if tail <= head {
                // Under a lease the word lags, and the stamp has said that the queue is empty.
                return Err(if word & (CLOSED | LEASED) == CLOSED {
                    Refusal::Closed
                } else {
                    Refusal::NotNow
                });
            }
            // Relaxed: it was stored before the tail passed it.
            if head == ring.end.load(Relaxed) {
                let left = cursor.move_on(ring);
                self.retire(left, &mut hazard);
                continue;
            } else if stamp.is_skipped(head) {
                cursor.claim(head, 1);
                continue;
            } else if stamp.is(Mark::Void, head) {
                if self.pass_a_void(slot) {
                    made_room();
                }
                continue;
            }
            // A sender is halfway through this slot. Only if others are held up by it is it worth skipping.
            let is_reserved = stamp.is(Mark::Reserved, head);
            let may_skip = bounds.storage == Storage::Elastic && !is_reserved;
            let fills_the_queue = may_skip && bounds.capacity == 1;
            let is_alone = tail == head + STEP && word & (CLOSED | LEASED) == 0;
            // A `select` keeps its sender. So if it outlasts the close, this is the last receiver, which need not wait.
            let is_left_behind = word & CLOSED != 0 && slot.stamp().is(Mark::Reserved, head);
            if is_alone && !fills_the_queue || is_left_behind {
                return Err(Refusal::NotNow);
            } else if patience.spin() {
                continue;
            }
            if may_skip {
                slot.skip(stamp);
            } else {
                thread::yield_now();
            }
        }
    }

    /// Moves the head past a slot of its own ring that was seen void, unless it has moved.
    fn pass_a_void(&self, slot: Slot<T>) -> bool {
        let is_passed = self.head.0.cursor.claim(slot.position(), 1);
        if is_passed {
            // SAFETY: it holds no item, and this call has moved the head past it.
            unsafe { slot.mark_read() };
            self.tail.0.voids.fetch_sub(1, Relaxed);
        }
        is_passed
    }

    #[inline]
    pub fn has_voids(&self) -> bool {
        self.tail.0.voids.load(Relaxed) != 0
    }

    /// Passes the void slots that no item comes before, so that they take no room. Says how many.
    #[cold]
    pub fn pass_voids(&self) -> usize {
        let cursor = &self.head.0.cursor;
        let (mut hazard, mut passed) = (Hazard::new(cursor.lane), 0);
        loop {
            let head = cursor.load();
            // SAFETY: the ring is not used after `retire`.
            let ring = unsafe { cursor.protect(&mut hazard) };
            // Relaxed: as in `pop`.
            let is_left = self.tail.0.cursor.load() & !FLAGS > head && head == ring.end.load(Relaxed);
            if is_left {
                let left = cursor.move_on(ring);
                self.retire(left, &mut hazard);
            } else if ring.slot(head).stamp().is(Mark::Void, head) {
                passed += usize::from(self.pass_a_void(ring.slot(head)));
            } else if cursor.load() == head {
                return passed;
            }
        }
    }

    /// Retires the ring that this call moved the head from, if it did.
    #[cold]
    fn retire(&self, left: Option<*mut Ring<T>>, hazard: &mut Hazard) {
        let cursor = &self.head.0.cursor;
        if let Some(ring) = left.filter(|&ring| ring != cursor.first_ring.as_ptr()) {
            hazard.set(cursor.ring_pointer());
            // SAFETY: the tail left it before the head could, and only one call moves the head from it.
            unsafe { self.tail.0.retired.add(ring, cursor.lane) };
        }
    }

    /// Whether a pop is likely to give an item now. It takes as little as it can from the senders' caches.
    pub fn seems_ready_to_pop(&self) -> bool {
        let cursor = &self.head.0.cursor;
        let head = cursor.load();
        let mut hazard = Hazard::new(cursor.lane);
        // SAFETY: only the lines below use the ring.
        let ring = unsafe { cursor.protect(&mut hazard) };
        let stamp = ring.slot(head).stamp();
        // Relaxed: it is a hint.
        [Mark::Written, Mark::Skipped, Mark::Void].into_iter().any(|mark| stamp.is(mark, head))
            || head == ring.end.load(Relaxed)
    }

    /// Appends up to `most` items to `into`, and says how many. It fails only if there is none. `most` is at least 1.
    pub fn pop_many(&self, into: &mut Vec<T>, most: usize, made_room: &dyn Fn()) -> Result<usize, Refusal> {
        let mut count = 0;
        while count < most {
            // The vector grows while no item is in hand, since that may panic, and by no more than there are items for.
            if into.len() == into.capacity() {
                into.reserve((most - count).min(self.claimed().max(1)));
            }
            match self.pop_a_run(into, (most - count).min(into.capacity() - into.len())) {
                0 => match self.pop(made_room) {
                    Ok(item) => into.push(item),
                    Err(refusal) => return if count > 0 { Ok(count) } else { Err(refusal) },
                },
                run => count += run - 1,
            }
            count += 1;
        }
        Ok(count)
    }

    /// Pops, with one claim, up to `most` items that follow one another. `into` has room for them.
    fn pop_a_run(&self, into: &mut Vec<T>, most: usize) -> usize {
        let cursor = &self.head.0.cursor;
        let head = cursor.load();
        // SAFETY: only the queue's own code runs here, and `into` does not grow.
        let Some(ring) = (unsafe { cursor.protected_ring() }) else { return 0 };
        let positions = |count: usize| (0..count).map(move |earlier| head + earlier as u64 * STEP);
        let count = positions(most.min(ring.slots())).take_while(|&at| ring.slot(at).is_written()).count();
        if count == 0 || !self.claim_items(head, count) {
            return 0;
        }
        // SAFETY: each was seen written, and the claim succeeded.
        into.extend(positions(count).map(|position| unsafe { read(ring.slot(position)) }));
        count
    }
}
