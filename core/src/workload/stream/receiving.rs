//! A receiver's script: it receives in runs, checks the tokens of each, and times some calls singly.

use std::sync::atomic::Ordering::Relaxed;

use super::{
    Stream,
    ledger::{Digest, Places},
};
use crate::{
    measure::{Meter, Metric},
    spec::Work,
    strategy::lane::{Inbox, MARK},
    sync::unpoisoned,
    threads::ThreadError,
    workload::script::{Script, Step},
};

/// Whether any sender moves is watched over one stretch of items in this many. Each look costs the senders a cache
/// miss, so there are few.
const WATCH_GAP: u64 = 2_039;

/// Shorter work is done within a run, since a step for each item would add to it.
const BRIEF_NS: u64 = 1_000;

/// One receiver's state.
#[repr(align(128))]
pub struct Receiving<'a> {
    pub stream: &'a Stream,
    places: Places,
    received: Digest,
    /// The counts of items at which a call is next timed, and at which the senders are next looked at.
    next_timed: u64,
    next_look: u64,
    /// The senders' count at the start of the stretch that is being watched.
    begun_at_look: Option<u64>,
    watched: u64,
    uncontended: u64,
    /// No item of the batch in hand has been timed yet.
    is_batch_untimed: bool,
}

impl<'a> Receiving<'a> {
    pub fn new(stream: &'a Stream, meter: &mut Meter) -> Receiving<'a> {
        Receiving {
            stream,
            places: Places::new(stream.begun.len(), stream.tokens.index_bits()),
            received: Digest::default(),
            next_timed: meter.sampler.gap(),
            next_look: WATCH_GAP,
            begun_at_look: None,
            watched: 0,
            uncontended: 0,
            is_batch_untimed: true,
        }
    }

    /// Checks the order of a run's tokens, and enters them in the digest.
    #[inline(always)]
    fn enter(&mut self, run: &[u32]) -> Result<(), ThreadError> {
        let step = self.stream.tokens.step();
        // With no branch, so that the usual run, one sender's consecutive items, takes a few vector instructions.
        let gaps = run.iter().zip(&run[1..]).fold(0, |gaps, (a, b)| gaps | b.wrapping_sub(*a) ^ step);
        if gaps == 0 {
            return self.enter_consecutive(run);
        }
        run.chunk_by(|a, b| b.wrapping_sub(*a) == step).try_for_each(|tokens| self.enter_consecutive(tokens))
    }

    #[inline(always)]
    fn enter_consecutive(&mut self, run: &[u32]) -> Result<(), ThreadError> {
        let tokens = self.stream.tokens;
        let count = run.len() as u64;
        self.received.add(run[0], tokens.step(), count);
        if self.places.follows(tokens.sender(run[0]), tokens.index(run[0]), count) {
            Ok(())
        } else {
            self.resolve_order(run[0], count)
        }
    }

    #[cold]
    fn resolve_order(&mut self, first: u32, count: u64) -> Result<(), ThreadError> {
        let Stream { tokens, begun, may_reorder, .. } = self.stream;
        let sender = tokens.sender(first);
        match self.places.resolve(
            sender,
            tokens.index(first),
            count,
            begun.get(sender).map(|begun| begun.moves()),
        ) {
            Err(fault) if !may_reorder => Err(fault.into()),
            _ => Ok(()),
        }
    }

    /// Checks and times what a step of a batch received, in which any item may be marked.
    pub fn enter_part_of_a_batch(&mut self, inbox: &Inbox, meter: &mut Meter) -> Result<(), ThreadError> {
        let Some(&last) = inbox.tokens().last() else { return Ok(()) };
        if inbox.is_corrupt {
            return Err(self.corrupted(last));
        }
        for &token in inbox.tokens() {
            if token & MARK != 0 || meter.open_wait_ns.is_some() {
                self.record_times(token, inbox.received_ns, meter);
            }
        }
        self.enter(inbox.tokens())
    }

    /// Does what falls due between two batches. If the wait for the next is to be timed, that begins now.
    pub fn begin_batch(&mut self, meter: &mut Meter) {
        let count = self.received.count;
        self.is_batch_untimed = true;
        if count >= self.next_look {
            self.next_look = count;
            self.look_at_senders();
        }
        if count >= self.next_timed {
            self.next_timed = (count + 1).saturating_add(meter.sampler.gap());
            meter.open_wait_ns = Some(meter.asking(count));
        }
    }

    /// Records the times of an item that was marked, or came from a call that was timed.
    #[cold]
    fn record_times(&mut self, token: u32, received_ns: u64, meter: &mut Meter) {
        let Stream { tokens, stamps, .. } = self.stream;
        let asked_ns = meter.open_wait_ns.take();
        let mut record =
            |metric, since: u64| meter.recorder.record(metric, received_ns.saturating_sub(since));
        if let Some(asked_ns) = asked_ns {
            record(Metric::Take, asked_ns);
        }
        let stamps = stamps.get(tokens.sender(token)).filter(|_| token & MARK != 0);
        if let Some(stamp) = stamps.and_then(|stamps| stamps.take(tokens.index(token))) {
            record(Metric::Queued, stamp.sent_ns);
            record(Metric::EndToEnd, stamp.due_ns);
            if let Some(waited_until_ns) = self.backlog_moment(received_ns) {
                meter.observe_backlog(stamp.due_ns, waited_until_ns);
            }
        }
    }

    /// The moment at which a timed item's age stands for the backlog, if it does.
    ///
    /// With batches that is when the batch before was gathered, and only for the oldest item that it left behind.
    /// That age is zero whenever the queue was drained, wherever in a flush the item fell due.
    fn backlog_moment(&mut self, received_ns: u64) -> Option<u64> {
        let gathered = self.stream.gathered_ns.iter().map(|ns| ns.load(Relaxed));
        match gathered.filter(|&ns| ns <= received_ns).max() {
            None => Some(received_ns),
            last => last.filter(|_| std::mem::take(&mut self.is_batch_untimed)),
        }
    }

    #[cold]
    fn look_at_senders(&mut self) {
        let begun = self.stream.begun.iter().map(|begun| begun.moves()).sum();
        match self.begun_at_look.take() {
            None => {
                self.begun_at_look = Some(begun);
                self.next_look += self.stream.watched_items;
            }
            Some(before) => {
                self.watched += 1;
                self.uncontended += u64::from(begun == before);
                self.next_look += WATCH_GAP;
            }
        }
    }

    #[cold]
    fn corrupted(&self, token: u32) -> ThreadError {
        let tokens = self.stream.tokens;
        ThreadError::Fault(format!(
            "item {} of sender {} arrived with other bytes than were written",
            tokens.index(token),
            tokens.sender(token)
        ))
    }
}

impl Script for Receiving<'_> {
    fn work_in_runs_ns(&self) -> u64 {
        if let Work::Busy { ns: ns @ ..BRIEF_NS } = self.stream.case.work { ns } else { 0 }
    }

