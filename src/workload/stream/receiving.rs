//! What a receiver does around each call.

use std::sync::atomic::Ordering::Relaxed;

use super::{
    Stream, TIMED,
    ledger::{Digest, Places},
};
use crate::{
    measure::{Meter, Metric, MoveCounter},
    spec::Work,
    strategy::Payload,
    sync::unpoisoned,
    threads::ThreadError,
    workload::Record,
};

/// Whether any sender moves is watched over this many items, once in that many. Each look costs
/// the senders a cache miss, so there are few.
const WATCHED_ITEMS: u64 = 32;
const WATCH_GAP: u64 = 2_039;

pub struct Receiving<'a> {
    stream: &'a Stream,
    meter: &'a mut Meter,
    pub seat: &'a MoveCounter,
    pub work: Work,
    bytes: usize,
    places: Places,
    received: Digest,
    /// The counts of items at which a call is next timed and the senders next looked at, and the lower.
    timed: u64,
    look: u64,
    next_chore: u64,
    /// When the call in hand began, if it is timed.
    asked_ns: Option<u64>,
    begun_at_look: Option<u64>,
    record: Record,
}

impl<'a> Receiving<'a> {
    pub fn new(stream: &'a Stream, seat: usize, meter: &'a mut Meter) -> Receiving<'a> {
        Receiving {
            stream,
            seat: &stream.seats[seat],
            work: stream.case.work,
            bytes: stream.case.size().bytes(),
            places: Places::new(stream.begun.len(), 31 - stream.sender_bits),
            received: Digest::default(),
            timed: meter.sampler.gap(),
            look: WATCH_GAP,
            next_chore: 0,
            asked_ns: None,
            begun_at_look: None,
            record: Record::default(),
            meter,
        }
    }

    #[inline(always)]
    pub fn before_recv(&mut self) {
        if self.received.count == self.next_chore {
            self.do_chores();
        }
    }

    /// Checks an item and frees it. Gives the x to work on, if there is work.
    #[inline(always)]
    pub fn accept(&mut self, item: impl Payload) -> Result<Option<u32>, ThreadError> {
        let token = item.token();
        let sender = (token >> 1 & ((1 << self.stream.sender_bits) - 1)) as usize;
        let index = token >> (1 + self.stream.sender_bits);
        if token & TIMED != 0 || self.asked_ns.is_some() {
            self.time(token, sender, index);
        }
        if !item.is_whole(self.bytes) {
            return Err(corrupted(sender, index));
        }
        if !self.places.follows(sender, index) {
            self.check_order(sender, index)?;
        }
        self.received.add(token);
        self.seat.count_move();
        Ok((self.work != Work::None).then(|| Work::number(self.stream.seed, token >> 1)))
    }

    #[cold]
    fn do_chores(&mut self) {
        let count = self.received.count;
        if count == self.look {
            let begun = self.stream.begun_in_all();
            self.begun_at_look = match self.begun_at_look {
                None => Some(begun),
                Some(before) => {
                    self.record.watched += 1;
                    self.record.uncontended += u64::from(begun == before);
                    None
                }
            };
            self.look += if self.begun_at_look.is_some() { WATCHED_ITEMS } else { WATCH_GAP };
        }
        if count == self.timed {
            self.timed = (count + 1).saturating_add(self.meter.sampler.gap());
            self.asked_ns = Some(self.meter.asking(count));
        }
        self.next_chore = self.timed.min(self.look);
    }

    #[cold]
    fn time(&mut self, token: u32, sender: usize, index: u32) {
        let now = self.meter.clock.now();
        let stamp = self
            .stream
            .stamps
            .get(sender)
            .filter(|_| token & TIMED != 0)
            .and_then(|stamps| stamps.take(index));
        let mut record = |metric, since: u64| self.meter.recorder.record(metric, now.saturating_sub(since));
        if let Some(asked_ns) = self.asked_ns.take() {
            record(Metric::Take, asked_ns);
        }
        if let Some(stamp) = stamp {
            record(Metric::Queued, stamp.sent_ns);
            record(Metric::EndToEnd, stamp.due_ns);
        }
    }

    #[cold]
    fn check_order(&mut self, sender: usize, index: u32) -> Result<(), ThreadError> {
        let begun = self.stream.begun.get(sender).map(|begun| begun.load(Relaxed));
        self.places.resolve(sender, index, begun).or_else(|fault| match self.stream.may_reorder {
            true => Ok(()),
            false => Err(ThreadError::Fault(fault)),
        })
    }
}

#[cold]
fn corrupted(sender: usize, index: u32) -> ThreadError {
    ThreadError::Fault(format!("item {index} of sender {sender} arrived with other bytes than were written"))
}

impl Drop for Receiving<'_> {
    fn drop(&mut self) {
        self.meter.open_wait_ns = self.asked_ns;
        let mut books = unpoisoned(self.stream.books.lock());
        books.received.join(self.received);
        books.record.watched += self.record.watched;
        books.record.uncontended += self.record.uncontended;
    }
}
