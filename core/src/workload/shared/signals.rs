//! What the threads of a polled shared lane tell each other, whatever the queue.

use crossbeam_utils::CachePadded;

use crate::{
    strategy::{
        sleep::{ClosedFlag, Sleepers},
        wait::Sleeps,
    },
    sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

/// The calls of one thread that succeeded. Relaxed: the sleepers' fences order them.
#[derive(Default)]
pub struct CallCounts {
    pub puts: AtomicU64,
    pub takes: AtomicU64,
}

/// Only the count's own thread calls this.
#[inline(always)]
pub fn count_one(count: &AtomicU64) {
    count.store(count.load(Relaxed) + 1, Relaxed);
}

/// The state that is read on every move, and written only when a thread sleeps, wakes or leaves.
pub struct Signals {
    pub closed: ClosedFlag,
    pub for_token: Sleepers,
    pub for_room: Sleepers,
    pub for_end: Sleepers,
    /// The length that `for_room` waits for. Relaxed: it is written before its writer is counted as
    /// a sleeper, and read after a fence that follows seeing that count.
    pub room_at: AtomicUsize,
    pub counts: Box<[CachePadded<CallCounts>]>,
}

impl Signals {
    pub fn new(threads: usize, sleeps: Sleeps) -> Signals {
        Signals {
            closed: ClosedFlag::default(),
            for_token: Sleepers::new(sleeps),
            for_room: Sleepers::new(sleeps),
            for_end: Sleepers::new(sleeps),
            room_at: AtomicUsize::new(usize::MAX),
            counts: (0..threads).map(|_| Default::default()).collect(),
        }
    }

    pub fn close(&self) {
        self.closed.set();
        self.groups().into_iter().for_each(Sleepers::close);
    }

    /// The length by the threads' counts. It is wrong only by calls that have yet to look for sleepers.
    pub fn len(&self) -> usize {
        let takes: u64 = self.counts.iter().map(|counts| counts.takes.load(Relaxed)).sum();
        let puts: u64 = self.counts.iter().map(|counts| counts.puts.load(Relaxed)).sum();
        puts.saturating_sub(takes) as usize
    }

    #[inline(always)]
    pub fn after_take(&self) {
        if self.for_room.any_after_change() {
            self.offer_room();
        }
    }

    #[cold]
    fn offer_room(&self) {
        // Each has just fenced, so of two players here at once, one sees the other's count.
        if self.len() <= self.room_at.load(Relaxed) {
            self.for_room.wake(1);
        }
    }

    /// Ends each group's alert, if it has been quiet for a while.
    pub fn relax(&self) {
        self.groups().into_iter().for_each(Sleepers::relax);
    }

    fn groups(&self) -> [&Sleepers; 3] {
        [&self.for_token, &self.for_room, &self.for_end]
    }
}
