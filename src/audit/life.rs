//! What the parties of one life share, and what they record.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize, Ordering::SeqCst},
};

use crossbeam_utils::CachePadded;
use serde::{Deserialize, Serialize};

use super::scenario::{Call, Scenario};
use crate::{
    strategy::tracked::{Lease, MOST_ITEMS, Tracked},
    sync::unpoisoned,
};

/// One call. Times are ticks of a counter that each call advances as it ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub party: usize,
    pub call: Call,
    /// The one sent, or the one received.
    pub item: Option<usize>,
    pub outcome: Outcome,
    pub began: u32,
    /// `u32::MAX` while it is open.
    pub ended: u32,
    /// How long a timed or blocking call took, and how much of that a blocking one spent on a CPU.
    pub took_ns: u64,
    pub cpu_ns: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Open,
    Done,
    /// Full, empty or out of time; or closed, for a send that cannot tell which.
    Refused,
    Closed,
    Cancelled,
    Length(usize),
    /// It gave something that is no whole item, or handed back another than it was given.
    Garbled,
}

/// What is known of an item, as bits.
pub const SENT: u8 = 1;
pub const PERHAPS_SENT: u8 = 2;
pub const RECEIVED: u8 = 4;

/// It is used again for each life. SeqCst throughout, as the page's ticks are.
pub struct Life {
    pub scenario: Scenario,
    pub lease: Lease,
    pub is_queue: bool,
    pub is_called_off: AtomicBool,
    made: AtomicUsize,
    marks: Box<[AtomicU8]>,
    /// Parties that are still at their steps, and receivers that still hold an end.
    pub senders_at_work: AtomicUsize,
    pub receivers_at_work: AtomicUsize,
    pub receivers_left: AtomicUsize,
    /// The senders and the receivers that are in a call which may wait for ever.
    pub waiting: [AtomicUsize; 2],
    /// The tokens in a `Queue` or on their way in, which must stay within its capacity.
    pub reserved: AtomicUsize,
    pub logs: Box<[CachePadded<Log>]>,
}

#[derive(Default)]
pub struct Log {
    pub events: Mutex<Vec<Event>>,
    /// Rises while its party retries or watches, which tells that from a call that never returns.
    pub attempts: AtomicU64,
}

impl Life {
    pub fn new(scenario: Scenario, lease: Lease, is_queue: bool) -> Life {
        Life {
            logs: scenario.parties.iter().map(|_| Default::default()).collect(),
            scenario,
            lease,
            is_queue,
            is_called_off: false.into(),
            made: 0.into(),
            marks: (0..MOST_ITEMS).map(|_| 0.into()).collect(),
            senders_at_work: 0.into(),
            receivers_at_work: 0.into(),
            receivers_left: 0.into(),
            waiting: Default::default(),
            reserved: 0.into(),
        }
    }

    /// Only while no party is playing.
    pub fn begin(&self) {
        self.lease.page().begin_life();
        self.marks[..self.made()].iter().for_each(|mark| mark.store(0, SeqCst));
        let roles = || self.scenario.parties.iter().map(|party| party.role);
        let (senders, receivers) =
            (roles().filter(|role| role.sends()).count(), roles().filter(|role| role.receives()).count());
        for (count, value) in [
            (&self.made, 0),
            (&self.reserved, 0),
            (&self.senders_at_work, senders),
            (&self.receivers_at_work, receivers),
            (&self.receivers_left, receivers),
        ] {
            count.store(value, SeqCst);
        }
        self.logs.iter().for_each(|log| unpoisoned(log.events.lock()).clear());
    }

    pub fn made(&self) -> usize {
        self.made.load(SeqCst).min(MOST_ITEMS)
    }

    /// `None` when a life has had all the items that it can.
    pub fn new_item(&self) -> Option<(usize, Tracked)> {
        let id = Some(self.made.fetch_add(1, SeqCst)).filter(|&id| id < MOST_ITEMS)?;
        Some((id, if self.is_queue { Tracked::bare(token(id)) } else { self.lease.item(id) }))
    }

    pub fn identify(&self, item: &Tracked) -> Option<usize> {
        let of_token = || {
            [item.token(), !item.token()]
                .map(|token| token as u16 as usize)
                .into_iter()
                .find(|&id| id < MOST_ITEMS && token(id) == item.token())
        };
        if self.is_queue { of_token() } else { self.lease.identify(item) }.filter(|&id| id < self.made())
    }

    pub fn mark(&self, id: usize, mark: u8) {
        self.marks[id].fetch_or(mark, SeqCst);
    }

    /// How many items bear one of `marks`, have not been received, and still exist.
    fn inside(&self, marks: u8) -> usize {
        let is_inside = |&id: &usize| {
            let mark = self.marks[id].load(SeqCst);
            mark & marks != 0 && mark & RECEIVED == 0 && (self.is_queue || self.lease.page().copies(id) > 0)
        };
        (0..self.made()).filter(is_inside).count()
    }

    pub fn owes_nothing(&self) -> bool {
        self.inside(SENT) == 0
    }

    pub fn is_perhaps_full(&self) -> bool {
        self.scenario.capacity.is_some_and(|capacity| self.inside(SENT | PERHAPS_SENT) >= capacity)
    }

    pub fn events(&self) -> Vec<Event> {
        self.logs.iter().flat_map(|log| unpoisoned(log.events.lock()).clone()).collect()
    }
}

/// Uses all 32 bits. The first two are 0 and nearly `u32::MAX`.
fn token(id: usize) -> u32 {
    let spread = (id as u32).wrapping_mul(0x1_0001);
    if id.is_multiple_of(2) { spread } else { !spread }
}
