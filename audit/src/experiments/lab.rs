//! A lab opens channels for an experiment, makes its plain calls, and keeps the story of them.

use std::sync::{
    Mutex,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use croupier_core::{
    adapter::{End, ErasedQueue, Handles, Layout, Shape, Tracked, Tracker, in_queue},
    sync::unpoisoned,
};

use super::Outcome;
use crate::{
    finding::{Fault, FaultKind, Note, Notes},
    scenario::generate::FLOOD,
};

/// A refusal may be false, so only this many in a row mean full or empty.
const TRIES: usize = 8;

pub struct Lab {
    pub queue: ErasedQueue,
    pub shape: Shape,
    pub tracker: Tracker,
    /// The items made for the channel that is open. Relaxed: it carries no data.
    items: AtomicU32,
    calls: Mutex<Vec<String>>,
    notes: Mutex<Notes>,
}

/// All the ends of one channel.
pub struct OpenChannel {
    pub senders: Vec<Box<End>>,
    pub receivers: Vec<Box<End>>,
}

impl Drop for OpenChannel {
    fn drop(&mut self) {
        let ends = self.senders.drain(..).chain(self.receivers.drain(..));
        // A second panic would abort the process.
        if std::thread::panicking() {
            ends.for_each(std::mem::forget)
        } else {
            in_queue!(ends.for_each(drop))
        }
    }
}

impl Lab {
    pub fn new(queue: ErasedQueue, shape: Shape, tracker: Tracker) -> Lab {
        Lab { queue, shape, tracker, items: 0.into(), calls: Mutex::default(), notes: Mutex::default() }
    }

    /// Opens a channel, and begins the story afresh.
    pub fn open_handles(&self) -> Option<Handles<Box<End>>> {
        self.tracker.begin_iteration();
        self.items.store(0, Relaxed);
        unpoisoned(self.calls.lock()).clear();
        (self.queue.open)(&Layout::one_way(self.shape), 0).ok()
    }

    pub fn open(&self) -> Option<OpenChannel> {
        let handles = self.open_handles()?;
        let layout = Layout::one_way(self.shape);
        Some(OpenChannel {
            senders: layout.senders.map(&handles).collect(),
            receivers: layout.receivers.map(&handles).collect(),
        })
    }

    /// Adds a line to the story.
    pub fn say(&self, call: impl Into<String>) {
        unpoisoned(self.calls.lock()).push(call.into());
    }

    /// Records that the queue, which was in a position to show `note`, did so or did the opposite.
    pub fn note(&self, note: Note, is_shown: bool) {
        let mut notes = unpoisoned(self.notes.lock());
        if is_shown { notes.insert(note) } else { notes.saw_the_opposite_of(note) }
    }

    pub fn outcome(self, fault: Option<Fault>) -> Outcome {
        Outcome {
            fault,
            notes: unpoisoned(self.notes.into_inner()),
            calls: unpoisoned(self.calls.into_inner()),
            abandoned: false,
        }
    }

    /// An item that counts its drops.
    pub fn item(&self) -> Tracked {
        self.tracker.item_without_memory(self.items.fetch_add(1, Relaxed))
    }

    /// The most copies that are left of any item, and the fewest, which is negative after a second drop.
    pub fn copies(&self) -> (i32, i32) {
        let copies = (0..self.items.load(Relaxed)).map(|id| self.tracker.copies(id));
        copies.fold((0, 0), |(most, fewest), copies| (most.max(copies), fewest.min(copies)))
    }

    /// Call it once the channel has been dropped.
    pub fn check_drops(&self) -> Result<(), Fault> {
        match self.copies() {
            (_, ..0) => Err(Fault::new(
                FaultKind::DroppedTwice,
                "An item was dropped twice.",
                "No item is dropped more than once.",
                &[],
            )),
            _ => Ok(()),
        }
    }

    pub fn send(&self, sender: &mut End) -> bool {
        let send = |item, _| in_queue!((self.queue.try_send)(sender, item)).err();
        (0..TRIES).try_fold(self.item(), send).is_none()
    }

    pub fn receive(&self, receiver: &mut End) -> bool {
        (0..TRIES).any(|_| in_queue!((self.queue.try_recv)(receiver)).is_ok())
    }

    /// Sends until no sender has room. Returns false if the channel seems to have no bound.
    pub fn fill(&self, senders: &mut [Box<End>]) -> bool {
        let mut sent = 0;
        for sender in senders {
            while sent < FLOOD && self.shape.capacity.is_some() && self.send(&mut **sender) {
                sent += 1;
            }
        }
        self.say(format!("try_send, until it is full with {sent}"));
        sent < FLOOD && self.shape.capacity.is_some()
    }
}
