//! The lock-free queue beneath a channel: a chain of rings, and the calls on it that never wait. NOTE.md argues why it
//! is sound, why its answers are true, and why a stopped thread holds nobody up.

mod cargo;
mod cursor;
mod hazard;
mod lease;
mod link;
mod pop;
mod push;
mod retired;
mod ring;
mod room;
mod sizing;
#[cfg(all(test, not(mpmc_loom)))]
mod tests;

use std::{marker::PhantomData, mem::replace, panic::RefUnwindSafe};

#[cfg(all(test, mpmc_loom))]
pub use self::hazard::prepare;
pub use self::{cargo::Reservation, hazard::next_lane};
use self::{
    cursor::Cursor,
    hazard::Hazard,
    lease::Schedule,
    retired::Retired,
    ring::{Ring, STEP},
};
use crate::sync::{
    atomic::{
        AtomicU64,
        Ordering::{Relaxed, SeqCst},
    },
    Padded,
};

/// Set in the tail while its ring takes no more items, and the next has yet to take its first.
const SEALED: u64 = 1;
/// Set in the tail for good, once either side has gone.
const CLOSED: u64 = 2;
/// Set in the tail while one thread sends without moving it. With `SEALED`, that lease has been recalled.
const LEASED: u64 = 4;
const FLAGS: u64 = SEALED | CLOSED | LEASED;

/// Why a call moved no item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    /// The queue is full, or empty.
    NotNow,
    Closed,
}

/// How a queue comes by its memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// Rings come and go with its depth.
    Elastic,
    /// It has one ring for good, and so must wait for a call that is stopped in a slot.
    Fixed,
}

pub struct Queue<T> {
    tail: Padded<Tail<T>>,
    head: Padded<Head<T>>,
    items: PhantomData<T>,
}

/// What the senders use. Each side has a copy of what never changes, to keep off the other's cache lines.
struct Tail<T> {
    cursor: Cursor<T>,
    bounds: Bounds,
    retired: Retired<T>,
    leases: Schedule,
    /// The void slots that the head has yet to pass. Relaxed: it only says whether to look for them.
    voids: AtomicU64,
}

struct Head<T> {
    cursor: Cursor<T>,
    /// Where a recent claim left the head. Loading a word just after exchanging it would cost half as much again as
    /// the exchange, and a wrong guess only makes that fail.
    guess: AtomicU64,
    bounds: Bounds,
}

#[derive(Clone, Copy)]
struct Bounds {
    capacity: usize,
    /// The capacity in positions, cut down to where a sum cannot overflow.
    span: u64,
    storage: Storage,
}

// SAFETY: the queue owns its rings, and only ever moves an item from one thread to another. It lends out none.
unsafe impl<T: Send> Send for Queue<T> {}
// SAFETY: as above.
unsafe impl<T: Send> Sync for Queue<T> {}

/// No panic leaves a slot half written or half read.
impl<T> RefUnwindSafe for Queue<T> {}

impl<T> Queue<T> {
    /// Allocates the first ring, or gives `None` if that does not fit in memory. The closure builds the rest, so that
    /// it can be written straight to its place: copying a queue costs as much as sending through it.
    #[inline(always)]
    pub fn prepare(capacity: usize, storage: Storage) -> Option<impl FnOnce() -> Queue<T>> {
        let slots = match storage {
            Storage::Elastic => sizing::first::<T>(capacity),
            Storage::Fixed => sizing::only::<T>(capacity)?,
        };
        Queue::with_first_ring(capacity, storage, hazard::next_lane(), 0, slots)
    }

    /// The same with any first position and any first ring, as only tests need.
    #[inline(always)]
    pub fn with_first_ring(
        capacity: usize,
        storage: Storage,
        lane: usize,
        start: u64,
        slots: usize,
    ) -> Option<impl FnOnce() -> Queue<T>> {
        let start = start * STEP;
        let ring = Ring::allocate(start, slots)?;
        let bounds = Bounds { capacity, span: (capacity as u64).min(1 << 59) * STEP, storage };
        // SAFETY: it was just made, and nobody else has it.
        let first = unsafe { ring.as_ref() };
        // Relaxed: likewise.
        first.room.limit.store(start + bounds.span.min(bounds.reach(first)), Relaxed);
        Some(
            #[inline(always)]
            move || Queue {
                tail: Padded(Tail {
                    cursor: Cursor::new(start, ring, lane),
                    bounds,
                    retired: Retired::new(),
                    leases: Schedule::new(start),
                    voids: AtomicU64::new(0),
                }),
                head: Padded(Head {
                    cursor: Cursor::new(start, ring, lane),
                    guess: AtomicU64::new(start),
                    bounds,
                }),
                items: PhantomData,
            },
        )
    }

