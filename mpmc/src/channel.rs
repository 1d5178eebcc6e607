//! What a channel's ends share: the queue, the sleepers of each side, and the counts of ends.

use std::{
    alloc::{Layout, handle_alloc_error},
    collections::VecDeque,
    ptr::NonNull,
};

use crate::{
    memory,
    queue::{Queue, Refusal, Storage},
    sync::{
        Liveness, Padded,
        atomic::{
            AtomicBool, AtomicUsize,
            Ordering::{AcqRel, Relaxed},
        },
    },
    unwind::despite_a_panic,
    wait::{Attempt, Need, Shape, Sleepers, Source},
};

/// A channel that must not allocate has room for this many sleepers on each side.
const SLEEPERS_AT_ONCE: usize = 64;

pub struct Channel<T> {
    pub queue: Queue<T>,
    /// Every call reads this, and it is written only as calls sleep and wake. It is indexed by their `Need`.
    sleepers: Padded<[Sleepers; 2]>,
    counts: Padded<Counts>,
}

struct Counts {
    /// It is indexed by the `Need` of that side's ends.
    ends: [AtomicUsize; 2],
    /// Set by the first side to be gone. The second frees the channel.
    is_half_gone: AtomicBool,
    is_bounded: bool,
    liveness: Liveness,
}

impl<T> Channel<T> {
    #[inline(always)]
    fn sleepers_for(&self, need: Need) -> &Sleepers {
        &self.sleepers.0[need as usize]
    }

    pub fn capacity(&self) -> Option<usize> {
        self.counts.0.is_bounded.then(|| self.queue.capacity())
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
        self.queue.push(unsent).map(|()| self.sleepers_for(Need::Item).notify(1))
    }

    pub fn send_many_now(&self, items: &mut VecDeque<T>) -> usize {
        let count = self.queue.push_many(items);
        self.sleepers_for(Need::Item).notify(count);
        count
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
        let item = self.queue.pop()?;
        self.sleepers_for(Need::Room).notify(1);
        Ok(item)
    }

    pub fn receive_many_now(&self, into: &mut Vec<T>, most: usize) -> Result<usize, Refusal> {
        let count = self.queue.pop_many(into, most)?;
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

    /// Closes the channel, since the last end with this need has gone.
    fn close(&self, gone: Need) {
        if !self.is_closed(gone) {
            self.queue.close();
        }
        match gone {
            Need::Room => self.sleepers_for(Need::Item).close(),
            Need::Item => {
                despite_a_panic(|| self.sleepers_for(Need::Room).close(), || self.drop_items());
                self.drop_items();
            }
        }
    }

    /// Drops the items of a closed channel. If one panics, the rest are still dropped.
    fn drop_items(&self) {
        while let Ok(item) = self.queue.pop() {
            despite_a_panic(|| drop(item), || self.drop_items());
        }
    }
}

impl<T> Source for Channel<T> {
    fn seems_ready(&self, need: Need) -> bool {
        match need {
            Need::Room => self.queue.seems_ready_to_push(),
            Need::Item => self.queue.seems_ready_to_pop() || self.is_closed(need),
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

    fn has_rivals(&self, need: Need) -> bool {
        // Relaxed: it is a hint.
        self.counts.0.ends[need as usize].load(Relaxed) > 1 || self.sleepers_for(need).has_any()
    }

    fn received(&self) -> u64 {
        self.queue.received()
    }

    fn shape(&self, need: Need) -> Shape {
        let (capacity, lane) = self.queue.capacity_and_lane(need == Need::Room);
        Shape { capacity, lane }
    }
}

/// One counted end of a channel. An `Arc` would cost each clone a second exchange.
pub struct End<T, const IS_SENDER: bool>(NonNull<Channel<T>>);

// SAFETY: an end is a shared reference to a channel, which is `Sync` and `Send` for such items.
unsafe impl<T: Send, const IS_SENDER: bool> Send for End<T, IS_SENDER> {}
// SAFETY: as above.
unsafe impl<T: Send, const IS_SENDER: bool> Sync for End<T, IS_SENDER> {}

/// The first end of each side of a channel on `queue`.
pub fn open<T>(queue: Queue<T>, is_bounded: bool, storage: Storage) -> (End<T, true>, End<T, false>) {
    let sleepers = || Sleepers::new(if storage == Storage::Fixed { SLEEPERS_AT_ONCE } else { 0 });
    let layout = Layout::new::<Channel<T>>();
    let place = memory::allocate(layout).unwrap_or_else(|| handle_alloc_error(layout)).cast::<Channel<T>>();
    let channel = Channel {
        queue,
        sleepers: Padded([sleepers(), sleepers()]),
        counts: Padded(Counts {
            ends: [AtomicUsize::new(1), AtomicUsize::new(1)],
            is_half_gone: AtomicBool::new(false),
            is_bounded,
            liveness: Liveness::new(),
        }),
    };
    // SAFETY: the memory is fresh, and has a channel's layout.
    unsafe { place.as_ptr().write(channel) };
    (End(place), End(place))
}

impl<T, const IS_SENDER: bool> End<T, IS_SENDER> {
    const NEED: Need = if IS_SENDER { Need::Room } else { Need::Item };

    #[inline(always)]
    pub fn channel(&self) -> &Channel<T> {
        // SAFETY: the channel is freed only once both sides' counts are zero, and this end is counted.
        let channel = unsafe { self.0.as_ref() };
        channel.counts.0.liveness.touch();
        channel
    }

    fn count(&self) -> &AtomicUsize {
        &self.channel().counts.0.ends[Self::NEED as usize]
    }

    /// # Safety
    ///
    /// This was the last end of its side, and is not used again.
    unsafe fn leave(&self) {
        // AcqRel: the side that frees the channel sees all that the other did.
        if self.channel().counts.0.is_half_gone.swap(true, AcqRel) {
            self.channel().counts.0.liveness.end();
            // SAFETY: it came from `open`, and both sides are now done with it.
            unsafe {
                self.0.as_ptr().drop_in_place();
                memory::free(self.0.as_ptr().cast(), Layout::new::<Channel<T>>());
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn drop_the_last(&self) {
        // SAFETY: only `drop` calls this, for the last end. Either `leave` runs, and not both.
        let leave = || unsafe { self.leave() };
        despite_a_panic(|| self.channel().close(Self::NEED), leave);
        leave();
    }
}

impl<T, const IS_SENDER: bool> Clone for End<T, IS_SENDER> {
    #[inline]
    fn clone(&self) -> Self {
        // Relaxed: this end keeps the channel alive meanwhile.
        if self.count().fetch_add(1, Relaxed) > usize::MAX / 2 {
            // Only leaked ends come to this, and a count that wrapped would free the channel under them.
            std::process::abort();
        }
        End(self.0)
    }
}

impl<T, const IS_SENDER: bool> Drop for End<T, IS_SENDER> {
    #[inline]
    fn drop(&mut self) {
        // AcqRel: publishes this end's work, and gathers that of the others for the last to go.
        if self.count().fetch_sub(1, AcqRel) == 1 {
            self.drop_the_last();
        }
    }
}
