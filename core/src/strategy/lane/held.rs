//! Holds a lane whose queue has too much room, or must never be offered too much, to its capacity.
//!
//! Senders reserve room from a count that only they write, against what they last saw of the receivers'
//! tallies. So the two sides share a cache line only when a sender runs out of the room that it knows of.

use crossbeam_utils::CachePadded;

use super::{Caller, Inbox, Lane, Outbox, Receiver, Run, Sender};
use crate::{
    adapter::Layout,
    clock::work_if_any,
    strategy::{
        sleep::{ClosedFlag, Sleepers, Waiter},
        wait::{LONGEST_RUN, Policy, WaitFor},
    },
    sync::atomic::{
        AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
    threads::Closed,
};

/// Another lane, which is never offered more than the capacity.
#[repr(align(128))]
pub struct Held {
    inner: Box<dyn Lane>,
    capacity: u64,
    /// A receiver gives room back after each run, so this bounds how much it can keep back.
    longest_run: u64,
    policy: &'static Policy,
    first_receiver: usize,
    has_one_sender: bool,
    closed: ClosedFlag,
    for_room: Sleepers,
    /// The items that senders have had room for. Relaxed: it carries no data.
    reserved: CachePadded<AtomicU64>,
    /// The items that each receiver has taken.
    tallies: Box<[CachePadded<AtomicU64>]>,
}

impl Held {
    /// `waits_within_runs` says that the inner lane's receivers may wait with a run half taken.
    pub fn new(
        inner: Box<dyn Lane>,
        layout: &Layout,
        policy: &'static Policy,
        waits_within_runs: bool,
    ) -> Held {
        let capacity = layout.capacity.map_or(u64::MAX / 2, |capacity| capacity as u64);
        let share = capacity / (4 * layout.receivers.len() as u64);
        Held {
            inner,
            capacity,
            longest_run: if waits_within_runs { 1 } else { share.max(1) },
            policy,
            first_receiver: layout.receivers.start,
            has_one_sender: layout.senders.len() == 1,
            closed: ClosedFlag::default(),
            for_room: Sleepers::new(policy.sleeps),
            reserved: Default::default(),
            tallies: layout.receivers.clone().map(|_| Default::default()).collect(),
        }
    }

    /// How far `reserved` may rise, by the tallies as they are now.
    fn limit(&self) -> u64 {
        // Acquire: pairs with the Release in `recv`, so the queue has the room before it is offered more.
        self.tallies.iter().map(|tally| tally.load(Acquire)).sum::<u64>() + self.capacity
    }

    /// Reserves room for up to `wanted` items within `limit`, and says for how many.
    #[inline(always)]
    fn reserve(&self, wanted: u32, limit: u64) -> u32 {
        let mut reserved = self.reserved.load(Relaxed);
        loop {
            let granted = limit.saturating_sub(reserved).min(wanted.into());
            if granted == 0 {
                return 0;
            }
            if self.has_one_sender {
                self.reserved.store(reserved + granted, Relaxed);
                return granted as u32;
            }
            match self.reserved.compare_exchange(reserved, reserved + granted, Relaxed, Relaxed) {
                Ok(_) => return granted as u32,
                Err(now) => reserved = now,
            }
        }
    }
}

impl Lane for Held {
    fn sender(&self, thread: usize) -> Box<dyn Sender + '_> {
        Box::new(HeldSender {
            lane: self,
            inner: self.inner.sender(thread),
            waiter: Waiter::new(
                self.policy,
                WaitFor::Room { capacity: self.capacity as usize },
                &self.closed,
            ),
            limit: self.capacity,
            sent: 0,
        })
    }

    fn receiver(&self, thread: usize) -> Box<dyn Receiver + '_> {
        let tally = &self.tallies[thread - self.first_receiver];
        Box::new(HeldReceiver { lane: self, inner: self.inner.receiver(thread), tally, received: 0 })
    }

    fn close(&self) {
        self.closed.set();
        self.for_room.close();
        self.inner.close();
    }
}

/// The sending end of a held lane.
#[repr(align(128))]
struct HeldSender<'a> {
    lane: &'a Held,
    inner: Box<dyn Sender + 'a>,
    waiter: Waiter<'a>,
    /// The lane's limit when this sender last looked.
    limit: u64,
    sent: u64,
}

impl HeldSender<'_> {
    /// Looks at the tallies until they show room for some of `wanted`.
    #[inline(never)]
    fn await_room(&mut self, wanted: u32) -> Result<u32, Closed> {
        let HeldSender { lane, waiter, limit, sent, .. } = self;
        let mut granted = 0;
        let mut poll = || {
            *limit = lane.limit();
            granted = lane.reserve(wanted, *limit);
            Ok(granted > 0)
        };
        if !poll()? {
            waiter.retry(*sent, &lane.for_room, &mut poll, &|| lane.limit() > lane.reserved.load(Relaxed))?;
        }
        Ok(granted)
    }
}

impl Sender for HeldSender<'_> {
    fn prepare(&mut self, run: Run) {
        self.inner.prepare(run);
    }

    fn send(&mut self, mut run: Run) -> Result<(), Closed> {
        while run.len > 0 {
            let len = match self.lane.reserve(run.len, self.limit) {
                0 => self.await_room(run.len)?,
                granted => granted,
            };
            self.inner.send(Run { len, ..run })?;
            self.sent += u64::from(len);
            run.skip(len);
        }
        Ok(())
    }

    fn offer(&mut self, run: &mut Run) -> Option<u32> {
        let item = Run { len: 1, ..*run };
        run.skip(1);
        work_if_any(item.work_ns);
        if self.lane.reserve(1, self.limit) == 0 {
            self.limit = self.lane.limit();
            if self.lane.reserve(1, self.limit) == 0 {
                return Some(item.first);
            }
        }
        // The room is there, so it waits only if the queue falsely says full. If it has closed, the books will show that.
        let _ = self.inner.send(Run { work_ns: 0, ..item });
        None
    }

    fn swap_clone(&mut self) {
        self.inner.swap_clone();
    }

    /// A batch call could take more than the room that is reserved.
    fn try_send_many(&mut self, outbox: &mut Outbox, _: Caller) {
        outbox.is_looped = true;
    }

    fn failed_polls(&self) -> u64 {
        self.waiter.failed_polls + self.inner.failed_polls()
    }
}

/// The receiving end of a held lane.
#[repr(align(128))]
struct HeldReceiver<'a> {
    lane: &'a Held,
    inner: Box<dyn Receiver + 'a>,
    tally: &'a AtomicU64,
    received: u64,
}

impl HeldReceiver<'_> {
    #[inline(always)]
    fn give_room_back(&mut self, len: usize) {
        self.received += len as u64;
        // Release: pairs with the Acquire in `limit`.
        self.tally.store(self.received, Release);
        self.lane.for_room.notify(len);
        if self.received % LONGEST_RUN < len as u64 {
            self.lane.for_room.relax();
        }
    }
}

impl Receiver for HeldReceiver<'_> {
    fn recv(&mut self, inbox: &mut Inbox) -> Result<(), Closed> {
        inbox.limit(self.lane.longest_run);
        self.inner.recv(inbox)?;
        self.give_room_back(inbox.tokens().len());
        Ok(())
    }

    fn try_recv_many(&mut self, inbox: &mut Inbox, caller: Caller) {
        self.inner.try_recv_many(inbox, caller);
        if let len @ 1.. = inbox.tokens().len() {
            self.give_room_back(len);
        }
    }

    fn failed_polls(&self) -> u64 {
        self.inner.failed_polls()
    }
}
