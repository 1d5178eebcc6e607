//! A lab opens channels for an experiment, makes its plain calls, and keeps the story of them.

use std::{
    fmt::Display,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    task::Context,
};

use croupier_core::{
    adapter::{End, ErasedQueue, Handles, Layout, Pending, Shape, Tracked, Tracker, in_queue},
    sync::unpoisoned,
};

use super::{ExperimentJob, Outcome, callbacks::Running};
use crate::{
    finding::{Fault, FaultKind, Note, Notes},
    scenario::{Side, generate::FLOOD},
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
    /// The calls are many, so they are not told and their items are not counted. Relaxed: it carries no data.
    is_hushed: AtomicBool,
    notes: Mutex<Notes>,
    known_faults: Vec<FaultKind>,
    callback: Mutex<Option<Running>>,
}

/// The future of a send or of a receive.
pub enum EitherFuture<'a> {
    Send(Pending<'a, bool>),
    Receive(Pending<'a, Option<Tracked>>),
}

impl EitherFuture<'_> {
    /// Returns whether it is ready.
    pub fn poll(&mut self, context: &mut Context) -> bool {
        match self {
            EitherFuture::Send(future) => future.as_mut().poll(context).is_ready(),
            EitherFuture::Receive(future) => future.as_mut().poll(context).is_ready(),
        }
    }
}

/// All the ends of one channel.
pub struct OpenChannel {
    pub senders: Vec<Box<End>>,
    pub receivers: Vec<Box<End>>,
    /// False if it was to be filled, and seems to have no bound.
    pub makes_wait: bool,
}

impl OpenChannel {
    /// The ends of `side`, and those of the other.
    pub fn sides(&mut self, side: Side) -> (&mut Vec<Box<End>>, &mut Vec<Box<End>>) {
        match side {
            Side::Sending => (&mut self.senders, &mut self.receivers),
            Side::Receiving => (&mut self.receivers, &mut self.senders),
        }
    }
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
    pub fn new(queue: ErasedQueue, job: &ExperimentJob, tracker: Tracker) -> Lab {
        Lab {
            queue,
            shape: job.shape(),
            tracker,
            items: 0.into(),
            calls: Mutex::default(),
            is_hushed: false.into(),
            notes: job.known_notes.clone().into(),
            known_faults: job.known_faults.clone(),
            callback: Mutex::default(),
        }
    }

    /// Opens a channel, and begins the story afresh.
    pub fn open_handles(&self) -> Option<Handles<Box<End>>> {
        self.tracker.begin_iteration();
        self.items.store(0, Relaxed);
        self.is_hushed.store(false, Relaxed);
        unpoisoned(self.calls.lock()).clear();
        (self.queue.open)(&Layout::one_way(self.shape), 0).ok()
    }

    pub fn open(&self) -> Option<OpenChannel> {
        let handles = self.open_handles()?;
        let layout = Layout::one_way(self.shape);
        Some(OpenChannel {
            senders: layout.senders.map(&handles).collect(),
            receivers: layout.receivers.map(&handles).collect(),
            makes_wait: true,
        })
    }

    /// Opens a channel on which the calls of `side` have to wait, if they ever do.
    pub fn open_to_wait(&self, side: Side) -> Option<OpenChannel> {
        let mut channel = self.open()?;
        channel.makes_wait =
            side == Side::Receiving || self.shape.capacity.is_some() && self.fill(&mut channel.senders);
        Some(channel)
    }

    /// Adds a line to the story.
    pub fn say(&self, call: impl Display) {
        if !self.is_hushed.load(Relaxed) {
            unpoisoned(self.calls.lock()).push(call.to_string());
        }
    }

    /// Adds what came of the last call.
    pub fn say_result(&self, result: impl Display) {
        if !self.is_hushed.load(Relaxed)
            && let Some(call) = unpoisoned(self.calls.lock()).last_mut()
        {
            *call += &format!(" -> {result}");
        }
    }

    pub fn hush(&self) {
        self.is_hushed.store(true, Relaxed);
    }

    /// Whether the audit has found this kind of fault already.
    pub fn knows(&self, kind: FaultKind) -> bool {
        self.known_faults.contains(&kind)
    }

    pub fn has_noted(&self, note: Note) -> bool {
        unpoisoned(self.notes.lock()).contains(note)
    }

    pub fn set_callback(&self, callback: Option<Running>) {
        *unpoisoned(self.callback.lock()) = callback;
    }

    /// The outcome, if a callback has deadlocked.
    pub fn deadlock(&self) -> Option<Outcome> {
        let fault = unpoisoned(self.callback.lock()).as_ref()?.deadlock(self)?;
        Some(Outcome { abandoned: true, ..self.outcome(fault) })
    }

    /// Records that the queue, which was in a position to show `note`, did so or did the opposite.
    pub fn note(&self, note: Note, is_shown: bool) {
        let mut notes = unpoisoned(self.notes.lock());
        if is_shown { notes.insert(note) } else { notes.saw_the_opposite_of(note) }
    }

    pub fn outcome(&self, fault: Option<Fault>) -> Outcome {
        let (notes, calls) = (unpoisoned(self.notes.lock()).clone(), unpoisoned(self.calls.lock()).clone());
        Outcome { fault, notes, calls, ..Outcome::default() }
    }

    /// An item that counts its drops, unless the lab is hushed.
    pub fn item(&self) -> Tracked {
        match self.is_hushed.load(Relaxed) {
            true => Tracked::bare(0),
            false => self.tracker.item_without_memory(self.items.fetch_add(1, Relaxed)),
        }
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

    pub fn try_call(&self, side: Side, end: &mut End) -> bool {
        if side == Side::Sending { self.send(end) } else { self.receive(end) }
    }

    pub fn future<'a>(&self, side: Side, end: &'a mut End) -> EitherFuture<'a> {
        let calls = self.queue.futures.expect("only a channel with futures gets these experiments");
        in_queue!(match side {
            Side::Sending => EitherFuture::Send((calls.send)(end, self.item())),
            Side::Receiving => EitherFuture::Receive((calls.recv)(end)),
        })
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
