//! A sender's script: it sends its share of the items in runs, and times some of them singly.

use super::{Stream, ledger::Digest, stamps::Stamp};
use crate::{
    clock::work_if_any,
    measure::{Meter, Metric, MoveCounter},
    strategy::lane::{Inbox, MARK, Run},
    sync::unpoisoned,
    threads::ThreadError,
    workload::script::{Bursts, Due, Script, Step},
};

/// A sender looks only between runs at whether its trial has been called off.
const MOST_WORK_IN_A_RUN_NS: u64 = 1_000_000;

/// One sender's state.
#[repr(align(128))]
pub struct Sending<'a> {
    pub stream: &'a Stream,
    sender: usize,
    pub bursts: Bursts,
    /// The items that it has sent or is sending, and where it shows that.
    pub begun: u64,
    counter: &'a MoveCounter,
    bytes: u32,
    pub work_ns: u64,
    longest_run: u64,
    /// The index of the next item that is timed.
    pub next_timed: u64,
    timing: Timing,
    /// Its items so far, up to the last that was timed.
    sent: Digest,
    dropped: Digest,
    pub is_done: bool,
}

/// How far the sender has got with an item that is timed.
#[derive(Clone, Copy)]
enum Timing {
    None,
    Prepared,
    Sent { began_ns: u64 },
}

impl<'a> Sending<'a> {
    pub fn new(stream: &'a Stream, sender: usize, meter: &mut Meter) -> Sending<'a> {
        let senders = stream.begun.len() as u64;
        let share = stream.items / senders + u64::from((sender as u64) < stream.items % senders);
        let work_ns = stream.case.send_work.hold_ns(0);
        Sending {
            stream,
            sender,
            bursts: Bursts::new(&stream.case, stream.seed.child(sender as u64), share),
            begun: 0,
            counter: &stream.begun[sender],
            bytes: stream.case.size().bytes() as u32,
            work_ns,
            // It shows its count once a run, and a sender who keeps pace must be seen to move in each stretch.
            longest_run: (stream.watched_items / 2).min(MOST_WORK_IN_A_RUN_NS.div_ceil(work_ns.max(1))),
            next_timed: meter.sampler.gap(),
            timing: Timing::None,
            sent: Digest::default(),
            dropped: Digest::default(),
            is_done: false,
        }
    }

    /// Begins the next `len` items.
    #[inline(always)]
    pub fn begin(&mut self, len: u64) -> Run {
        let tokens = self.stream.tokens;
        let first = tokens.of(self.sender, self.begun);
        self.begun += len;
        self.counter.set_moves(self.begun);
        Run { first, step: tokens.step(), len: len as u32, bytes: self.bytes, work_ns: self.work_ns }
    }

    fn timed_item(&self) -> Run {
        let token = self.stream.tokens.of(self.sender, self.next_timed) | MARK;
        Run { work_ns: self.work_ns, ..Run::of_one(token, self.bytes) }
    }

    /// Enters the untimed items since the last entry in the digest.
    fn enter_untimed(&mut self) {
        let tokens = self.stream.tokens;
        self.sent.add(tokens.of(self.sender, self.sent.count), tokens.step(), self.begun - self.sent.count);
    }

    /// Begins the next item, which is timed from `began_ns`.
    pub fn begin_timed(&mut self, began_ns: impl FnOnce() -> u64) -> (Run, u64) {
        let item = self.timed_item();
        self.enter_untimed();
        self.sent.add(item.first, self.stream.tokens.step(), 1);
        self.begin(1);
        let stamp = Stamp { sent_ns: began_ns(), due_ns: self.bursts.due_ns };
        self.stream.stamps[self.sender].put(self.stream.tokens.index(item.first), stamp);
        (item, stamp.sent_ns)
    }

    /// Call it between runs.
    #[inline(always)]
    pub fn show_queued(&self) {
        if let Some(depth) = &self.stream.depth {
            depth.observe(self.sender, self.begun - self.dropped.count, &self.stream.received);
        }
    }

    #[cold]
    fn send_timed(&mut self, meter: &Meter) -> Step {
        let (item, began_ns) = self.begin_timed(|| meter.clock.now());
        self.timing = Timing::Sent { began_ns };
        Step::Send(Run { work_ns: 0, ..item })
    }

    #[cold]
    fn record_send(&mut self, began_ns: u64, meter: &mut Meter) {
        meter.record_since(Metric::Send, began_ns);
        self.next_timed = self.begun.saturating_add(meter.sampler.gap());
        self.timing = Timing::None;
    }
}

impl Script for Sending<'_> {
    fn refused(&mut self, token: u32) {
        let tokens = self.stream.tokens;
        self.dropped.add(token, tokens.step(), 1);
        if token & MARK != 0 {
            self.stream.stamps[self.sender].take(tokens.index(token));
        }
    }

    fn next(&mut self, _: &Inbox, meter: &mut Meter) -> Result<Step, ThreadError> {
        self.show_queued();
        match self.timing {
            Timing::None => {}
            Timing::Prepared => return Ok(self.send_timed(meter)),
            Timing::Sent { began_ns } => self.record_send(began_ns, meter),
        }
        Ok(match self.bursts.due(self.begun, meter) {
            // An item that is built ahead would be left behind in a lane that refuses it before the queue can.
            Due::Now(_) if self.begun == self.next_timed && self.stream.case.drops() => {
                work_if_any(self.work_ns);
                self.send_timed(meter)
            }
            Due::Now(_) if self.begun == self.next_timed => {
                self.timing = Timing::Prepared;
                Step::Prepare(self.timed_item())
            }
            Due::Now(due) => {
                Step::Send(self.begin(due.min(self.next_timed - self.begun).min(self.longest_run)))
            }
            Due::After(time) => Step::Sleep(time),
            Due::Never => {
                self.is_done = true;
                Step::Done
            }
        })
    }
}

impl Drop for Sending<'_> {
    fn drop(&mut self) {
        // A sender that was cut short enters nothing, and so the ledger shows too few sent.
        if self.is_done {
            self.enter_untimed();
            let mut record = unpoisoned(self.stream.record.lock());
            record.sent.join(self.sent);
            record.dropped.join(self.dropped);
        }
    }
}
