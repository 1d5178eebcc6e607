//! Any queue paired with any wait.

use std::sync::OnceLock;

use crossbeam_utils::CachePadded;

use super::signals::{Signals, Tally, Waiter, count_one};
use crate::{
    strategy::{
        Closed, Condition, Lane, Layout, Port,
        handle::{Handle, Handles},
        wait::{Awaited, Policy},
    },
    sync::{
        atomic::{
            AtomicUsize,
            Ordering::{Acquire, Relaxed, Release, SeqCst},
            fence,
        },
        yield_now,
    },
};

/// How a queue is to be used.
#[derive(Clone, Copy)]
pub struct Pairing {
    pub wait: &'static Policy,
    /// The queue has more room than the layout allows, so a count holds it to its capacity.
    pub held: bool,
    /// Its `len` is never too low.
    pub trusted_len: bool,
}

/// A channel's own blocking receive, which then takes the place of a receiver's wait.
pub type Block<H> = fn(&mut H) -> Option<<H as Handle>::Item>;

pub struct Polled<H: Handle> {
    handles: Handles<H>,
    pairing: Pairing,
    block: Option<Block<H>>,
    signals: CachePadded<Signals>,
    /// The length of a queue that is held, or cannot tell its own. Raised before a send and lowered
    /// after a receive, so never too low. Relaxed: it carries no data.
    count: CachePadded<AtomicUsize>,
    /// Settled by the first port, since a count is right only if every port keeps it.
    counts: OnceLock<bool>,
}

impl<H: Handle> Polled<H> {
    pub fn new(handles: Handles<H>, layout: &Layout, pairing: Pairing, block: Option<Block<H>>) -> Self {
        let signals = Signals::new(layout, pairing.wait.sleeps).into();
        Polled { handles, pairing, block, signals, count: Default::default(), counts: OnceLock::new() }
    }
}

impl<H: Handle + 'static> Lane for Polled<H> {
    type Item = H::Item;

    fn port(&self, thread: usize) -> impl Port<Item = H::Item> {
        let (handle, layout) = ((self.handles)(thread), &self.signals.layout);
        let counts = self.pairing.held || layout.is_shared() && handle.len().is_none();
        let capacity = layout.capacity.unwrap_or(usize::MAX);
        let waiter = |awaited| Waiter::new((self.pairing.wait.new)(awaited));
        PolledPort {
            queue: Tallied {
                handle,
                count: self.counts.get_or_init(|| counts).then_some(&self.count),
                most: if self.pairing.held { capacity } else { usize::MAX },
                tally: &self.signals.tallies[thread],
                signals: &self.signals,
            },
            for_item: waiter(Awaited::Item { capacity }),
            for_room: waiter(Awaited::Room { capacity }),
            block: self.block,
            trusted_len: self.pairing.trusted_len,
            is_sender: layout.senders.contains(&thread),
            run_ends: 8,
        }
    }

    fn close(&self) {
        self.signals.close();
    }
}

/// A handle whose calls are tallied, and wake whoever waits for them.
struct Tallied<'a, H> {
    handle: H,
    count: Option<&'a AtomicUsize>,
    most: usize,
    tally: &'a Tally,
    signals: &'a Signals,
}

impl<H: Handle> Tallied<'_, H> {
    #[inline(always)]
    fn len(&self) -> usize {
        match self.count {
            Some(count) => count.load(Relaxed),
            // A queue that cannot tell just now: too high is safe.
            None => self.handle.len().unwrap_or(usize::MAX),
        }
    }

    #[inline(always)]
    fn try_send(&mut self, item: H::Item) -> Result<(), H::Item> {
        let raise = |len| (len < self.most).then(|| len + 1);
        if self.count.is_some_and(|count| count.fetch_update(Relaxed, Relaxed, raise).is_err()) {
            return Err(item);
        }
        // Release: pairs with the Acquire in `received`, so a workload's counts and timestamps
        // travel with an item even through a queue that is itself relaxed.
        fence(Release);
        if let Err(item) = self.handle.try_send(item) {
            self.lower_count();
            return Err(item);
        }
        count_one(&self.tally.sent);
        self.signals.after_send();
        Ok(())
    }

    #[inline(always)]
    fn try_recv(&mut self) -> Option<H::Item> {
        if self.count.is_some_and(|count| count.load(Relaxed) == 0) {
            return None;
        }
        let item = self.handle.try_recv()?;
        self.received();
        Some(item)
    }

    #[inline(always)]
    fn received(&self) {
        // Acquire: pairs with the Release in `try_send`.
        fence(Acquire);
        self.lower_count();
        count_one(&self.tally.received);
        self.signals.after_recv();
    }

    #[inline(always)]
    fn lower_count(&self) {
        if let Some(count) = self.count {
            // It stops at 0, since a broken queue can give more than it was given.
            let _ = count.fetch_update(Relaxed, Relaxed, |len| len.checked_sub(1));
        }
    }
}

struct PolledPort<'a, H: Handle> {
    queue: Tallied<'a, H>,
    for_item: Waiter,
    for_room: Waiter,
    block: Option<Block<H>>,
    trusted_len: bool,
    is_sender: bool,
    /// The tally at which this run of receipts ends.
    run_ends: u64,
}

