//! The lane that pairs any queue's calls that never wait with any of our waits.

use crossbeam_utils::CachePadded;

use super::{Caller, Inbox, Lane, Outbox, PolledHandle, PolledHandles, Receiver, Run, Sender};
use crate::{
    adapter::Layout,
    strategy::{
        sleep::{ClosedFlag, Sleepers, Waiter},
        wait::{FIRST_RUN, Policy, WaitFor},
    },
    sync::atomic::{
        AtomicU64, AtomicUsize,
        Ordering::{Acquire, Relaxed, Release},
        fence,
    },
    threads::Closed,
};

/// A queue under one of our waits. Its fields are read on every run, and written only when a thread
/// sleeps, wakes or leaves.
#[repr(align(128))]
pub struct Polled {
    handles: PolledHandles,
    layout: Layout,
    policy: &'static Policy,
    closed: ClosedFlag,
    senders_left: AtomicUsize,
    for_item: Sleepers,
    for_room: Sleepers,
    /// The items that each thread has sent or received. Relaxed: the sleepers' fences order them.
    tallies: Box<[CachePadded<AtomicU64>]>,
}

impl Polled {
    pub fn new(handles: PolledHandles, layout: &Layout, policy: &'static Policy) -> Polled {
        Polled {
            handles,
            layout: layout.clone(),
            policy,
            closed: ClosedFlag::default(),
            senders_left: AtomicUsize::new(layout.senders.len()),
            for_item: Sleepers::new(policy.sleeps),
            for_room: Sleepers::new(policy.sleeps),
            tallies: (0..layout.threads()).map(|_| Default::default()).collect(),
        }
    }

    fn capacity(&self) -> usize {
        self.layout.capacity.unwrap_or(usize::MAX)
    }

    /// The length by the tallies. It is wrong only by runs that have yet to look for sleepers.
    fn len(&self) -> usize {
        let sum = |threads: &std::ops::Range<usize>| -> u64 {
            self.tallies[threads.clone()].iter().map(|tally| tally.load(Relaxed)).sum()
        };
        let received = sum(&self.layout.receivers);
        sum(&self.layout.senders).saturating_sub(received) as usize
    }

    fn is_drained(&self) -> bool {
        // Acquire: pairs with the Release as a sender leaves, so every send has then been tallied.
        self.senders_left.load(Acquire) == 0 && self.len() == 0
    }

    fn end(&self, thread: usize) -> End<'_> {
        End {
            lane: self,
            handle: (self.handles)(thread),
            tally: &self.tallies[thread],
            items: 0,
            failed: false,
        }
    }
}

impl Lane for Polled {
    fn sender(&self, thread: usize) -> Box<dyn Sender + '_> {
        let waiter = Waiter::new(self.policy, WaitFor::Room { capacity: self.capacity() }, &self.closed);
        Box::new(PolledSender { end: self.end(thread), waiter })
    }

    fn receiver(&self, thread: usize) -> Box<dyn Receiver + '_> {
        let waiter = Waiter::new(self.policy, WaitFor::Item { capacity: self.capacity() }, &self.closed);
        Box::new(PolledReceiver { end: self.end(thread), waiter, rests_at: FIRST_RUN })
    }

    fn close(&self) {
        self.closed.set();
        self.for_item.close();
        self.for_room.close();
    }
}

/// A handle whose runs are tallied, and wake whoever waits for them.
struct End<'a> {
    lane: &'a Polled,
    handle: Box<dyn PolledHandle>,
    tally: &'a AtomicU64,
    items: u64,
    /// The last run ended in a call that failed, so a wait comes before the next.
    failed: bool,
}

impl End<'_> {
    /// Tells whether anything was sent.
    #[inline(always)]
    fn try_send(&mut self, run: &mut Run) -> bool {
        let offered = run.len;
        self.failed = self.handle.try_send(run, &self.lane.for_item);
        self.publish((offered - run.len) as usize, &self.lane.for_item)
    }

    /// Tells whether anything was received.
    #[inline(always)]
    fn try_recv(&mut self, inbox: &mut Inbox) -> bool {
        self.failed = self.handle.try_recv(inbox, &self.lane.for_room);
        self.publish(inbox.tokens().len(), &self.lane.for_room)
    }

    #[inline(always)]
    fn publish(&mut self, items: usize, others: &Sleepers) -> bool {
        if items > 0 {
            self.items += items as u64;
            self.tally.store(self.items, Relaxed);
            others.notify(items);
        }
        items > 0
    }
}

