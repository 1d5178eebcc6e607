//! Any [`Queue`] paired with any [`Wait`].

use std::{marker::PhantomData, sync::OnceLock};

use crossbeam::utils::CachePadded;

use super::{
    Closed, Lane, Port, Queue, Setup,
    blame::in_queue,
    fences::Fences,
    sleepers::Sleepers,
    wait::{Next, Sleeps, Wait},
};
use crate::sync::{
    atomic::{
        AtomicBool, AtomicIsize,
        Ordering::{Acquire, Relaxed, Release},
        fence,
    },
    yield_now,
};

pub struct Polled<H, W> {
    handles: H,
    deal_limit: usize,
    fences: Fences,
    signals: CachePadded<Signals>,
    /// The length of a queue that cannot tell its own. Raised before a push and lowered after a
    /// pop, so never too low. Relaxed: the fences order it, as they do a queue's own length.
    count: CachePadded<AtomicIsize>,
    /// Settled by the first port, since a count is right only if every port keeps it.
    counts: OnceLock<bool>,
    wait: PhantomData<fn() -> W>,
}

/// Read on every move, and written only when a thread sleeps or wakes.
#[derive(Default)]
struct Signals {
    /// Relaxed: it carries no data, and sleepers learn of it under their own lock.
    closed: AtomicBool,
    for_token: Sleepers,
    for_room: Sleepers,
    for_end: Sleepers,
}

impl Signals {
    #[inline(always)]
    fn check_open(&self) -> Result<(), Closed> {
        if self.closed.load(Relaxed) { Err(Closed) } else { Ok(()) }
    }
}

impl<H, W: Wait> Polled<H, W> {
    pub fn new(handles: H, setup: &Setup) -> Self {
        Polled {
            handles,
            deal_limit: setup.deal_limit(),
            fences: if W::SLEEPS == Sleeps::Rarely { Fences::lopsided_if_possible() } else { Fences::Even },
            signals: Default::default(),
            count: Default::default(),
            counts: OnceLock::new(),
            wait: PhantomData,
        }
    }

    pub(super) fn open_port<Q: Queue>(&self, thread: usize) -> PolledPort<'_, Q, W>
    where
        H: Fn(usize) -> Q,
    {
        let queue = in_queue(|| (self.handles)(thread));
        let lacks_len = in_queue(|| queue.len()).is_none();
        PolledPort {
            count: self.counts.get_or_init(|| lacks_len).then_some(&self.count),
            queue,
            wait: W::new(thread, self.deal_limit),
            fences: self.fences,
            signals: &self.signals,
            deal_limit: self.deal_limit,
            failed_polls: 0,
        }
    }
}

impl<H, Q, W> Lane for Polled<H, W>
where
    H: Fn(usize) -> Q + Send + Sync + 'static,
    Q: Queue,
    W: Wait,
{
    fn port(&self, thread: usize) -> impl Port {
        self.open_port(thread)
    }

    fn close(&self) {
        let Signals { closed, for_token, for_room, for_end } = &*self.signals;
        closed.store(true, Relaxed);
        [for_token, for_room, for_end].into_iter().for_each(Sleepers::close);
    }
}

pub(super) struct PolledPort<'a, Q, W> {
    queue: Q,
    count: Option<&'a AtomicIsize>,
    wait: W,
    fences: Fences,
    signals: &'a Signals,
    deal_limit: usize,
    failed_polls: u64,
}

