//! How a sender follows a sealed ring with a new one.

use std::ptr;

use super::{
    cargo::{Cargo, Spot},
    hazard::Hazard,
    ring::{Ring, STEP},
    sizing, Queue, FLAGS, SEALED,
};
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

impl<T> Queue<T> {
    /// Follows the ring of `slots` that was sealed at `tail` with one that holds `item`. The sealer saw room for that
    /// position. Hands the item back if another sender's ring came first, or if the queue has been closed.
    #[cold]
    pub(super) fn push_in_a_new_ring<C: Cargo<T>>(
        &self,
        item: C::Value,
        tail: u64,
        slots: usize,
        hazard: &mut Hazard,
    ) -> Result<Spot<T>, C::Value> {
        let cursor = &self.tail.0.cursor;
        let depth = tail.saturating_sub(self.head.0.cursor.load()) / STEP;
        let slots = sizing::next::<T>(slots, depth as usize, self.tail.0.bounds.capacity);
        let spot = (Ring::allocate(tail, slots).expect("a channel's items do not fit in memory"), tail);
        let fresh = spot.0.as_ptr();
        // SAFETY: nobody else has the fresh ring, so its first position is ours and is not skipped.
        unsafe {
            let (slot, before) = (*fresh).slot_to_fill(tail);
            C::put(slot, item);
            slot.publish(before, C::MARK);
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
            return Ok(spot);
        }
        // SAFETY: either nobody else has seen the fresh ring, or the queue closed with its tail before it. Then the head
        // never enters it, and it is freed with the queue.
        unsafe {
            let item = C::take_back((*fresh).slot(tail));
            if !is_linked {
                Ring::free(fresh);
            }
            Err(item)
        }
    }

    /// Moves the tail past the first item of the ring that starts at `tail`, unless it has moved or is closed. `ring` is
    /// that ring, a later one, or the one before it once the two are linked.
    pub(super) fn finish_link(&self, ring: &Ring<T>, tail: u64) {
        let cursor = &self.tail.0.cursor;
        if ring.start < tail {
            cursor.move_on(ring);
        }
        cursor.exchange(tail | SEALED, tail + STEP);
    }
}
