//! The shared lane that pairs any queue with any of our waits.

use std::sync::OnceLock;

use crossbeam_utils::CachePadded;

use super::{
    Condition, Port, SharedLane,
    signals::{CallCounts, Signals, count_one},
};
use crate::{
    adapter::{Handle, Handles, Layout},
    measure::Meter,
    strategy::{
        sleep::Waiter,
        wait::{FIRST_RUN, LONGEST_RUN, Policy, WaitFor},
    },
    sync::{
        atomic::{
            AtomicUsize,
            Ordering::{Acquire, Relaxed, Release, SeqCst},
            fence,
        },
        yield_now,
    },
    threads::{Closed, ThreadError},
    workload::numbers::Numbers,
};

/// A stale length could stay too high, so one poll in this many asks the threads' counts instead.
const POLLS_PER_RECOUNT: u32 = 32;

/// A channel's own blocking receive.
pub type BlockingRecv<H> = fn(&mut H) -> Option<u32>;

/// A queue of tokens under one of our waits.
pub struct SharedPolled<H> {
    handles: Handles<H>,
    policy: &'static Policy,
    capacity: usize,
    /// Takes the place of a player's wait. A channel cannot wait for a length, so the dealer still polls.
    blocking_recv: Option<BlockingRecv<H>>,
    signals: CachePadded<Signals>,
    /// The length of a queue that cannot tell its own. Raised before a put and lowered after a take, so
    /// never too low. Relaxed: it carries no data.
    count: CachePadded<AtomicUsize>,
    /// Settled by the first port, since a count is right only if every port keeps it.
    is_counted: OnceLock<bool>,
}

impl<H: Handle<Item = u32>> SharedPolled<H> {
    pub fn new(
        handles: Handles<H>,
        layout: &Layout,
        policy: &'static Policy,
        blocking_recv: Option<BlockingRecv<H>>,
    ) -> Self {
        SharedPolled {
            handles,
            policy,
            capacity: layout.capacity.unwrap_or(usize::MAX),
            blocking_recv,
            signals: Signals::new(layout.threads(), policy.sleeps).into(),
            count: Default::default(),
            is_counted: OnceLock::new(),
        }
    }

    /// As [`SharedLane::port`], with its type kept.
    pub fn typed_port(&self, thread: usize) -> impl Port {
        let handle = (self.handles)(thread);
        let lacks_len = handle.len().is_none();
        let SharedPolled { policy, capacity, signals, .. } = self;
        PolledPort {
            queue: Counted {
                handle,
                count: self.is_counted.get_or_init(|| lacks_len).then_some(&self.count),
                counts: &signals.counts[thread],
                signals,
            },
            for_token: Waiter::new(policy, WaitFor::Item { capacity: *capacity }, &signals.closed),
            for_room: Waiter::new(policy, WaitFor::Room { capacity: *capacity }, &signals.closed),
            blocking_recv: self.blocking_recv,
            rests_at: FIRST_RUN,
        }
    }
}

impl<H: Handle<Item = u32>> SharedLane for SharedPolled<H> {
    fn port(&self, thread: usize) -> Box<dyn Port + '_> {
        Box::new(self.typed_port(thread))
    }

    fn close(&self) {
        self.signals.close();
    }
}

/// A handle whose calls are counted, and wake whoever waits for them.
struct Counted<'a, H> {
    handle: H,
    count: Option<&'a AtomicUsize>,
    counts: &'a CallCounts,
    signals: &'a Signals,
}

impl<H: Handle<Item = u32>> Counted<'_, H> {
    #[inline(always)]
    fn len(&self) -> usize {
        match self.count {
            Some(count) => count.load(Relaxed),
            // A queue that cannot tell just now: too high is safe.
            None => self.handle.len().unwrap_or(usize::MAX),
        }
    }

    #[inline(always)]
    fn try_put(&mut self, token: u32) -> bool {
        if let Some(count) = self.count {
            count.fetch_add(1, Relaxed);
        }
        // Release: pairs with the Acquire in `after_take`, so a game's counts and timestamps travel with
        // a token even through a queue that is itself relaxed.
        fence(Release);
        if self.handle.try_send(token).is_err() {
            self.lower_count();
            return false;
        }
        count_one(&self.counts.puts);
        self.signals.for_token.notify(1);
        true
    }

    /// The one copy of `try_put` for the paths that are rare.
    #[inline(never)]
    fn try_put_again(&mut self, token: u32) -> bool {
        self.try_put(token)
    }

    #[inline(always)]
    fn try_take(&mut self) -> Option<u32> {
        if self.count.is_some_and(|count| count.load(Relaxed) == 0) {
            return None;
        }
        let token = self.handle.try_recv()?;
        self.after_take();
        Some(token)
    }

    #[inline(always)]
    fn after_take(&self) {
        // Acquire: pairs with the Release in `try_put`.
        fence(Acquire);
        self.lower_count();
        count_one(&self.counts.takes);
        self.signals.after_take();
    }

    #[inline(always)]
    fn lower_count(&self) {
        if let Some(count) = self.count {
            // It stops at 0, since a broken queue can give more than it was given.
            let _ = count.fetch_update(Relaxed, Relaxed, |len| len.checked_sub(1));
        }
    }
}

