//! The scripts of a stream's threads under `--batch` and `--flush`.
//!
//! Both sides try the batch call first, and make the lane's waiting call for one item only when that gets nowhere. So
//! a batch waits in its strategy's own way, and a channel needs no batch call that waits.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_utils::CachePadded;

use super::{receiving::Receiving, sending::Sending};
use crate::{
    clock::work_if_any,
    measure::{Meter, Metric},
    spec::Work,
    strategy::lane::{Inbox, Outbox, Run},
    sync::unpoisoned,
    threads::ThreadError,
    workload::script::{Due, Script, Step},
};

/// A sender that hands over up to a batch at once, of the items that are due.
pub struct BatchSending<'a> {
    sending: Sending<'a>,
    outbox: Outbox,
    /// The last step was a batch call.
    has_tried: bool,
    /// When the batch began, if it has an item that is timed.
    began_ns: Option<u64>,
}

impl<'a> BatchSending<'a> {
    pub fn new(sending: Sending<'a>) -> BatchSending<'a> {
        BatchSending { sending, outbox: Outbox::default(), has_tried: false, began_ns: None }
    }

    /// Fills the outbox, beginning with the `due` items of the current burst.
    fn gather(&mut self, mut due: u64, meter: &mut Meter) {
        let BatchSending { sending, outbox, began_ns, .. } = self;
        let step = sending.stream.tokens.step();
        let end = sending.begun + sending.stream.case.batch as u64;
        while due > 0 {
            if sending.begun == sending.next_timed {
                work_if_any(sending.work_ns);
                let (item, _) = sending.begin_timed(|| *began_ns.get_or_insert_with(|| meter.clock.now()));
                outbox.push(Run { step, ..item });
                sending.next_timed = sending.begun.saturating_add(meter.sampler.gap());
            } else {
                let run = sending.begin(due.min(sending.next_timed.min(end) - sending.begun));
                work_if_any(run.work_ns * u64::from(run.len));
                outbox.push(run);
            }
            due = if sending.begun < end { sending.bursts.due_now(sending.begun, meter) } else { 0 };
        }
    }
}

impl Script for BatchSending<'_> {
    fn next(&mut self, _: &Inbox, meter: &mut Meter) -> Result<Step, ThreadError> {
        if self.outbox.unsent().is_empty() {
            self.sending.show_queued();
            if let Some(began_ns) = self.began_ns.take() {
                meter.record_since(Metric::Send, began_ns);
            }
            match self.sending.bursts.due(self.sending.begun, meter) {
                Due::Now(due) => self.gather(due, meter),
                Due::After(time) => return Ok(Step::Sleep(time)),
                Due::Never => {
                    self.sending.is_done = true;
                    return Ok(Step::Done);
                }
            }
            self.has_tried = false;
        }
        self.has_tried = !self.has_tried && !self.outbox.is_looped;
        Ok(if self.has_tried { Step::TrySendMany } else { Step::Send(self.outbox.take_run()) })
    }

    fn outbox(&mut self) -> Option<&mut Outbox> {
        Some(&mut self.outbox)
    }
}

/// A receiver that waits for one item, takes up to a batch in all, works on each, and then flushes.
pub struct BatchReceiving<'a> {
    receiving: Receiving<'a>,
    /// The tokens of the batch in hand.
    tokens: Vec<u32>,
    phase: Phase,
    batches: u64,
    gathered_ns: Option<&'a CachePadded<AtomicU64>>,
}

/// What a receiver's last step was.
#[derive(Clone, Copy)]
enum Phase {
    /// The end of the last batch.
    Flushed,
    Tried,
    Waited,
    /// The work on this many of the batch's items.
    Worked(usize),
}

impl<'a> BatchReceiving<'a> {
    pub fn new(receiving: Receiving<'a>, receiver: usize) -> BatchReceiving<'a> {
        let gathered_ns = receiving.stream.gathered_ns.get(receiver);
        let tokens = Vec::with_capacity(receiving.stream.case.batch);
        BatchReceiving { receiving, tokens, phase: Phase::Flushed, batches: 0, gathered_ns }
    }

    fn gather(&mut self, meter: &Meter) -> Step {
        self.phase = Phase::Tried;
        let most = (self.receiving.stream.case.batch - self.tokens.len()) as u32;
        Step::TryRecvMany { most, is_timed: meter.open_wait_ns.is_some() }
    }

    fn wait(&mut self, meter: &Meter) -> Step {
        self.phase = Phase::Waited;
        if meter.open_wait_ns.is_some() { Step::RecvTimed } else { Step::Recv { most: 1 } }
    }

    fn begin_batch(&mut self, meter: &mut Meter) -> Step {
        self.tokens.clear();
        self.receiving.begin_batch(meter);
        if self.receiving.stream.case.batch == 1 { self.wait(meter) } else { self.gather(meter) }
    }

    fn work(&mut self, done: usize, meter: &mut Meter) -> Step {
        let stream = self.receiving.stream;
        if let Some(gathered_ns) = self.gathered_ns.filter(|_| done == 0) {
            gathered_ns.store(meter.clock.now(), Relaxed);
        }
        if let Some(token) = self.tokens.get(done).filter(|_| stream.case.work != Work::None) {
            self.phase = Phase::Worked(done + 1);
            return Step::Work(Work::number(stream.seed, token >> 1));
        }
        self.batches += 1;
        self.phase = Phase::Flushed;
        if stream.case.flush.is_none() { self.begin_batch(meter) } else { Step::Flush }
    }
}

impl Script for BatchReceiving<'_> {
    fn next(&mut self, inbox: &Inbox, meter: &mut Meter) -> Result<Step, ThreadError> {
        self.receiving.enter_part_of_a_batch(inbox, meter)?;
        self.tokens.extend_from_slice(inbox.tokens());
        let batch = self.receiving.stream.case.batch;
        Ok(match self.phase {
            _ if self.tokens.len() > batch => {
                return Err(ThreadError::Fault("try_recv_many gave more items than it was asked for".into()));
            }
            Phase::Flushed => self.begin_batch(meter),
            Phase::Worked(done) => self.work(done, meter),
            Phase::Tried if self.tokens.is_empty() => self.wait(meter),
            Phase::Tried if inbox.is_dry => self.work(0, meter),
            _ if self.tokens.len() == batch => self.work(0, meter),
            Phase::Tried | Phase::Waited => self.gather(meter),
        })
    }
}

impl Drop for BatchReceiving<'_> {
    fn drop(&mut self) {
        unpoisoned(self.receiving.stream.record.lock()).batches += self.batches;
    }
}
