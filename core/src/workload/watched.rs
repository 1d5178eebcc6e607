//! Wraps a thread's ends so that a `Watcher` sees every call that can wait. Only a watched trial uses these, so the
//! loops of a timed one hold no trace of them.

use std::cell::RefCell;

use super::{
    numbers::Numbers,
    shared::{Condition, Port},
};
use crate::{
    measure::{Meter, Watcher},
    strategy::lane::{Caller, Inbox, Outbox, Receiver, Run, Sender},
    threads::{Closed, ThreadError},
};

/// A port or an end of a lane, with its thread's watcher.
pub struct Watched<'a, E: ?Sized> {
    pub end: Box<E>,
    pub watcher: &'a RefCell<Watcher>,
    /// A wait for an item here is a wait for a move.
    pub brings_moves: bool,
}

impl<E: ?Sized> Watched<'_, E> {
    #[inline(always)]
    fn call<R>(&mut self, items: usize, is_a_wait: bool, call: impl FnOnce(&mut E) -> R) -> R {
        let mut watcher = self.watcher.borrow_mut();
        watcher.before_call();
        let result = call(&mut self.end);
        watcher.after_call(items, is_a_wait);
        result
    }
}

impl Port for Watched<'_, dyn Port + '_> {
    /// A game's lane always has room, so this is part of the move.
    fn put(&mut self, token: u32) -> Result<(), Closed> {
        self.end.put(token)
    }

    fn take(&mut self) -> Result<u32, Closed> {
        self.call(1, self.brings_moves, |port| port.take())
    }

    fn await_that(&mut self, condition: Condition) -> Result<(), Closed> {
        self.call(0, false, |port| port.await_that(condition))
    }

    fn put_once_at_most(&mut self, len: usize, token: u32) -> Result<(), Closed> {
        self.call(1, false, |port| port.put_once_at_most(len, token))
    }

    fn may_understate(&self) -> bool {
        self.end.may_understate()
    }

    fn failed_polls(&self) -> u64 {
        self.end.failed_polls()
    }

    fn play_numbers(&mut self, table: &Numbers, thread: usize, meter: &mut Meter) -> Result<(), ThreadError> {
        table.play_on(self, thread, meter)
    }
}

impl Sender for Watched<'_, dyn Sender + '_> {
    fn prepare(&mut self, run: Run) {
        self.end.prepare(run);
    }

    fn send(&mut self, run: Run) -> Result<(), Closed> {
        self.call(run.len as usize, false, |sender| sender.send(run))
    }

    fn offer(&mut self, run: &mut Run) -> Option<u32> {
        self.call(run.len as usize, false, |sender| sender.offer(run))
    }

    fn swap_clone(&mut self) {
        self.end.swap_clone();
    }

    fn try_send_many(&mut self, outbox: &mut Outbox, caller: Caller) {
        self.call(outbox.unsent().len(), false, |sender| sender.try_send_many(outbox, caller));
    }

    fn failed_polls(&self) -> u64 {
        self.end.failed_polls()
    }
}

impl Receiver for Watched<'_, dyn Receiver + '_> {
    /// A run of items is many waits, so only the sampled calls, which receive one item, are recorded.
    fn recv(&mut self, inbox: &mut Inbox) -> Result<(), Closed> {
        let mut watcher = self.watcher.borrow_mut();
        watcher.before_call();
        let result = self.end.recv(inbox);
        watcher.after_call(inbox.tokens().len(), self.brings_moves && inbox.is_timed());
        result
    }

    /// A call that finds nothing is no wait: the waiting call that follows it is.
    fn try_recv_many(&mut self, inbox: &mut Inbox, caller: Caller) {
        let mut watcher = self.watcher.borrow_mut();
        watcher.before_call();
        self.end.try_recv_many(inbox, caller);
        watcher.after_call(inbox.tokens().len(), inbox.is_timed() && !inbox.tokens().is_empty());
    }

    fn failed_polls(&self) -> u64 {
        self.end.failed_polls()
    }
}
