//! An iteration is one pass through a scenario: a queue is opened, the clients make their calls, and they
//! drop their ends. This module holds what those clients share.

use croupier_core::adapter::ClonedEnd;
use std::{mem::ManuallyDrop, thread::Thread};
use std::{
    ops::Range,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize, Ordering::SeqCst},
    },
};

use crossbeam_utils::CachePadded;
use croupier_core::{
    adapter::{Abilities, MOST_ITEMS, Tracked, Tracker},
    sync::unpoisoned,
};

use crate::{
    event::{CallEvent, CallResult},
    room::LateRoom,
    scenario::{Call, Mode, Scenario, Side},
};

// The bits of an item's state.
const SENT: u8 = 1;
/// Its send was cancelled, so it may or may not be in the queue.
const PERHAPS_SENT: u8 = 2;
const RECEIVED: u8 = 4;
/// The bits above those name its sender. A short scenario has few, and a long one never asks.
const SENDER_SHIFT: usize = 3;

/// A client of a long scenario claims this many ids at once, so that the clients contend for the queue and
/// not for the counter of ids or a cache line of states.
const IDS_PER_CLAIM: usize = 128;

/// The result of the experiment on a shape's room, once some scenario has needed it.
pub type KnownRoom = Arc<OnceLock<Option<LateRoom>>>;

/// The state that the clients share. It is reset and used again for the next pass.
///
/// Every atomic is SeqCst, as the clock is, so that all clients and the judge see one order of changes.
pub struct Iteration {
    pub scenario: Scenario,
    pub abilities: Abilities,
    /// Makes the items, counts their drops, and has the clock.
    pub tracker: Tracker,
    /// Whether items count their drops. A `Queue`'s and a long scenario's are bare tokens, which do not.
    pub counts_drops: bool,
    /// Every client should leave as soon as it can, and the iteration will not be judged.
    pub is_called_off: AtomicBool,
    /// No call has ended for a while. Clients that repeat a call then leave gaps, in case they are keeping another out of a lock.
    pub stands_still: AtomicBool,
    /// A client has seen what the judge will call a fault, so a long scenario need not go on.
    pub has_failed: AtomicBool,
    /// A long scenario stopped before its last item because its time was up.
    pub ran_out_of_time: AtomicBool,
    pub senders: SideCounts,
    pub receivers: SideCounts,
    /// The tokens in a `Queue` or on their way in, which must stay within its capacity.
    pub reserved: AtomicUsize,
    pub known_room: KnownRoom,
    /// One for each client.
    pub logs: Box<[CachePadded<CallLog>]>,
    ids_claimed: AtomicUsize,
    /// By item id.
    states: Box<[AtomicU8]>,
}

/// Counts the clients of one side. A client with both ends counts on both sides.
#[derive(Default)]
pub struct SideCounts {
    /// Those that still have steps to take.
    pub at_work: AtomicUsize,
    /// Those that have not yet dropped their end.
    pub holding: AtomicUsize,
    /// Those in a call that may wait for ever.
    pub waiting: AtomicUsize,
    /// Those for which no clone has been made yet.
    pub late: AtomicUsize,
    /// The clones that they have yet to take, with `None` for one that was refused. Any that is left is never dropped,
    /// since that would call the queue on the monitor's thread.
    pub clones: Mutex<Vec<ManuallyDrop<Option<ClonedEnd>>>>,
}

/// A log holds one client's calls. It is locked because the monitor reads it when the client hangs.
#[derive(Default)]
pub struct CallLog {
    pub events: Mutex<Vec<CallEvent>>,
    /// How often the queue has returned to the client, which tells retries and polls from one call that never returns.
    pub returns: AtomicU64,
    /// Set only where threads get stray unparks.
    pub thread: Mutex<Option<Thread>>,
}