impl<H: Handle> PolledPort<'_, H> {
    #[inline(never)]
    fn await_send(&mut self, item: H::Item) -> Result<(), Closed> {
        let (signals, tally, mut item) = (self.queue.signals, self.queue.tally, Some(item));
        let mut poll = || {
            item = item.take().and_then(|item| self.queue.try_send(item).err());
            Ok(item.is_none())
        };
        // A shared lane always has room, so there "full" is false and nobody would end a sleep.
        let has_room =
            || signals.layout.is_shared() || signals.layout.capacity.is_none_or(|most| signals.len() < most);
        signals.retry(self.for_room.begin(&tally.sent), &signals.for_room, &mut poll, &has_room)
    }

    #[inline(never)]
    fn await_recv(&mut self) -> Result<H::Item, Closed> {
        let (signals, tally) = (self.queue.signals, self.queue.tally);
        signals.after_finding_empty();
        if let Some(block) = self.block {
            self.for_item.failed_polls += 1;
            let item = block(&mut self.queue.handle).ok_or(Closed)?;
            self.queue.received();
            return Ok(item);
        }
        let mut item = None;
        let mut poll = || {
            item = self.queue.try_recv();
            let is_over = item.is_none() && signals.senders_have_left() && signals.len() == 0;
            if is_over { Err(Closed) } else { Ok(item.is_some()) }
        };
        signals.retry(self.for_item.begin(&tally.received), &signals.for_item, &mut poll, &|| {
            signals.len() > 0
        })?;
        item.ok_or(Closed)
    }

    #[inline(never)]
    fn await_slowly(&mut self, condition: Condition) -> Result<(), Closed> {
        let (queue, signals, tally) = (&self.queue, self.queue.signals, self.queue.tally);
        match condition {
            Condition::NotEmpty => {
                signals.after_finding_empty();
                let holds = || signals.len() > 0;
                signals.retry(
                    self.for_item.begin(&tally.received),
                    &signals.for_item,
                    &mut || Ok(holds()),
                    &holds,
                )
            }
            Condition::AtMost(most) => {
                if signals.room_at.load(Relaxed) != most {
                    signals.room_at.store(most, Relaxed);
                }
                // A stale length could stay too high, so now and then the tallies are asked instead.
                let mut asks_tallies = (0..8).map(|poll| poll == 7 && !self.trusted_len).cycle();
                let mut poll = || {
                    Ok(if asks_tallies.next() == Some(true) { signals.len() } else { queue.len() } <= most)
                };
                signals.retry(self.for_room.begin(&tally.sent), &signals.for_room, &mut poll, &|| {
                    signals.len() <= most
                })
            }
            Condition::Settled(holds) => signals.retry(
                self.for_room.begin(&tally.sent),
                &signals.for_settling,
                &mut || Ok(holds()),
                holds,
            ),
        }
    }

    /// Every thread holds a sending end, so the channel never closes. One that is blocked in it is
    /// woken by an item, finds the lane closed, and sends the next such item as it leaves.
    fn pass_the_word(&mut self) {
        const TRIES: usize = 1_000;
        // SeqCst: of two threads that leave at once, one must see what the other has received.
        fence(SeqCst);
        for _ in 0..TRIES {
            if self.queue.signals.len() > 0 || self.queue.try_send(Default::default()).is_ok() {
                return;
            }
            yield_now();
        }
    }
}

impl<H: Handle> Port for PolledPort<'_, H> {
    type Item = H::Item;

    #[inline(always)]
    fn send(&mut self, item: H::Item) -> Result<(), Closed> {
        self.queue.signals.check_open()?;
        self.queue.try_send(item).or_else(|item| self.await_send(item))
    }

    #[inline(always)]
    fn recv(&mut self) -> Result<H::Item, Closed> {
        if self.queue.tally.received.load(Relaxed) >= self.run_ends {
            self.run_ends +=
                self.queue.signals.after_a_run(self.block.is_none().then_some(&mut self.for_item));
        }
        let item = match self.queue.try_recv() {
            Some(item) => item,
            None => self.await_recv()?,
        };
        // Afterwards, since the item may be the word that the lane has closed.
        self.queue.signals.check_open().map(|()| item)
    }

    #[inline(always)]
    fn await_that(&mut self, condition: Condition) -> Result<(), Closed> {
        let holds = match condition {
            Condition::NotEmpty => self.queue.signals.len() > 0,
            Condition::AtMost(most) => self.queue.len() <= most,
            Condition::Settled(holds) => holds(),
        };
        if !holds {
            self.await_slowly(condition)?;
        }
        self.queue.signals.check_open()
    }

    fn may_understate(&self) -> bool {
        !self.trusted_len && self.queue.count.is_none()
    }

    fn failed_polls(&self) -> u64 {
        self.for_item.failed_polls + self.for_room.failed_polls
    }
}

impl<H: Handle> Drop for PolledPort<'_, H> {
    fn drop(&mut self) {
        let signals = self.queue.signals;
        if signals.layout.is_shared() {
            signals.close();
            if self.block.is_some() && !std::thread::panicking() {
                self.pass_the_word();
            }
        } else if self.is_sender {
            signals.sender_leaves();
        }
    }
}
