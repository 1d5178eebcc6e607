//! The flavour of `bounded`, `unbounded` and `preallocated`: a queue, and the sleepers of each side.

use std::collections::VecDeque;

use crate::{
    end::{Channel, Counts},
    queue::{Queue, Refusal, Reservation, Storage},
    sync::{between_seq_cst_accesses, Padded},
    unwind::despite_a_panic,
    wait::{Attempt, Need, Shape, Sleepers, Source, Watched},
};

/// A channel that must not allocate has room for this many sleepers on each side.
const SLEEPERS_AT_ONCE: usize = 64;

pub struct Buffered<T> {
    pub queue: Queue<T>,
    /// Every call reads this, and it is written only as calls sleep and wake. It is indexed by their `Need`.
    sleepers: Padded<[Sleepers; 2]>,
    /// The counts of ends, and whether it is bounded.
    counts: Padded<(Counts, bool)>,
}

impl<T> Buffered<T> {
    #[inline]
    pub fn new(queue: Queue<T>, is_bounded: bool, storage: Storage) -> Buffered<T> {
        let sleepers = || Sleepers::new(if storage == Storage::Fixed { SLEEPERS_AT_ONCE } else { 0 });
        Buffered {
            queue,
            sleepers: Padded([sleepers(), sleepers()]),
            counts: Padded((Counts::new(), is_bounded)),
        }
    }

    #[inline(always)]
    fn sleepers_for(&self, need: Need) -> &Sleepers {
        &self.sleepers.0[need as usize]
    }

    pub fn capacity(&self) -> Option<usize> {
        self.counts.0 .1.then(|| self.queue.capacity())
    }

    /// A running send counts, as it does for `send_now`.
    pub fn is_full(&self) -> bool {
        self.capacity().is_some() && !self.has_room()
    }

    fn has_room(&self) -> bool {
        self.pass_voids();
        self.queue.has_room()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.pass_voids();
        self.queue.len()
    }

    /// Frees the places of sends that were called off, before any answer that they would falsify.
    #[inline]
    fn pass_voids(&self) {
        if self.queue.has_voids() {
            self.sleepers_for(Need::Room).notify(self.queue.pass_voids());
        }
    }

    /// Whether the side that meets this need has gone.
    pub fn is_closed(&self, need: Need) -> bool {
        self.sleepers_for(need).is_closed()
    }

    /// Sends `item` if that takes no more than the usual steps. A refusal means nothing.
    #[inline(always)]
    pub fn send_quickly(&self, item: T) -> Result<(), T> {
        self.queue.push_quickly(item).map(|()| self.sleepers_for(Need::Item).notify(1))
    }

    /// The same for an item that is in memory already. Tells whether it was sent.
    #[inline(always)]
    pub fn send_quickly_from(&self, unsent: &mut Option<T>) -> bool {
        self.queue.push_quickly_from(unsent).then(|| self.sleepers_for(Need::Item).notify(1)).is_some()
    }

    #[inline]
    pub fn send_now(&self, unsent: &mut Option<T>) -> Result<(), Refusal> {
        self.pass_voids();
        self.queue.push(unsent).map(|()| self.sleepers_for(Need::Item).notify(1))
    }

    pub fn send_many_now(&self, items: &mut VecDeque<T>) -> usize {
        self.pass_voids();
        let count = self.queue.push_many(items);
        self.sleepers_for(Need::Item).notify(count);
        count
    }

    pub fn reserve(&self) -> Result<Reservation<T>, Refusal> {
        self.pass_voids();
        self.queue.reserve()
    }

    /// Fills a reserved place, or with no item gives it up.
    ///
    /// # Safety
    ///
    /// The reservation came from this channel's queue.
    pub unsafe fn redeem(&self, reservation: Reservation<T>, item: Option<T>) {
        let is_void = item.is_none();
        // SAFETY: the caller promises the same.
        unsafe { self.queue.redeem(reservation, item) };
        between_seq_cst_accesses();
        if is_void {
            self.pass_voids();
        } else if self.queue.is_closed() {
            // The last receiver may have stopped at this place.
            self.drop_items();
        }
        self.sleepers_for(Need::Item).notify(1);
    }