impl Iteration {
    pub fn new(
        scenario: Scenario,
        abilities: Abilities,
        tracker: Tracker,
        known_room: KnownRoom,
    ) -> Iteration {
        let ids = match &scenario.long {
            Some(long) => long.items + long.finale.len() + scenario.clients.len() * IDS_PER_CLAIM,
            None => MOST_ITEMS,
        };
        Iteration {
            abilities,
            tracker,
            counts_drops: !abilities.is_queue && scenario.long.is_none(),
            is_called_off: false.into(),
            stands_still: false.into(),
            has_failed: false.into(),
            ran_out_of_time: false.into(),
            senders: SideCounts::default(),
            receivers: SideCounts::default(),
            reserved: 0.into(),
            known_room,
            logs: scenario.clients.iter().map(|_| Default::default()).collect(),
            ids_claimed: 0.into(),
            states: (0..ids).map(|_| AtomicU8::new(0)).collect(),
            scenario,
        }
    }

    /// Begins the next iteration. No client may be playing.
    pub fn reset(&self) {
        self.tracker.begin_iteration();
        self.states[..self.ids()].iter().for_each(|state| state.store(0, SeqCst));
        self.ids_claimed.store(0, SeqCst);
        self.reserved.store(0, SeqCst);
        for side in Side::BOTH {
            let clients = self.scenario.clients_on(side).count();
            self.counts(side).at_work.store(clients, SeqCst);
            self.counts(side).holding.store(clients, SeqCst);
            self.counts(side).late.store(self.scenario.late_clients(side), SeqCst);
        }
    }

    pub fn counts(&self, side: Side) -> &SideCounts {
        match side {
            Side::Sending => &self.senders,
            Side::Receiving => &self.receivers,
        }
    }

    /// Every item's id is below this.
    pub fn ids(&self) -> usize {
        self.ids_claimed.load(SeqCst).min(self.states.len())
    }

    /// Gives ids for one client's next items, or none once the iteration has had all that it can.
    pub fn claim_ids(&self) -> Range<u32> {
        let count = if self.scenario.long.is_some() { IDS_PER_CLAIM } else { 1 };
        let first = self.ids_claimed.fetch_add(count, SeqCst);
        first as u32..(first + count).min(self.states.len()) as u32
    }

    pub fn new_item(&self, id: u32) -> Tracked {
        if self.counts_drops { self.tracker.item(id) } else { Tracked::bare(token_of(id)) }
    }

    /// Gives the id of `item`, unless it is not a whole item of this iteration.
    pub fn identify(&self, item: &Tracked) -> Option<u32> {
        let id = if self.counts_drops { self.tracker.identify(item)? } else { id_of(item.token()) };
        ((id as usize) < self.ids()).then_some(id)
    }

    pub fn mark_sent(&self, id: u32, client: usize) {
        self.states[id as usize].fetch_or(SENT | (client << SENDER_SHIFT) as u8, SeqCst);
    }

    pub fn mark_perhaps_sent(&self, id: u32, client: usize) {
        self.states[id as usize].fetch_or(PERHAPS_SENT | (client << SENDER_SHIFT) as u8, SeqCst);
    }

    pub fn mark_received(&self, id: u32) {
        if self.states[id as usize].fetch_or(RECEIVED, SeqCst) & RECEIVED != 0 {
            self.has_failed.store(true, SeqCst);
        }
    }

    /// The items that have one of these bits, have not been received, and still exist.
    fn unreceived(&self, bits: u8) -> impl Iterator<Item = u32> {
        (0..self.ids() as u32).filter(move |&id| {
            let state = self.states[id as usize].load(SeqCst);
            state & bits != 0 && state & RECEIVED == 0 && (!self.counts_drops || self.tracker.copies(id) > 0)
        })
    }

    /// An item that has been sent and that the queue has yet to deliver.
    pub fn owed_item(&self) -> Option<u32> {
        self.unreceived(SENT).next()
    }

    /// How the channel gives out room, if it was found to do so late.
    pub fn late_room(&self) -> Option<LateRoom> {
        *self.known_room.get()?
    }

