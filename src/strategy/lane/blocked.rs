//! A channel on its own blocking calls at both ends, with nothing of ours between them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crossbeam_utils::CachePadded;

use crate::strategy::{
    Closed, Condition, Lane, Payload, Port,
    channel::Blocking,
    handle::{Ends, Handles},
};

pub struct Blocked<C: Blocking<T>, T: Payload> {
    handles: Handles<Ends<C, T>>,
    /// Relaxed: it carries no data. Whoever sees it drops its end, and that wakes the other side.
    closed: CachePadded<AtomicBool>,
}

impl<C: Blocking<T>, T: Payload> Blocked<C, T> {
    pub fn new(handles: Handles<Ends<C, T>>) -> Self {
        Blocked { handles, closed: Default::default() }
    }
}

impl<C: Blocking<T>, T: Payload> Lane for Blocked<C, T> {
    type Item = T;
    const SHARES: bool = false;

    fn port(&self, thread: usize) -> impl Port<Item = T> {
        BlockedPort { ends: (self.handles)(thread), closed: &self.closed }
    }

    fn close(&self) {
        self.closed.store(true, Relaxed);
    }
}

struct BlockedPort<'a, C: Blocking<T>, T: Payload> {
    ends: Ends<C, T>,
    closed: &'a AtomicBool,
}

impl<C: Blocking<T>, T: Payload> Port for BlockedPort<'_, C, T> {
    type Item = T;

    #[inline(always)]
    fn send(&mut self, item: T) -> Result<(), Closed> {
        if !self.closed.load(Relaxed) && self.ends.send_blocking(item) { Ok(()) } else { Err(Closed) }
    }

    #[inline(always)]
    fn recv(&mut self) -> Result<T, Closed> {
        if self.closed.load(Relaxed) { Err(Closed) } else { self.ends.recv_blocking().ok_or(Closed) }
    }

    fn await_that(&mut self, _: Condition) -> Result<(), Closed> {
        unreachable!("a shared lane is polled")
    }

    /// What a channel does inside its calls cannot be seen.
    fn failed_polls(&self) -> u64 {
        0
    }
}
