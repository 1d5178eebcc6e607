//! One side's place in the queue: the first position that it has not claimed, and the ring that holds it.

use std::{hint::spin_loop, ptr::NonNull};

use super::{
    hazard::{self, Hazard},
    ring::{Ring, STEP},
};
use crate::sync::{
    atomic::{
        AtomicPtr, AtomicU64,
        Ordering::{AcqRel, Acquire, Relaxed, SeqCst},
    },
    IS_MODELLED,
};

/// A call that loses a race for its cursor pauses for this many spins, and then twice as long each time, up to that many.
const SHORTEST_PAUSE: u32 = 4;
const LONGEST_PAUSE: u32 = 64;
/// A call spins this often for another that is halfway through a slot, and then takes that one to be stopped.
const SPINS_FOR_A_SLOT: u32 = if IS_MODELLED { 0 } else { 100 };

/// The head or the tail. Every access to its word is SeqCst. As an Acquire, that shows the ring and the slots' marks
/// no older than the last claim saw them. Beyond that, it orders a move of the cursor with the look for sleepers.
pub struct Cursor<T> {
    pub word: AtomicU64,
    ring: AtomicPtr<Ring<T>>,
    /// The first ring lives as long as the queue, so it needs no hazard pointer.
    pub first_ring: NonNull<Ring<T>>,
    pub lane: usize,
}

impl<T> Cursor<T> {
    pub fn new(start: u64, first_ring: NonNull<Ring<T>>, lane: usize) -> Cursor<T> {
        Cursor { word: AtomicU64::new(start), ring: AtomicPtr::new(first_ring.as_ptr()), first_ring, lane }
    }

    #[inline(always)]
    pub fn load(&self) -> u64 {
        self.word.load(SeqCst)
    }

    #[inline(always)]
    pub fn exchange(&self, from: u64, to: u64) -> bool {
        self.word.compare_exchange(from, to, SeqCst, SeqCst).is_ok()
    }

    /// Claims `count` positions, if the cursor still stands at `first`.
    #[inline(always)]
    pub fn claim(&self, first: u64, count: usize) -> bool {
        self.exchange(first, first + count as u64 * STEP)
    }

    #[inline(always)]
    pub fn ring_pointer(&self) -> *mut Ring<T> {
        // Acquire: pairs with `move_on`, and so shows the ring as it was made.
        self.ring.load(Acquire)
    }

    /// The cursor's ring, if this thread protects it already.
    ///
    /// # Safety
    ///
    /// The caller is done with the ring before it runs foreign code, allocates, frees, or protects another.
    #[inline(always)]
    pub unsafe fn protected_ring(&self) -> Option<&Ring<T>> {
        let ring = self.ring_pointer();
        // SAFETY: it could be reached after the hazard pointer was set, so it is not freed while that stays set.
        (ring == self.first_ring.as_ptr() || hazard::is_protected(self.lane, ring)).then(|| unsafe { &*ring })
    }

    /// Protects the cursor's ring.
    ///
    /// # Safety
    ///
    /// As for `protected_ring`, and the caller is done with the ring before it drops `hazard`.
    #[inline]
    pub unsafe fn protect(&self, hazard: &mut Hazard) -> &Ring<T> {
        // SAFETY: the caller promises the same.
        if let Some(ring) = unsafe { self.protected_ring() } {
            return ring;
        }
        loop {
            let ring = self.ring_pointer();
            hazard.set(ring);
            // The second load is the one used, since a new ring may have been given the address of the first.
            let again = self.ring_pointer();
            if again == ring {
                // SAFETY: as in `protected_ring`.
                return unsafe { &*again };
            }
        }
    }

    /// Protects a ring that cannot be retired before this returns.
    pub fn protect_a_live_ring(&self, hazard: &mut Hazard, ring: NonNull<Ring<T>>) {
        if ring != self.first_ring && !hazard::is_protected(self.lane, ring.as_ptr()) {
            hazard.set(ring.as_ptr());
        }
    }

    /// Moves the cursor from `ring`, which has been sealed and linked, to the next. Gives the old pointer if it was
    /// this call that did so.
    pub fn move_on(&self, ring: &Ring<T>) -> Option<*mut Ring<T>> {
        // Acquire: pairs with the exchange that linked the next ring.
        let next = NonNull::new(ring.next.load(Acquire))?;
        // AcqRel: passes that ring on to `ring_pointer`. The failure orders nothing, since the caller loads afresh.
        self.ring
            .compare_exchange(ring as *const Ring<T> as *mut Ring<T>, next.as_ptr(), AcqRel, Relaxed)
            .ok()
    }
}

/// How long one call has waited for others. All of it is bounded.
#[derive(Default)]
pub struct Patience {
    pause: u32,
    spins: u32,
}

impl Patience {
    /// Keeps the loser of a race away from the cursor for a while, so that the winner works in a run.
    #[cold]
    pub fn after_a_lost_race(&mut self) {
        self.pause = (2 * self.pause).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        (0..self.pause).for_each(|_| spin_loop());
    }

    /// Spins once for a call that is halfway through a slot. False once that has gone on for long enough.
    pub fn spin(&mut self) -> bool {
        spin_loop();
        self.spins = self.spins.saturating_add(1);
        self.spins <= SPINS_FOR_A_SLOT
    }
}