    /// Receives an item if that takes no more than the usual steps. `None` means nothing.
    #[inline(always)]
    pub fn receive_quickly(&self) -> Option<T> {
        let item = self.queue.pop_quickly()?;
        self.sleepers_for(Need::Room).notify(1);
        Some(item)
    }

    #[inline]
    pub fn receive_now(&self) -> Result<T, Refusal> {
        let item = self.queue.pop(&|| self.sleepers_for(Need::Room).notify(1))?;
        self.sleepers_for(Need::Room).notify(1);
        Ok(item)
    }

    pub fn receive_many_now(&self, into: &mut Vec<T>, most: usize) -> Result<usize, Refusal> {
        let count = self.queue.pop_many(into, most, &|| self.sleepers_for(Need::Room).notify(1))?;
        self.sleepers_for(Need::Room).notify(count);
        Ok(count)
    }

    /// Makes a call that may have to wait. Unless it is settled at once, `wait` is given the means to repeat it.
    #[inline]
    pub fn settle<R>(
        &self,
        need: Need,
        mut call: impl FnMut(&Self) -> Result<R, Refusal>,
        wait: impl FnOnce(Attempt),
    ) -> Result<R, Refusal> {
        let mut outcome = Err(Refusal::NotNow);
        let mut attempt = || {
            outcome = call(self);
            !matches!(outcome, Err(Refusal::NotNow))
        };
        if !(self.seems_ready(need) && attempt()) {
            wait(&mut attempt);
        }
        outcome
    }

    /// Drops the items of a closed channel, as far as the first reserved place. If one panics, the rest are still dropped.
    fn drop_items(&self) {
        while let Ok(item) = self.queue.pop(&|| ()) {
            despite_a_panic(|| drop(item), || self.drop_items());
        }
    }
}

impl<T> Channel for Buffered<T> {
    #[inline(always)]
    fn counts(&self) -> &Counts {
        &self.counts.0 .0
    }

    fn close(&self, gone: Need) {
        if !self.is_closed(gone) {
            self.queue.close();
        }
        match gone {
            Need::Room => self.sleepers_for(Need::Item).close(),
            Need::Item => {
                between_seq_cst_accesses();
                despite_a_panic(|| self.sleepers_for(Need::Room).close(), || self.drop_items());
                self.drop_items();
            }
        }
    }
}

impl<T> Drop for Buffered<T> {
    /// Items are left only behind a place that was reserved when the last receiver went, and was then called off.
    fn drop(&mut self) {
        if self.queue.claimed() > 0 {
            self.drop_items();
        }
    }
}

impl<T> Watched for Buffered<T> {
    fn seems_ready(&self, need: Need) -> bool {
        match need {
            Need::Room => self.queue.seems_ready_to_push(),
            Need::Item => self.queue.seems_ready_to_pop() || self.is_closed(need),
        }
    }

    fn has_rivals(&self, need: Need) -> bool {
        self.counts().has_several(need) || self.sleepers_for(need).has_any()
    }

    fn received(&self) -> u64 {
        self.queue.received()
    }

    fn shape(&self, need: Need) -> Shape {
        let (capacity, lane) = self.queue.capacity_and_lane(need == Need::Room);
        Shape { capacity, lane }
    }
}

impl<T> Source for Buffered<T> {
    fn is_ready(&self, need: Need) -> bool {
        self.queue.is_closed()
            || match need {
                Need::Room => self.has_room(),
                Need::Item => self.len() > 0,
            }
    }

    fn taken(&self, need: Need) -> u64 {
        match need {
            Need::Room => self.queue.tail_position(),
            Need::Item => self.queue.received(),
        }
    }

    fn available(&self, need: Need) -> usize {
        match need {
            Need::Room => self.queue.capacity().saturating_sub(self.queue.claimed()),
            Need::Item => self.queue.claimed(),
        }
    }

    fn sleepers(&self, need: Need) -> &Sleepers {
        self.sleepers_for(need)
    }
}
