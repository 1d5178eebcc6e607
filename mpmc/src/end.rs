//! The counted ends that keep a channel alive, and close it when one side has gone.

use std::{
    alloc::{handle_alloc_error, Layout},
    ops::Deref,
    ptr::NonNull,
};

use crate::{
    memory,
    sync::{
        atomic::{
            AtomicBool, AtomicUsize,
            Ordering::{AcqRel, Acquire, Relaxed},
        },
        Liveness,
    },
    unwind::despite_a_panic,
    wait::{LatestFuture, Need, Side, Source},
};

/// A flavour that has both senders and receivers.
pub trait Channel: Source {
    /// It gives the same each time, and only the ends change them.
    fn counts(&self) -> &Counts;

    /// Closes the channel, since the last end with this need has gone.
    fn close(&self, gone: Need);
}

pub struct Counts {
    /// It is indexed by the `Need` of that side's ends.
    ends: [AtomicUsize; 2],
    /// Set by the first side to be gone. The second frees the channel.
    is_half_gone: AtomicBool,
    liveness: Liveness,
}

impl Counts {
    #[inline]
    pub fn new() -> Counts {
        Counts {
            ends: [AtomicUsize::new(1), AtomicUsize::new(1)],
            is_half_gone: AtomicBool::new(false),
            liveness: Liveness::new(),
        }
    }

    pub fn has_several(&self, need: Need) -> bool {
        // Relaxed: it is a hint.
        self.ends[need as usize].load(Relaxed) > 1
    }
}

/// One counted end of a channel. An `Arc` would cost each clone a second exchange.
pub struct End<C: Channel, const IS_SENDER: bool> {
    channel: NonNull<C>,
    latest: LatestFuture,
}

// SAFETY: an end is a shared reference to its channel, and the last drops it, as with an `Arc`.
unsafe impl<C: Channel + Send + Sync, const IS_SENDER: bool> Send for End<C, IS_SENDER> {}
// SAFETY: as above.
unsafe impl<C: Channel + Send + Sync, const IS_SENDER: bool> Sync for End<C, IS_SENDER> {}

/// The first end of each side of a channel. It is made only once it has its memory, which saves a copy.
#[inline]
pub fn open<C: Channel>(make: impl FnOnce() -> C) -> (End<C, true>, End<C, false>) {
    let layout = Layout::new::<C>();
    let channel = memory::allocate(layout).unwrap_or_else(|| handle_alloc_error(layout)).cast::<C>();
    // SAFETY: the memory is fresh, and has a channel's layout.
    unsafe { channel.as_ptr().write(make()) };
    (End { channel, latest: LatestFuture::new() }, End { channel, latest: LatestFuture::new() })
}

impl<C: Channel, const IS_SENDER: bool> Deref for End<C, IS_SENDER> {
    type Target = C;

    #[inline(always)]
    fn deref(&self) -> &C {
        // SAFETY: the channel is freed only once both sides' last ends have gone, and this end has not.
        let channel = unsafe { self.channel.as_ref() };
        channel.counts().liveness.touch();
        channel
    }
}

impl<C: Channel, const IS_SENDER: bool> End<C, IS_SENDER> {
    const NEED: Need = if IS_SENDER { Need::Room } else { Need::Item };

    #[inline(always)]
    pub fn side(&self) -> Side<'_> {
        Side { source: &**self, need: Self::NEED, latest: &self.latest }
    }

    pub fn is_of_the_same_channel(&self, other: &Self) -> bool {
        self.channel == other.channel
    }

    fn count(&self) -> &AtomicUsize {
        &self.counts().ends[Self::NEED as usize]
    }

    /// # Safety
    ///
    /// This was the last end of its side, and is not used again.
    unsafe fn leave(&self) {
        // Acquire and AcqRel: the side that frees the channel sees all that the other did.
        let is_half_gone = &self.counts().is_half_gone;
        if is_half_gone.load(Acquire) || is_half_gone.swap(true, AcqRel) {
            self.counts().liveness.end();
            // SAFETY: it came from `open`, and both sides are now done with it.
            unsafe {
                self.channel.as_ptr().drop_in_place();
                memory::free(self.channel.as_ptr().cast(), Layout::new::<C>());
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn drop_the_last(&self) {
        // SAFETY: only `drop` calls this, for the last end. Either `leave` runs, and not both.
        let leave = || unsafe { self.leave() };
        despite_a_panic(|| self.close(Self::NEED), leave);
        leave();
    }
}

impl<C: Channel, const IS_SENDER: bool> Clone for End<C, IS_SENDER> {
    #[inline]
    fn clone(&self) -> Self {
        // Relaxed: this end keeps the channel alive meanwhile.
        if self.count().fetch_add(1, Relaxed) > usize::MAX / 2 {
            // Only leaked ends come to this, and a count that wrapped would free the channel under them.
            std::process::abort();
        }
        End { channel: self.channel, latest: LatestFuture::new() }
    }
}

impl<C: Channel, const IS_SENDER: bool> Drop for End<C, IS_SENDER> {
    #[inline]
    fn drop(&mut self) {
        let count_down = || {
            // AcqRel: publishes this end's work, and gathers that of the others for the last to go. An end that
            // is alone need not count down, since nobody can clone it now. Acquire: likewise gathers the others' work.
            if self.count().load(Acquire) == 1 || self.count().fetch_sub(1, AcqRel) == 1 {
                self.drop_the_last();
            }
        };
        // A future that was forgotten has left its place among the sleepers behind.
        despite_a_panic(|| self.latest.displace(&**self, Self::NEED), count_down);
        count_down();
    }
}