    /// Whether `sender` may rightly find no room.
    pub fn is_perhaps_full(&self, sender: usize) -> bool {
        let queued = || self.unreceived(SENT | PERHAPS_SENT);
        let Some(room) = self.late_room().filter(|_| self.scenario.long.is_none()) else {
            return self.scenario.capacity.is_some_and(|capacity| queued().count() >= capacity);
        };
        let is_own = |&id: &u32| usize::from(self.states[id as usize].load(SeqCst)) >> SENDER_SHIFT == sender;
        room.may_be_full(queued().filter(is_own).count(), queued().count(), self.was_found_empty())
    }

    /// Whether every sender that is in a call may rightly find no room.
    pub fn is_perhaps_full_for_all(&self) -> bool {
        if self.late_room().is_none() {
            return self.is_perhaps_full(0);
        }
        self.senders_in_a_call().all(|sender| self.is_perhaps_full(sender))
    }

    pub fn senders_in_a_call(&self) -> impl Iterator<Item = usize> {
        self.scenario.clients_on(Side::Sending).filter(|&client| {
            let last = unpoisoned(self.logs[client].events.lock()).last().copied();
            last.is_some_and(|event| matches!((event.call, event.result), (Call::Send(_), CallResult::Open)))
        })
    }

    /// The most items that the open calls may have to handle one by one: those of a batch, or those left in a channel that is dropped.
    pub fn items_in_open_calls(&self) -> usize {
        let last_calls = self.logs.iter().filter_map(|log| unpoisoned(log.events.lock()).last().copied());
        let items = |event: CallEvent| match event.call {
            Call::Send(Mode::Batch { size }) | Call::Recv(Mode::Batch { size }) => size.into(),
            Call::Drop if self.counts_drops => self.unreceived(SENT | PERHAPS_SENT).count(),
            _ => 0,
        };
        last_calls.filter(|event| event.result == CallResult::Open).map(items).sum()
    }

    /// Whether every receiver has looked in vain since its last receipt.
    fn was_found_empty(&self) -> bool {
        self.logs.iter().all(|log| {
            let events = unpoisoned(log.events.lock());
            let last = events.iter().rfind(|event| matches!(event.call, Call::Recv(_)));
            last.is_none_or(|event| matches!(event.result, CallResult::Refused | CallResult::Open))
        })
    }

    /// Copies the calls so far, client by client.
    pub fn copy_events(&self) -> Vec<CallEvent> {
        let mut events = Vec::new();
        for log in &self.logs {
            events.extend_from_slice(&unpoisoned(log.events.lock()));
        }
        events
    }

    /// Empties the logs into one list, client by client.
    pub fn take_events(&self) -> Vec<CallEvent> {
        let mut events = Vec::new();
        for log in &self.logs {
            let mut own = unpoisoned(log.events.lock());
            events.append(&mut own);
            // A short scenario keeps its room for the next iteration. A long one gives megabytes back.
            own.shrink_to(MOST_ITEMS);
        }
        events
    }
}

const SCATTER: u32 = 0x9e37_79b1;
/// The inverse of `SCATTER`, modulo 2^32.
const GATHER: u32 = 0x0e8b_2f51;
const LOW_31_BITS: u32 = u32::MAX >> 1;

/// The bare token that stands for an item. Tokens use all 32 bits, and the first two are 0 and `u32::MAX`,
/// which a queue may have taken for sentinels.
pub fn token_of(id: u32) -> u32 {
    let scattered = (id / 2).wrapping_mul(SCATTER) & LOW_31_BITS;
    if id.is_multiple_of(2) { scattered } else { !scattered }
}

fn id_of(token: u32) -> u32 {
    let is_odd = token > LOW_31_BITS;
    let scattered = if is_odd { !token } else { token };
    2 * (scattered.wrapping_mul(GATHER) & LOW_31_BITS) + u32::from(is_odd)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_token_names_its_item_and_the_first_two_are_the_extremes() {
        assert!((0..510_000).all(|id| id_of(token_of(id)) == id));
        assert_eq!([token_of(0), token_of(1)], [0, u32::MAX]);
    }
}