    fn next(&mut self, inbox: &Inbox, meter: &mut Meter) -> Result<Step, ThreadError> {
        let has_work = !self.stream.case.work.is_none() && self.work_in_runs_ns() == 0;
        if let Some(&last) = inbox.tokens().last() {
            if last & MARK != 0 || meter.open_wait_ns.is_some() {
                self.record_times(last, inbox.received_ns, meter);
            }
            if inbox.is_corrupt {
                return Err(self.corrupted(last));
            }
            self.enter(inbox.tokens())?;
            if has_work {
                return Ok(Step::Work(Work::number(self.stream.seed, last >> 1)));
            }
        }
        let count = self.received.count;
        if count == self.next_look {
            self.look_at_senders();
        }
        if count == self.next_timed {
            self.next_timed = (count + 1).saturating_add(meter.sampler.gap());
            meter.open_wait_ns = Some(meter.asking(count));
            return Ok(Step::RecvTimed);
        }
        Ok(Step::Recv { most: if has_work { 1 } else { self.next_timed.min(self.next_look) - count } })
    }
}

impl Drop for Receiving<'_> {
    fn drop(&mut self) {
        let mut record = unpoisoned(self.stream.record.lock());
        record.received.join(self.received);
        record.watched += self.watched;
        record.uncontended += self.uncontended;
    }
}