impl<Q: Queue, W: Wait> PolledPort<'_, Q, W> {
    #[inline(always)]
    fn len(&self) -> usize {
        match self.count {
            Some(count) => count.load(Relaxed).max(0) as usize,
            // A queue that cannot tell just now: too high is safe.
            None => in_queue(|| self.queue.len()).unwrap_or(usize::MAX),
        }
    }

    #[inline(always)]
    fn add_to_count(&self, change: isize) {
        if let Some(count) = self.count {
            count.fetch_add(change, Relaxed);
        }
    }

    #[inline(always)]
    fn has_room(&self) -> bool {
        self.len() <= self.deal_limit
    }

    #[inline(always)]
    fn has_token(&self) -> bool {
        self.len() > 0
    }

    #[inline(always)]
    fn push(&mut self, token: u32) -> Option<()> {
        self.add_to_count(1);
        // Release: pairs with the Acquire in `pop`, so tallies and timestamps travel with a token
        // even through a queue that is itself relaxed.
        fence(Release);
        in_queue(|| self.queue.try_push(token)).inspect_err(|_| self.add_to_count(-1)).ok()?;
        if W::SLEEPS != Sleeps::Never {
            self.fences.after_change();
            if self.signals.for_token.any() {
                self.signals.for_token.wake_one();
            }
        }
        Some(())
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<u32> {
        if self.count.is_some_and(|count| count.load(Relaxed) == 0) {
            return None;
        }
        let token = in_queue(|| self.queue.try_pop())?;
        // Acquire: pairs with the Release in `push`.
        fence(Acquire);
        self.add_to_count(-1);
        self.offer_room();
        Some(token)
    }

    /// Follows a pop.
    #[inline(always)]
    pub(super) fn offer_room(&self) {
        if W::SLEEPS != Sleeps::Never {
            self.fences.after_change();
            if self.signals.for_room.any() && self.has_room() {
                self.signals.for_room.wake_one();
            }
        }
    }

    /// A player found the queue empty, so the game may be over.
    pub(super) fn wake_dealer(&self) {
        if W::SLEEPS != Sleeps::Never {
            self.fences.after_change();
            for sleepers in [&self.signals.for_end, &self.signals.for_room] {
                if sleepers.any() {
                    sleepers.wake_one();
                }
            }
        }
    }

    /// A player's last look before it sleeps. Its own polls may have made the length seem too high
    /// to a dealer who is now asleep.
    fn has_token_or_hands_over(&self) -> bool {
        let has_token = self.has_token();
        self.fences.after_change();
        if !has_token && self.signals.for_room.any() {
            self.signals.for_room.wake_one();
        }
        has_token
    }

    /// Follows a failed `poll`: pauses and polls until it succeeds. Sleeps only while not `ready`.
    #[inline(never)]
    fn retry<T>(
        &mut self,
        sleepers: &Sleepers,
        poll: impl Fn(&mut Self) -> Option<T>,
        ready: impl Fn(&Self) -> bool,
    ) -> Result<T, Closed> {
        let mut earlier = 0u32;
        loop {
            self.failed_polls += 1;
            self.signals.check_open()?;
            let stayed_up = self.wait.pause(earlier) == Next::Sleep
                && sleepers.sleep_unless(self.fences, || ready(self))?;
            if let Some(found) = poll(self) {
                return Ok(found);
            }
            if stayed_up {
                // The length promised more than the poll found. A call may have been
                // preempted halfway, and need this core.
                yield_now();
            }
            earlier = earlier.saturating_add(1);
        }
    }
}

impl<Q: Queue, W: Wait> Port for PolledPort<'_, Q, W> {
    #[inline(always)]
    fn put(&mut self, token: u32) -> Result<(), Closed> {
        match self.push(token) {
            Some(()) => Ok(()),
            // There is always space, so "full" is false and nobody would end a sleep.
            None => self.retry(&self.signals.for_room, |port| port.push(token), |_| true),
        }
    }

    #[inline(always)]
    fn take(&mut self) -> Result<u32, Closed> {
        self.signals.check_open()?;
        if let Some(token) = self.pop() {
            return Ok(token);
        }
        self.wake_dealer();
        self.retry(&self.signals.for_token, Self::pop, Self::has_token_or_hands_over)
    }

    #[inline(always)]
    fn await_room(&mut self) -> Result<(), Closed> {
        self.signals.check_open()?;
        if self.has_room() {
            return Ok(());
        }
        self.retry(&self.signals.for_room, |port| port.has_room().then_some(()), Self::has_room)
    }

    fn await_token(&mut self) -> Result<(), Closed> {
        self.signals.check_open()?;
        if self.has_token() {
            return Ok(());
        }
        self.wake_dealer();
        self.retry(
            &self.signals.for_token,
            |port| port.has_token().then_some(()),
            Self::has_token_or_hands_over,
        )
    }

    fn await_end(&mut self, over: &dyn Fn() -> bool) -> Result<(), Closed> {
        if over() {
            return Ok(());
        }
        self.retry(&self.signals.for_end, |_| over().then_some(()), |_| over())
    }

    fn failed_polls(&self) -> u64 {
        self.failed_polls
    }
}
