//! What a sender does around each call. It does not depend on the queue or the item.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Stream, TIMED, ledger::Digest, stamps::Stamp};
use crate::{
    measure::{Meter, Metric},
    sync::unpoisoned,
    workload::bursts::Bursts,
};

pub struct Sending<'a> {
    stream: &'a Stream,
    sender: usize,
    pub meter: &'a mut Meter,
    pub bursts: Bursts,
    pub bytes: usize,
    begun: &'a AtomicU64,
    /// The next item's token, if it is not timed, and the step to the one after.
    token: u32,
    step: u32,
    /// The index of the next item that is timed.
    timed: u64,
    began_ns: u64,
    sent: Digest,
}

impl<'a> Sending<'a> {
    pub fn new(stream: &'a Stream, sender: usize, meter: &'a mut Meter) -> Sending<'a> {
        let senders = stream.begun.len() as u64;
        let share = stream.items / senders + u64::from((sender as u64) < stream.items % senders);
        Sending {
            stream,
            sender,
            bursts: Bursts::new(&stream.case, stream.seed.child(sender as u64), share),
            bytes: stream.case.size().bytes(),
            begun: &stream.begun[sender],
            token: (sender as u32) << 1,
            step: 2 << stream.sender_bits,
            timed: meter.sampler.gap(),
            began_ns: 0,
            sent: Digest::default(),
            meter,
        }
    }

    #[inline(always)]
    pub fn next_in_burst(&mut self) -> Option<u32> {
        let index = self.sent.count;
        (index < self.bursts.end).then(|| self.token | u32::from(index == self.timed))
    }

    #[inline(always)]
    pub fn before_send(&mut self, token: u32) {
        self.begun.store(self.sent.count + 1, Relaxed);
        if token & TIMED != 0 {
            self.stamp(token);
        }
    }

    #[inline(always)]
    pub fn after_send(&mut self, token: u32) {
        self.sent.add(token);
        self.token = self.token.wrapping_add(self.step);
        if token & TIMED != 0 {
            self.record();
        }
    }

    #[cold]
    fn stamp(&mut self, token: u32) {
        self.began_ns = self.meter.clock.now();
        let stamp = Stamp { sent_ns: self.began_ns, due_ns: self.bursts.due_ns };
        self.stream.stamps[self.sender].put(token >> (1 + self.stream.sender_bits), stamp);
    }

    #[cold]
    fn record(&mut self) {
        self.meter.record_since(Metric::Send, self.began_ns);
        self.timed = self.sent.count.saturating_add(self.meter.sampler.gap());
    }
}

impl Drop for Sending<'_> {
    fn drop(&mut self) {
        unpoisoned(self.stream.books.lock()).sent.join(self.sent);
    }
}
