//! Finds the most items that a stream's queue holds, from the counts of its threads and with no help from the queue.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_utils::CachePadded;

use crate::measure::MoveCounter;

/// Only an untimed trial has one. Its atomics are Relaxed: they carry no data, and a count may be a run behind.
pub struct Depth {
    /// The items that each sender has put in.
    sent: Box<[AtomicU64]>,
    peak: AtomicU64,
}

impl Depth {
    pub fn new(senders: usize) -> Depth {
        Depth { sent: (0..senders).map(|_| 0.into()).collect(), peak: 0.into() }
    }

    /// The receipts are read last, so that a thread which is held up in between sees too few items and never too many.
    #[cold]
    pub fn observe(&self, sender: usize, sent: u64, received: &[CachePadded<MoveCounter>]) {
        self.sent[sender].store(sent, Relaxed);
        let sent: u64 = self.sent.iter().map(|sent| sent.load(Relaxed)).sum();
        self.peak
            .fetch_max(sent.saturating_sub(received.iter().map(|counter| counter.moves()).sum()), Relaxed);
    }

    /// Every item is in the queue for a moment, however soon it is taken.
    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed).max(1)
    }
}
