//! What a sender may put in a slot: an item, or for a `select` only the promise of one.

use std::ptr::NonNull;

use super::{
    hazard::Hazard,
    ring::{Mark, Ring, Slot},
    Queue, Refusal,
};
use crate::sync::atomic::Ordering::Relaxed;

pub(super) trait Cargo<T> {
    type Value;
    const MARK: Mark;
    const MAY_LEASE: bool;

    /// # Safety
    ///
    /// As for `Slot::write`.
    unsafe fn put(slot: Slot<T>, value: Self::Value);

    /// # Safety
    ///
    /// The caller has `put` it there, and no receiver can take it.
    unsafe fn take_back(slot: Slot<T>) -> Self::Value;
}

pub(super) struct Item;

impl<T> Cargo<T> for Item {
    type Value = T;
    const MARK: Mark = Mark::Written;
    const MAY_LEASE: bool = true;

    #[inline(always)]
    unsafe fn put(slot: Slot<T>, item: T) {
        // SAFETY: the caller promises the same.
        unsafe { slot.write(item) }
    }

    #[inline(always)]
    unsafe fn take_back(slot: Slot<T>) -> T {
        // SAFETY: likewise.
        unsafe { slot.take() }
    }
}

struct Promise;

impl<T> Cargo<T> for Promise {
    type Value = ();
    const MARK: Mark = Mark::Reserved;
    /// A leased ring ends at its first slot that is not written.
    const MAY_LEASE: bool = false;

    unsafe fn put(_: Slot<T>, (): ()) {}

    unsafe fn take_back(_: Slot<T>) {}
}

/// Where some cargo was put.
pub(super) type Spot<T> = (NonNull<Ring<T>>, u64);

/// A slot that no receiver passes, so that its ring stays, until it is redeemed.
pub struct Reservation<T>(Spot<T>);

// SAFETY: it only gives the right to move one item into a queue.
unsafe impl<T: Send> Send for Reservation<T> {}

impl<T> Queue<T> {
    /// Takes the next place, unless the queue is truly full, or closed.
    pub fn reserve(&self) -> Result<Reservation<T>, Refusal> {
        self.push_cargo::<Promise>(&mut Some(())).map(Reservation)
    }

    /// Fills a reserved slot, or with no item makes it void.
    ///
    /// # Safety
    ///
    /// The reservation came from this queue.
    pub unsafe fn redeem(&self, Reservation((ring, position)): Reservation<T>, item: Option<T>) {
        // The ring may be retired as soon as the slot is published. Until then it can be reached.
        let mut hazard = Hazard::new(self.tail.0.cursor.lane);
        self.tail.0.cursor.protect_a_live_ring(&mut hazard, ring);
        // SAFETY: the ring is protected, and only the queue's own code runs here. Nobody else changes a reserved slot.
        unsafe {
            let slot = ring.as_ref().slot(position);
            let mark = match item {
                Some(item) => {
                    slot.write(item);
                    Mark::Written
                }
                None => {
                    self.tail.0.voids.fetch_add(1, Relaxed);
                    Mark::Void
                }
            };
            slot.publish(slot.stamp(), mark);
        }
    }
}
