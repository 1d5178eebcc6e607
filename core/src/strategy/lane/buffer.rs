//! The lane of `mutex/condvar`: the textbook bounded buffer, which takes its lock once for each item or batch.

use std::collections::VecDeque;

use super::{Caller, Inbox, Lane, Outbox, Receiver, Run, Sender};
use crate::{
    adapter::{Layout, Payload},
    strategy::sleep::Monitor,
    threads::Closed,
};

/// The monitor's groups of waiters.
const RECEIVERS: usize = 0;
const SENDERS: usize = 1;

/// A `VecDeque` in a monitor.
pub struct Buffer<T> {
    monitor: Monitor<State<T>, 2>,
    capacity: usize,
}

/// What the lock guards. It is narrow, to share a cache line with the lock.
struct State<T> {
    items: VecDeque<T>,
    closed: bool,
    senders_left: u16,
}

impl<T> Buffer<T> {
    pub fn new(layout: &Layout) -> Buffer<T> {
        let state = State {
            items: VecDeque::with_capacity(layout.capacity.unwrap_or(0)),
            closed: false,
            senders_left: layout.senders.len() as u16,
        };
        Buffer { monitor: Monitor::new(state), capacity: layout.capacity.unwrap_or(usize::MAX) }
    }
}

impl<T: Payload> Lane for Buffer<T> {
    fn sender(&self, _thread: usize) -> Box<dyn Sender + '_> {
        Box::new(BufferSender { buffer: self, prepared: None, batch: VecDeque::new(), waits: 0 })
    }

    fn receiver(&self, _thread: usize) -> Box<dyn Receiver + '_> {
        Box::new(BufferReceiver { buffer: self, batch: Vec::new(), waits: 0 })
    }

    fn close(&self) {
        self.monitor.lock().closed = true;
        self.monitor.notify_all();
    }
}

/// The sending end of a buffer.
#[repr(align(128))]
struct BufferSender<'a, T> {
    buffer: &'a Buffer<T>,
    prepared: Option<T>,
    batch: VecDeque<T>,
    waits: u64,
}

impl<T: Payload> Sender for BufferSender<'_, T> {
    fn prepare(&mut self, run: Run) {
        self.prepared = Some(run.build());
    }

    fn send(&mut self, mut run: Run) -> Result<(), Closed> {
        let Buffer { monitor, capacity } = self.buffer;
        let mut item = run.first_item(&mut self.prepared);
        loop {
            let mut state = monitor.lock();
            while state.items.len() == *capacity {
                if state.closed {
                    return Err(Closed);
                }
                self.waits += 1;
                state = state.wait(SENDERS);
            }
            state.items.push_back(item);
            state.unlock_and_notify(RECEIVERS);
            let Some(next) = run.next_item() else { return Ok(()) };
            item = next;
        }
    }

    fn offer(&mut self, run: &mut Run) -> Option<u32> {
        let item = run.first_item(&mut self.prepared);
        run.skip(1);
        let mut state = self.buffer.monitor.lock();
        if state.items.len() == self.buffer.capacity {
            drop(state);
            return Some(item.token());
        }
        state.items.push_back(item);
        state.unlock_and_notify(RECEIVERS);
        None
    }

    /// It has no end to clone, and so plays no such case.
    fn swap_clone(&mut self) {}

    fn try_send_many(&mut self, outbox: &mut Outbox, _: Caller) {
        let Buffer { monitor, capacity } = self.buffer;
        outbox.offer(&mut self.batch, |batch| {
            let mut state = monitor.lock();
            let count = batch.len().min(capacity - state.items.len());
            state.items.extend(batch.drain(..count));
            state.unlock_and_notify_many(RECEIVERS, count);
        });
    }

    fn failed_polls(&self) -> u64 {
        self.waits
    }
}

impl<T> Drop for BufferSender<'_, T> {
    fn drop(&mut self) {
        let mut state = self.buffer.monitor.lock();
        state.senders_left -= 1;
        if state.senders_left == 0 {
            drop(state);
            self.buffer.monitor.notify_all();
        }
    }
}

/// The receiving end of a buffer.
#[repr(align(128))]
struct BufferReceiver<'a, T> {
    buffer: &'a Buffer<T>,
    batch: Vec<T>,
    waits: u64,
}

impl<T: Payload> BufferReceiver<'_, T> {
    /// `None` once the lane has closed.
    #[inline(always)]
    fn recv_one(&mut self) -> Option<T> {
        let mut state = self.buffer.monitor.lock();
        loop {
            if let Some(item) = state.items.pop_front() {
                state.unlock_and_notify(SENDERS);
                return Some(item);
            }
            if state.closed || state.senders_left == 0 {
                return None;
            }
            self.waits += 1;
            state = state.wait(RECEIVERS);
        }
    }
}

impl<T: Payload> Receiver for BufferReceiver<'_, T> {
    fn recv(&mut self, inbox: &mut Inbox) -> Result<(), Closed> {
        let mut len = 0;
        while self.recv_one().is_some_and(|item| inbox.accept(item, &mut len)) {
            inbox.show(len);
        }
        inbox.end(len).then_some(()).ok_or(Closed)
    }

    fn try_recv_many(&mut self, inbox: &mut Inbox, _: Caller) {
        self.batch.reserve(inbox.batch_limit());
        let mut state = self.buffer.monitor.lock();
        let count = inbox.batch_limit().min(state.items.len());
        self.batch.extend(state.items.drain(..count));
        state.unlock_and_notify_many(SENDERS, count);
        inbox.accept_all(&mut self.batch);
    }

    fn failed_polls(&self) -> u64 {
        self.waits
    }
}
