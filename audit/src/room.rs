//! Finds out how a channel gives its room out, by experiment.
//!
//! A sender that waits beside a channel with room in it has usually lost its wake-up. But some channels give room
//! back in batches, or split it among their senders. So when that happens, a second channel of the same shape is
//! filled and drained with `try_` calls alone. A wait is then excused only where those calls would have said full.
//! Room that only a race holds back does not show here; `search/racy_room.rs` finds that.

use croupier_core::adapter::{End, ErasedQueue, Layout, Tracked, beat, drop_each, in_queue};

use crate::scenario::{Scenario, generate::FLOOD};

/// A refusal may be false, so only this many in a row mean full.
const TRIES: usize = 8;
/// The experiment goes round the channel this often, so that it meets every place in a batch.
const LAPS: usize = 3;

/// The room of a channel that holds some back for a while, or splits it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LateRoom {
    /// The items that fill it, or fill one sender's share of it if it is split.
    room: usize,
    is_split: bool,
    /// The most of that room that was seen withheld.
    withheld: usize,
}

impl LateRoom {
    /// `None` if the channel gives all its room at once to any sender, or breaks the rule for late room: that its
    /// senders can fill the capacity together, and that each has some once the channel was found empty.
    pub fn of(queue: &ErasedQueue, scenario: &Scenario) -> Option<LateRoom> {
        let layout = &scenario.layout();
        let capacity = layout.capacity.filter(|&capacity| capacity > 0)?;
        let handles = (queue.open)(layout, 0).ok()?;
        let ends = (0..layout.threads()).map(&handles).collect();
        let most = if queue.is_queue { capacity } else { 2 * capacity + usize::from(FLOOD) };
        let mut channel = Experiment { queue, layout, ends, queued: 0, most };

        let shares: Vec<_> = layout.senders.clone().map(|sender| channel.fill(sender)).collect();
        if channel.queued < capacity || channel.queued == most && !queue.is_queue {
            return None;
        }
        let is_split = shares.len() > 1 && !shares.contains(&0);
        let room = if is_split { shares.into_iter().min()? } else { channel.queued };
        channel.drain();

        let mut withheld = 0;
        for receiver in layout.receivers.clone().cycle().take(LAPS * room) {
            channel.fill(0);
            withheld = withheld.max(room.saturating_sub(channel.queued));
            if channel.queued == 0 {
                channel.drain();
                if channel.fill(0) == 0 {
                    return None;
                }
            }
            channel.receive(receiver);
        }
        // Each receiver may hold a batch of its own.
        let withheld =
            if scenario.has_racy_room { room } else { room.min(withheld * layout.receivers.len()) };
        (withheld > 0 || is_split && room < capacity).then_some(LateRoom { room, is_split, withheld })
    }

    /// Whether a sender may rightly find no room, with `own` of its items queued among `all`.
    pub fn may_be_full(self, own: usize, all: usize, was_found_empty: bool) -> bool {
        let withheld = if was_found_empty { self.withheld.min(self.room - 1) } else { self.withheld };
        withheld + if self.is_split { own } else { all } >= self.room
    }
}

/// One open channel, all of whose ends this thread holds.
struct Experiment<'a> {
    queue: &'a ErasedQueue,
    layout: &'a Layout,
    ends: Vec<Box<End>>,
    queued: usize,
    /// It is never offered more than this.
    most: usize,
}

impl Drop for Experiment<'_> {
    fn drop(&mut self) {
        drop_each(self.ends.drain(..));
    }
}

impl Experiment<'_> {
    /// Sends until `sender` finds no room, and says how many it sent.
    fn fill(&mut self, sender: usize) -> usize {
        let before = self.queued;
        let mut send =
            || beat() && in_queue!((self.queue.try_send)(&mut *self.ends[sender], Tracked::bare(0))).is_ok();
        while self.queued < self.most && (0..TRIES).any(|_| send()) {
            self.queued += 1;
        }
        self.queued - before
    }

    fn receive(&mut self, receiver: usize) -> bool {
        let has_item =
            (0..TRIES).any(|_| beat() && in_queue!((self.queue.try_recv)(&mut *self.ends[receiver])).is_ok());
        self.queued = self.queued.saturating_sub(has_item.into());
        has_item
    }

    /// Has every receiver find the channel empty.
    fn drain(&mut self) {
        for receiver in self.layout.receivers.clone() {
            (0..=self.most).take_while(|_| self.receive(receiver)).for_each(drop);
        }
    }
}