    pub fn capacity(&self) -> usize {
        self.head.0.bounds.capacity
    }

    /// Each side reads its own copy.
    pub fn capacity_and_lane(&self, is_a_sender: bool) -> (usize, usize) {
        let (head, tail) = (&self.head.0, &self.tail.0);
        if is_a_sender {
            (tail.bounds.capacity, tail.cursor.lane)
        } else {
            (head.bounds.capacity, head.cursor.lane)
        }
    }

    /// How many positions the receivers have passed.
    pub fn received(&self) -> u64 {
        self.head.0.cursor.load() / STEP
    }

    /// The first position that no sender has claimed, or that the holder of a lease has not published.
    #[inline]
    pub fn tail_position(&self) -> u64 {
        let cursor = &self.tail.0.cursor;
        loop {
            let word = cursor.load();
            if word & LEASED == 0 {
                return word & !FLAGS;
            }
            let mut hazard = Hazard::new(cursor.lane);
            // SAFETY: only this call uses the ring.
            if let Some((tail, _)) = self.leased_tail(unsafe { cursor.protect(&mut hazard) }, word) {
                return tail;
            }
        }
    }

    /// The head and the tail, as they both stood at one moment. Either must stand still while the other is read.
    fn positions(&self) -> (u64, u64) {
        let (mut head, mut tail) = (self.head.0.cursor.load(), self.tail_position());
        while replace(&mut head, self.head.0.cursor.load()) != head
            && replace(&mut tail, self.tail_position()) != tail
        {}
        (head, tail)
    }

    /// The positions that senders have claimed and receivers have not.
    pub fn claimed(&self) -> usize {
        let (head, tail) = self.positions();
        ((tail - head) / STEP) as usize
    }

    /// The same, less the newest if they have yet to be written. So a lone receiver that is told of an item gets one.
    #[inline]
    pub fn len(&self) -> usize {
        self.len_quickly().unwrap_or_else(|| self.len_slowly())
    }

    /// Programs ask this as often as they send, so the usual case takes one look at each word.
    #[inline]
    fn len_quickly(&self) -> Option<usize> {
        let (head, word) = (self.head.0.cursor.load(), self.tail.0.cursor.load());
        if word == head {
            return Some(0);
        }
        // SAFETY: only the lines below use the ring.
        let ring = unsafe { self.tail.0.cursor.protected_ring() }?;
        let tail = if word & LEASED == 0 { word & !FLAGS } else { self.leased_tail(ring, word)?.0 };
        let is_exact =
            self.head.0.cursor.load() == head && (tail == head || ring.slot(tail - STEP).is_written());
        is_exact.then(|| ((tail - head) / STEP) as usize)
    }

    #[inline(never)]
    fn len_slowly(&self) -> usize {
        let (head, mut tail) = self.positions();
        if head == tail {
            return 0;
        }
        let mut hazard = Hazard::new(self.tail.0.cursor.lane);
        // SAFETY: only the lines below use the ring.
        let ring = unsafe { self.tail.0.cursor.protect(&mut hazard) };
        while tail > head.max(ring.start) && ring.slot(tail - STEP).stamp().is_before(tail - STEP) {
            tail -= STEP;
        }
        ((tail - head) / STEP) as usize
    }

    pub fn is_closed(&self) -> bool {
        self.tail.0.cursor.load() & CLOSED != 0
    }

    /// Refuses every later push. Items that it holds can still be popped.
    pub fn close(&self) {
        // SeqCst: as every access to a cursor.
        if self.tail.0.cursor.word.fetch_or(CLOSED, SeqCst) & LEASED != 0 {
            self.end_the_last_lease();
        }
    }
}

impl<T> Drop for Queue<T> {
    /// The last end has taken every item, so this only frees the rings.
    fn drop(&mut self) {
        let first = self.head.0.cursor.first_ring.as_ptr();
        let mut ring = self.head.0.cursor.ring_pointer();
        // SAFETY: no call is running, so no ring is in use, whatever a hazard pointer still says. Each ring is either
        // the first, or retired, or in the chain from the head's. Relaxed: `&mut self` orders all earlier calls.
        unsafe {
            if !self.tail.0.retired.is_empty() {
                self.tail.0.retired.free_unless(|_| false);
            }
            while !ring.is_null() {
                let next = (*ring).next.load(Relaxed);
                if ring != first {
                    Ring::free(ring);
                }
                ring = next;
            }
            Ring::free(first);
        }
    }
}