/// The sending end of a polled lane.
#[repr(align(128))]
struct PolledSender<'a> {
    end: End<'a>,
    waiter: Waiter<'a>,
}

impl Sender for PolledSender<'_> {
    fn prepare(&mut self, run: Run) {
        self.end.handle.prepare(run);
    }

    fn send(&mut self, mut run: Run) -> Result<(), Closed> {
        // Release: pairs with the Acquire in `recv`, so a workload's counts and timestamps travel with
        // an item even through a queue that is itself relaxed.
        fence(Release);
        let PolledSender { end, waiter } = self;
        let lane = end.lane;
        while run.len > 0 {
            if end.failed {
                let has_room = || lane.len() < lane.capacity();
                waiter.retry(end.items, &lane.for_room, &mut || Ok(end.try_send(&mut run)), &has_room)?;
            } else {
                end.try_send(&mut run);
            }
        }
        Ok(())
    }

    fn offer(&mut self, run: &mut Run) -> Option<u32> {
        // Release: as in `send`.
        fence(Release);
        self.end.try_send(run);
        self.end.handle.discard().inspect(|_| run.skip(1))
    }

    fn swap_clone(&mut self) {
        self.end.handle.swap_clone();
    }

    fn try_send_many(&mut self, outbox: &mut Outbox, caller: Caller) {
        // Release: as in `send`.
        fence(Release);
        let end = &mut self.end;
        let sent = end.handle.try_send_many(outbox, caller);
        end.publish(sent, &end.lane.for_item);
    }

    fn failed_polls(&self) -> u64 {
        self.waiter.failed_polls
    }
}

impl Drop for PolledSender<'_> {
    fn drop(&mut self) {
        // Release: pairs with the Acquire in `is_drained`.
        if self.end.lane.senders_left.fetch_sub(1, Release) == 1 {
            self.end.lane.for_item.close();
        }
    }
}

/// The receiving end of a polled lane.
#[repr(align(128))]
struct PolledReceiver<'a> {
    end: End<'a>,
    waiter: Waiter<'a>,
    /// The count of items at which its wait next gets a turn, though no poll may have failed.
    rests_at: u64,
}

impl PolledReceiver<'_> {
    #[inline(always)]
    fn rest_if_due(&mut self) {
        if self.end.items >= self.rests_at {
            self.end.lane.for_item.relax();
            self.end.lane.for_room.relax();
            self.rests_at = self.end.items + self.waiter.after_a_run();
        }
    }
}

impl Receiver for PolledReceiver<'_> {
    fn try_recv_many(&mut self, inbox: &mut Inbox, caller: Caller) {
        self.rest_if_due();
        let end = &mut self.end;
        match caller {
            Some(caller) => {
                caller.try_recv(end.handle.ends(), inbox);
                end.failed = !end.publish(inbox.tokens().len(), &end.lane.for_room);
            }
            None => {
                end.try_recv(inbox);
                inbox.is_dry = end.failed;
            }
        }
        // Acquire: as in `recv`.
        fence(Acquire);
    }

    fn recv(&mut self, inbox: &mut Inbox) -> Result<(), Closed> {
        self.rest_if_due();
        let PolledReceiver { end, waiter, rests_at } = self;
        let lane = end.lane;
        inbox.limit(*rests_at - end.items);
        if end.failed || !end.try_recv(inbox) {
            let items = end.items;
            let mut poll = || match end.try_recv(inbox) {
                false if lane.is_drained() => Err(Closed),
                has_received => Ok(has_received),
            };
            waiter.retry(items, &lane.for_item, &mut poll, &|| lane.len() > 0)?;
        }
        // Acquire: pairs with the Release in `send`.
        fence(Acquire);
        Ok(())
    }

    fn failed_polls(&self) -> u64 {
        self.waiter.failed_polls
    }
}
