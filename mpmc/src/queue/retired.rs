//! The rings that both sides have left, until no thread protects them.

use std::ptr;

use super::{hazard, ring::Ring};
use crate::sync::atomic::{
    AtomicPtr, AtomicU32,
    Ordering::{Acquire, Relaxed, Release},
};

/// Rings that are still protected are checked again at ever longer intervals, up to this many calls of `tidy`.
const MOST_CALLS_A_SCAN: u32 = 256;

pub struct Retired<T> {
    /// A stack, which is only ever pushed to or taken whole.
    newest: AtomicPtr<Ring<T>>,
    /// The calls of `tidy` since a ring was last retired. Relaxed: it is a hint.
    calls: AtomicU32,
}

impl<T> Retired<T> {
    pub fn new() -> Retired<T> {
        Retired { newest: AtomicPtr::new(ptr::null_mut()), calls: AtomicU32::new(0) }
    }

    pub fn is_empty(&self) -> bool {
        // Relaxed: it is a hint.
        self.newest.load(Relaxed).is_null()
    }

    /// # Safety
    ///
    /// No cursor leads to `ring`, every item in it has been claimed, and nobody else retires or frees it.
    pub unsafe fn add(&self, ring: *mut Ring<T>, lane: usize) {
        // SAFETY: the caller promises the same.
        unsafe { self.push(ring) };
        self.calls.store(0, Relaxed);
        self.tidy(lane);
    }

    /// # Safety
    ///
    /// As for `add`.
    unsafe fn push(&self, ring: *mut Ring<T>) {
        // Release: pairs with `free_unless`, so the unlinking comes before the scan.
        let _ = self.newest.fetch_update(Release, Relaxed, |older| {
            // SAFETY: until this exchange succeeds, only the caller may free the ring.
            unsafe { &*ring }.next_retired.store(older, Relaxed);
            Some(ring)
        });
    }

    /// Now and then frees the rings that no thread protects, which takes a look at every thread.
    #[cold]
    pub fn tidy(&self, lane: usize) {
        let calls = self.calls.load(Relaxed).wrapping_add(1);
        self.calls.store(calls, Relaxed);
        if calls.is_power_of_two() || calls & (MOST_CALLS_A_SCAN - 1) == 0 {
            // SAFETY: a thread uses a ring only while it protects it.
            unsafe { self.free_unless(|ring| hazard::is_protected_by_anyone(lane, ring)) }
        }
    }

    /// # Safety
    ///
    /// `is_in_use` is true of every ring that another thread may still touch.
    pub unsafe fn free_unless(&self, is_in_use: impl Fn(*mut Ring<T>) -> bool) {
        // Acquire: pairs with `push`.
        let mut ring = self.newest.swap(ptr::null_mut(), Acquire);
        hazard::before_a_scan();
        while !ring.is_null() {
            // SAFETY: the swap made these rings ours to free or to add again, and they were added as that requires.
            unsafe {
                let older = (*ring).next_retired.load(Relaxed);
                if is_in_use(ring) {
                    self.push(ring)
                } else {
                    Ring::free(ring)
                }
                ring = older;
            }
        }
    }
}