/// One thread's use of a polled shared lane.
#[repr(align(128))]
struct PolledPort<'a, H: Handle<Item = u32>> {
    queue: Counted<'a, H>,
    for_token: Waiter<'a>,
    for_room: Waiter<'a>,
    blocking_recv: Option<BlockingRecv<H>>,
    /// The count of takes at which its wait next gets a turn, though no poll may have failed.
    rests_at: u64,
}

impl<H: Handle<Item = u32>> PolledPort<'_, H> {
    #[inline(never)]
    fn await_put(&mut self, token: u32) -> Result<(), Closed> {
        let Counted { signals, counts, .. } = self.queue;
        let mut poll = || Ok(self.queue.try_put_again(token));
        // A shared lane always has room, so "full" is false and nobody would end a sleep.
        self.for_room.retry(counts.puts.load(Relaxed), &signals.for_room, &mut poll, &|| true)
    }

    #[inline(never)]
    fn await_take(&mut self) -> Result<u32, Closed> {
        let Counted { signals, counts, .. } = self.queue;
        signals.for_end.notify(1);
        if let Some(recv) = self.blocking_recv {
            self.for_token.failed_polls += 1;
            let token = recv(&mut self.queue.handle).ok_or(Closed)?;
            self.queue.after_take();
            return Ok(token);
        }
        let mut token = None;
        let mut poll = || {
            token = self.queue.try_take();
            Ok(token.is_some())
        };
        self.for_token
            .retry(counts.takes.load(Relaxed), &signals.for_token, &mut poll, &|| signals.len() > 0)?;
        token.ok_or(Closed)
    }

    #[inline(never)]
    fn await_slowly(&mut self, condition: Condition) -> Result<(), Closed> {
        let Counted { signals, counts, .. } = self.queue;
        let puts = counts.puts.load(Relaxed);
        match condition {
            Condition::NotEmpty => {
                signals.for_end.notify(1);
                let holds = || signals.len() > 0;
                self.for_token.retry(
                    counts.takes.load(Relaxed),
                    &signals.for_token,
                    &mut || Ok(holds()),
                    &holds,
                )
            }
            Condition::AtMost(most) => {
                if signals.room_at.load(Relaxed) != most {
                    signals.room_at.store(most, Relaxed);
                }
                let mut polls = 0u32;
                let mut poll = || {
                    polls = polls.wrapping_add(1);
                    let len = if polls.is_multiple_of(POLLS_PER_RECOUNT) {
                        signals.len()
                    } else {
                        self.queue.len()
                    };
                    Ok(len <= most)
                };
                self.for_room.retry(puts, &signals.for_room, &mut poll, &|| signals.len() <= most)
            }
            Condition::GameOver(is_over) => {
                self.for_room.retry(puts, &signals.for_end, &mut || Ok(is_over()), is_over)
            }
        }
    }

    #[cold]
    fn rest(&mut self) {
        self.queue.signals.relax();
        self.rests_at +=
            if self.blocking_recv.is_some() { LONGEST_RUN } else { self.for_token.after_a_run() };
    }

    /// Every thread holds a sending end, so the channel never closes. A thread that is blocked in it is
    /// woken by a token, finds the lane closed, and puts the next such token as it leaves.
    fn wake_a_blocked_thread(&mut self) {
        const TRIES: usize = 1_000;
        // SeqCst: of two threads that leave at once, one must see what the other has taken.
        fence(SeqCst);
        for _ in 0..TRIES {
            if self.queue.signals.len() > 0 || self.queue.try_put_again(0) {
                return;
            }
            yield_now();
        }
    }
}

impl<H: Handle<Item = u32>> Port for PolledPort<'_, H> {
    #[inline(always)]
    fn put(&mut self, token: u32) -> Result<(), Closed> {
        self.queue.signals.closed.check()?;
        if self.queue.try_put(token) { Ok(()) } else { self.await_put(token) }
    }

    #[inline(always)]
    fn take(&mut self) -> Result<u32, Closed> {
        if self.queue.counts.takes.load(Relaxed) >= self.rests_at {
            self.rest();
        }
        let token = match self.queue.try_take() {
            Some(token) => token,
            None => self.await_take()?,
        };
        // Afterwards, since the token may only be there to wake this thread.
        self.queue.signals.closed.check().map(|()| token)
    }

    #[inline(always)]
    fn await_that(&mut self, condition: Condition) -> Result<(), Closed> {
        let holds = match condition {
            Condition::NotEmpty => self.queue.signals.len() > 0,
            Condition::AtMost(most) => self.queue.len() <= most,
            Condition::GameOver(is_over) => is_over(),
        };
        if !holds {
            self.await_slowly(condition)?;
        }
        self.queue.signals.closed.check()
    }

    fn may_understate(&self) -> bool {
        !H::LEN_IS_NEVER_LOW && self.queue.count.is_none()
    }

    fn failed_polls(&self) -> u64 {
        self.for_token.failed_polls + self.for_room.failed_polls
    }

    fn play_numbers(&mut self, table: &Numbers, thread: usize, meter: &mut Meter) -> Result<(), ThreadError> {
        table.play_on(self, thread, meter)
    }
}

impl<H: Handle<Item = u32>> Drop for PolledPort<'_, H> {
    fn drop(&mut self) {
        self.queue.signals.close();
        if self.blocking_recv.is_some() && !std::thread::panicking() {
            self.wake_a_blocked_thread();
        }
    }
}
