//! What a polled lane's threads tell each other, whatever the queue and its items.

use crossbeam_utils::CachePadded;

use super::{fences::Fences, sleepers::Sleepers};
use crate::{
    strategy::{
        Closed, Layout,
        wait::{LONGEST_RUN, Next, Sleeps, Wait},
    },
    sync::{
        atomic::{
            AtomicBool, AtomicU64, AtomicUsize,
            Ordering::{Acquire, Relaxed, Release},
        },
        yield_now,
    },
};

/// The calls of one thread that succeeded. Relaxed: the fences order them against the sleepers.
#[derive(Default)]
pub struct Tally {
    pub sent: AtomicU64,
    pub received: AtomicU64,
}

/// Only the count's own thread calls this.
#[inline(always)]
pub fn count_one(count: &AtomicU64) {
    count.store(count.load(Relaxed) + 1, Relaxed);
}

/// Read on every move, and written only when a thread sleeps, wakes or leaves.
pub struct Signals {
    pub layout: Layout,
    /// Relaxed: it carries no data, and sleepers learn of it under their own lock.
    closed: AtomicBool,
    senders_left: AtomicUsize,
    pub for_item: Sleepers,
    pub for_room: Sleepers,
    pub for_settling: Sleepers,
    /// The length that `for_room` waits for. Relaxed: it is written before its writer is counted as
    /// a sleeper, and read after a fence that follows seeing that count.
    pub room_at: AtomicUsize,
    pub tallies: Box<[CachePadded<Tally>]>,
}

impl Signals {
    pub fn new(layout: &Layout, sleeps: Sleeps) -> Signals {
        let fences = Fences::for_waits_that(sleeps);
        Signals {
            layout: layout.clone(),
            closed: AtomicBool::new(false),
            senders_left: AtomicUsize::new(layout.senders.len()),
            for_item: Sleepers::new(fences),
            for_room: Sleepers::new(fences),
            for_settling: Sleepers::new(fences),
            room_at: AtomicUsize::new(usize::MAX),
            tallies: (0..layout.threads()).map(|_| Default::default()).collect(),
        }
    }

    #[inline(always)]
    pub fn check_open(&self) -> Result<(), Closed> {
        if self.closed.load(Relaxed) { Err(Closed) } else { Ok(()) }
    }

    pub fn close(&self) {
        self.closed.store(true, Relaxed);
        self.groups().into_iter().for_each(Sleepers::close);
    }

    /// The length by the tallies. It is wrong only by calls that have yet to look for sleepers.
    pub fn len(&self) -> usize {
        let sum = |count: fn(&Tally) -> &AtomicU64| -> u64 {
            self.tallies.iter().map(|tally| count(tally).load(Relaxed)).sum()
        };
        let received = sum(|tally| &tally.received);
        sum(|tally| &tally.sent).saturating_sub(received) as usize
    }

    pub fn sender_leaves(&self) {
        // Release: pairs with the Acquire in `senders_have_left`, which then sees every send tallied.
        if self.senders_left.fetch_sub(1, Release) == 1 {
            self.for_item.close();
        }
    }

    pub fn senders_have_left(&self) -> bool {
        // Acquire: pairs with the Release in `sender_leaves`.
        self.senders_left.load(Acquire) == 0
    }

    #[inline(always)]
    pub fn after_send(&self) {
        if self.for_item.any_after_change() {
            self.for_item.wake_one();
        }
    }

    #[inline(always)]
    pub fn after_recv(&self) {
        if self.for_room.any_after_change() {
            self.offer_room();
        }
    }

    #[cold]
    fn offer_room(&self) {
        // Each has just fenced, so of two receivers here at once, one sees the other's tally.
        let room_at = self.room_at.load(Relaxed);
        if room_at == usize::MAX || self.len() <= room_at {
            self.for_room.wake_one();
        }
    }

    /// A receiver found the lane empty, so what a thread waits for may have settled.
    pub fn after_finding_empty(&self) {
        if self.for_settling.any_after_change() {
            self.for_settling.wake_one();
        }
    }

    /// Called by a receiver after a run of receipts, with its wait if it uses one. Gives the next run's length.
    #[cold]
    pub fn after_a_run(&self, waiter: Option<&mut Waiter>) -> u64 {
        self.groups().into_iter().for_each(Sleepers::relax);
        waiter.map_or(LONGEST_RUN, |waiter| waiter.wait.after_a_run())
    }

    fn groups(&self) -> [&Sleepers; 3] {
        [&self.for_item, &self.for_room, &self.for_settling]
    }

    /// Follows a failed poll: pauses and polls until one succeeds, or says that none ever will.
    /// Sleeps only while not `ready`.
    #[inline(never)]
    pub fn retry(
        &self,
        waiter: &mut Waiter,
        sleepers: &Sleepers,
        poll: &mut dyn FnMut() -> Result<bool, Closed>,
        ready: &dyn Fn() -> bool,
    ) -> Result<(), Closed> {
        let mut earlier = 0u32;
        loop {
            waiter.failed_polls += 1;
            self.check_open()?;
            let stayed_up = waiter.wait.pause(earlier) == Next::Sleep && sleepers.sleep_unless(ready);
            if poll()? {
                return Ok(());
            }
            if stayed_up {
                // The tallies promised more than the poll found. A call may have been
                // preempted halfway, and need this core.
                yield_now();
            }
            earlier = earlier.saturating_add(1);
        }
    }
}

/// One thread's wait for one kind of thing.
pub struct Waiter {
    pub wait: Box<dyn Wait>,
    pub failed_polls: u64,
    /// The thread's tally when its last wait began.
    tally: u64,
}

impl Waiter {
    pub fn new(wait: Box<dyn Wait>) -> Waiter {
        Waiter { wait, failed_polls: 0, tally: 0 }
    }

    /// `tally` counts the calls that this waiter waits for.
    pub fn begin(&mut self, tally: &AtomicU64) -> &mut Waiter {
        let before = std::mem::replace(&mut self.tally, tally.load(Relaxed));
        self.wait.begin(self.tally - before);
        self
    }
}
