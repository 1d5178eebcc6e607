//! A thread that sends alone *leases* the tail's ring. It then claims nothing, and a send costs it one exchange where
//! it would cost two. Another sender ends the lease, and with it the ring.

use std::cell::Cell;

use super::{
    hazard::Hazard,
    ring::{Ring, Stamp, STEP},
    Bounds, Queue, Storage, CLOSED, FLAGS, LEASED, SEALED,
};
use crate::sync::{
    atomic::{
        AtomicU64,
        Ordering::{Acquire, Relaxed},
    },
    thread_static, IS_MODELLED,
};

/// A ring that may be leased keeps a slot spare, which a smaller one cannot afford.
const FEWEST_SLOTS: usize = 8;
/// A lease of this many positions has saved more than the ring that its end costs.
const WORTHWHILE: u64 = 4_096 * STEP;
/// The positions between a lease that was recalled and the next. They double after each that was not worthwhile.
const SHORTEST_GAP: u64 = if IS_MODELLED { STEP } else { 512 * STEP };
const LONGEST_GAP: u64 = (1 << 18) * STEP;

// It is 0 until the thread first takes a lease, and no two threads ever have the same.
thread_static!(THREAD_NUMBER: Cell<u64> = Cell::new(0));

/// When a queue's ring may next be leased. Relaxed: it is a hint.
pub struct Schedule {
    due: AtomicU64,
    gap: AtomicU64,
}

impl Schedule {
    #[inline]
    pub fn new(start: u64) -> Schedule {
        Schedule { due: AtomicU64::new(start + SHORTEST_GAP), gap: AtomicU64::new(SHORTEST_GAP) }
    }

    /// The next lease waits for a `lap` too, so that recalls never leave a backlog in rings that are mostly empty.
    fn after_a_recall(&self, start: u64, end: u64, lap: u64) {
        let gap = self.gap.load(Relaxed);
        let gap = if end - start >= WORTHWHILE { gap / 4 } else { 2 * gap }.clamp(SHORTEST_GAP, LONGEST_GAP);
        self.gap.store(gap, Relaxed);
        self.due.store(end + gap.max(lap), Relaxed);
    }
}

impl<T> Ring<T> {
    #[inline(always)]
    pub fn is_leased_to_this_thread(&self) -> bool {
        // Relaxed: only the holder can find its own number, and it stored that itself.
        self.room.holder.load(Relaxed) == THREAD_NUMBER.with(Cell::get)
    }
}

impl Bounds {
    pub(super) fn may_lease<T>(&self, ring: &Ring<T>) -> bool {
        ring.slots() >= FEWEST_SLOTS && self.storage == Storage::Elastic
    }
}

impl<T> Queue<T> {
    /// Leases `ring` to this thread, if a lease is due and the tail still stands at a position that has room.
    pub(super) fn take_a_lease(&self, ring: &Ring<T>, tail: u64) -> bool {
        static THREADS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        let is_due = self.tail.0.bounds.may_lease(ring) && tail >= self.tail.0.leases.due.load(Relaxed);
        let is_taken = is_due && self.tail.0.cursor.exchange(tail, tail | LEASED);
        if is_taken {
            // Relaxed, all: only this thread depends on them, and a ring is leased just once.
            THREAD_NUMBER.with(|number| {
                if number.get() == 0 {
                    number.set(THREADS.fetch_add(1, Relaxed) + 1);
                }
                ring.room.holder.store(number.get(), Relaxed);
            });
            ring.room.published.store(tail, Relaxed);
        }
        is_taken
    }

    /// The first position that the holder has not published, and its slot's stamp. `ring` was loaded after the tail's
    /// `word`, which is leased. `None` if the queue has moved on since.
    #[inline]
    pub(super) fn leased_tail(&self, ring: &Ring<T>, word: u64) -> Option<(u64, Stamp)> {
        if self.tail.0.cursor.load() != word {
            return None;
        }
        // Acquire: pairs with the holder's Release, and so shows the slots no older than it saw them.
        let mut tail = ring.room.published.load(Acquire).max(word & !FLAGS);
        loop {
            let stamp = ring.slot(tail).stamp();
            if !stamp.is_written(tail) {
                return stamp.is_before(tail).then_some((tail, stamp));
            }
            tail += STEP;
        }
    }

    /// Seals a leased ring at `tail`, unless the holder publishes there first. The arguments are those of `leased_tail`
    /// and its result. Tells whether it was this call that moved the tail's word.
    pub(super) fn end_a_lease(&self, ring: &Ring<T>, word: u64, (tail, stamp): (u64, Stamp)) -> bool {
        // The spare slot keeps this from overwriting the stamp of an item that has yet to be read.
        let is_ended =
            ring.slot(tail).skip(stamp) && self.tail.0.cursor.exchange(word, tail | SEALED | word & CLOSED);
        if is_ended && word & SEALED != 0 {
            self.tail.0.leases.after_a_recall(word & !FLAGS, tail, ring.lap());
        }
        is_ended
    }

    /// Ends the lease of a queue that has been closed, so that its tail is final.
    #[cold]
    pub(super) fn end_the_last_lease(&self) {
        let cursor = &self.tail.0.cursor;
        let mut hazard = Hazard::new(cursor.lane);
        loop {
            let word = cursor.load();
            if word & LEASED == 0 {
                return;
            }
            // SAFETY: only the queue's own code runs here, and it allocates nothing.
            let ring = unsafe { cursor.protect(&mut hazard) };
            if let Some(end) = self.leased_tail(ring, word) {
                self.end_a_lease(ring, word, end);
            }
        }
    }
}
