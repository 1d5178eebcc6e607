//! The lane that pairs any queue's calls that never wait with any of our waits.

use std::{any::Any, mem::ManuallyDrop, sync::LazyLock};

use crossbeam_utils::CachePadded;

use super::{Caller, Inbox, Lane, Outbox, Receiver, Run, Sender};
use crate::{
    adapter::{Handle, Handles, Layout, Payload, in_queue},
    strategy::{
        sleep::{ClosedFlag, Sleepers, Waiter},
        wait::{FIRST_RUN, Policy, Sleeps, WaitFor},
    },
    sync::atomic::{
        AtomicU64, AtomicUsize,
        Ordering::{Acquire, Relaxed, Release},
        fence,
    },
    threads::Closed,
};

/// One thread's handle, with the types of its queue and items erased. A run ends early when a call
/// fails, or when the `others` may be asleep and must be told of each item at once.
pub trait PolledHandle {
    fn prepare(&mut self, run: Run);

    /// Takes what it sends off `run`. Tells whether a call failed.
    fn try_send(&mut self, run: &mut Run, others: &Sleepers) -> bool;

    /// Tells whether a call failed.
    fn try_recv(&mut self, inbox: &mut Inbox, others: &Sleepers) -> bool;

    fn refuses_when_full(&self) -> bool;

    fn ends(&mut self) -> &mut dyn Any;
    /// Drops the item that has just been refused. Gives its token, if there is one.
    fn discard(&mut self) -> Option<u32>;
    /// Sets its end aside and sends on a clone, or drops that clone again. Tells whether the end can be cloned.
    fn swap_clone(&mut self) -> bool;
}

/// The sleepers of a lane that has none of our waits.
pub static NOBODY: LazyLock<Sleepers> = LazyLock::new(|| Sleepers::new(Sleeps::Never));

impl dyn PolledHandle + '_ {
    /// As [`Sender::offer`], on a lane with none of our waits.
    pub fn offer(&mut self, run: &mut Run) -> Option<u32> {
        self.try_send(run, &NOBODY);
        self.discard().inspect(|_| run.skip(1))
    }

    /// As [`Sender::try_send_many`]. Returns how many it sent.
    pub fn try_send_many(&mut self, outbox: &mut Outbox, caller: Caller) -> usize {
        outbox.is_looped = caller.is_none();
        caller.map_or(0, |caller| caller.try_send(self.ends(), outbox))
    }

    /// As [`Receiver::try_recv_many`], on a lane with none of our waits.
    pub fn try_recv_many(&mut self, inbox: &mut Inbox, caller: Caller) {
        match caller {
            Some(caller) => caller.try_recv(self.ends(), inbox),
            None => inbox.is_dry = self.try_recv(inbox, &NOBODY),
        }
    }
}

/// An open queue, of any type.
pub type PolledHandles = Handles<Box<dyn PolledHandle>>;

pub fn polled_handles<H: Handle + 'static>(handles: Handles<H>) -> PolledHandles {
    Box::new(move |thread| Box::new(Typed::new(handles(thread))))
}

/// A handle, with the item that it is to send next if that has been built. It has cache lines of its
/// own, since a queue may keep its cursors in it.
#[repr(align(128))]
pub struct Typed<H: Handle> {
    /// `None` only during a run.
    handle: Option<H>,
    prepared: Option<H::Item>,
    /// Its own end, while `handle` is a clone of that.
    set_aside: Option<H>,
}

const NO_RUN_AFTER_PANIC: &str = "no run follows a panic";

impl<H: Handle> Typed<H> {
    pub fn new(handle: H) -> Typed<H> {
        Typed { handle: Some(handle), prepared: None, set_aside: None }
    }

    /// The handle and its next item, for a lane that makes calls of its own.
    #[inline(always)]
    pub fn parts(&mut self) -> (&mut H, &mut Option<H::Item>) {
        (self.handle.as_mut().expect(NO_RUN_AFTER_PANIC), &mut self.prepared)
    }
}

/// Runs `run` on the handle in `home`. A small one is moved to a local for that long, so that its cursors can stay in
/// registers, as they would in a user's own loop. A panic leaks it: a guard to put it back would pin it to memory.
#[inline(always)]
fn with_handle<H, R>(home: &mut Option<H>, run: impl FnOnce(&mut H) -> R) -> R {
    const MOST_BYTES_TO_MOVE: usize = 96;
    if const { size_of::<H>() > MOST_BYTES_TO_MOVE } {
        return run(home.as_mut().expect(NO_RUN_AFTER_PANIC));
    }
    let mut handle = ManuallyDrop::new(home.take().expect(NO_RUN_AFTER_PANIC));
    let result = run(&mut handle);
    // What this replaces is `None`, and forgetting that spares each copy of the loop a handle's destructor.
    std::mem::forget(home.replace(ManuallyDrop::into_inner(handle)));
    result
}

impl<H: Handle + 'static> PolledHandle for Typed<H> {
    fn prepare(&mut self, run: Run) {
        self.prepared = Some(run.build());
    }

    fn try_send(&mut self, run: &mut Run, others: &Sleepers) -> bool {
        let mut rest = *run;
        let mut item = rest.first_item(&mut self.prepared);
        let failed = with_handle(&mut self.handle, |handle| {
            loop {
                if let Err(refused) = handle.try_send(item) {
                    self.prepared = Some(refused);
                    break true;
                }
                if others.are_on_alert() {
                    rest.skip(1);
                    break false;
                }
                let Some(next) = rest.next_item() else { break false };
                item = next;
            }
        });
        *run = rest;
        failed
    }

    fn try_recv(&mut self, inbox: &mut Inbox, others: &Sleepers) -> bool {
        let mut len = 0;
        let failed = with_handle(&mut self.handle, |handle| {
            loop {
                let Some(item) = handle.try_recv() else { break true };
                if !inbox.accept(item, &mut len) || others.are_on_alert() {
                    break false;
                }
            }
        });
        inbox.end(len);
        failed
    }

    fn refuses_when_full(&self) -> bool {
        self.handle.as_ref().is_some_and(H::refuses_when_full)
    }

    fn ends(&mut self) -> &mut dyn Any {
        self.parts().0
    }

    fn discard(&mut self) -> Option<u32> {
        self.prepared.take().map(|item| item.token())
    }

    fn swap_clone(&mut self) -> bool {
        match self.set_aside.take() {
            Some(own) => in_queue!(drop(self.handle.replace(own))),
            None => {
                let Some(clone) = self.parts().0.clone_sender() else { return false };
                self.set_aside = self.handle.replace(clone);
            }
        }
        true
    }
}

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
