//! `channel/recv`: players block in crossbeam-channel's own `recv`. A channel cannot wait for a
//! length, so the dealer waits as `adaptive` does.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crossbeam::channel::Select;

use super::{
    Closed, Lane, Port, Queue, Setup,
    polled::{Polled, PolledPort},
    queue::channel::{self, Handle},
    wait::Adaptive,
};

type Handles = Box<dyn Fn(usize) -> Handle + Send + Sync>;

pub struct Recv {
    polled: Polled<Handles, Adaptive>,
    handle: Handle,
    /// Relaxed: a blocked player learns of it through the channel, by the token that `close` sends.
    closed: AtomicBool,
}

impl Recv {
    pub fn new(setup: &Setup) -> Recv {
        // One spare place, for the token that `close` sends.
        let handles = channel::open(&Setup { capacity: setup.capacity + 1, ..*setup });
        Recv {
            handle: handles(0),
            polled: Polled::new(Box::new(handles), setup),
            closed: AtomicBool::new(false),
        }
    }

    /// Sends a token that wakes one player. Whoever takes a token after closing sends another.
    fn pass_the_word(&self) -> Closed {
        let _ = self.handle.clone().try_push(0);
        Closed
    }
}

impl Lane for Recv {
    fn port(&self, thread: usize) -> impl Port {
        RecvPort { lane: self, polled: self.polled.open_port(thread), blocks: 0 }
    }

    fn close(&self) {
        self.closed.store(true, Relaxed);
        self.polled.close();
        self.pass_the_word();
    }
}

struct RecvPort<'a> {
    lane: &'a Recv,
    polled: PolledPort<'a, Handle, Adaptive>,
    blocks: u64,
}

impl Port for RecvPort<'_> {
    #[inline(always)]
    fn put(&mut self, token: u32) -> Result<(), Closed> {
        self.lane.handle.0.try_send(token).map_err(|_| Closed)
    }

    #[inline(always)]
    fn take(&mut self) -> Result<u32, Closed> {
        let receiver = &self.lane.handle.1;
        let token = receiver.try_recv().or_else(|_| {
            self.blocks += 1;
            self.polled.wake_dealer();
            receiver.recv().map_err(|_| Closed)
        })?;
        if self.lane.closed.load(Relaxed) {
            return Err(self.lane.pass_the_word());
        }
        self.polled.offer_room();
        Ok(token)
    }

    #[inline(always)]
    fn await_room(&mut self) -> Result<(), Closed> {
        self.polled.await_room()
    }

    fn await_token(&mut self) -> Result<(), Closed> {
        self.polled.wake_dealer();
        let mut select = Select::new();
        select.recv(&self.lane.handle.1);
        select.ready();
        if self.lane.closed.load(Relaxed) { Err(Closed) } else { Ok(()) }
    }

    fn await_end(&mut self, over: &dyn Fn() -> bool) -> Result<(), Closed> {
        self.polled.await_end(over)
    }

    fn failed_polls(&self) -> u64 {
        self.blocks + self.polled.failed_polls()
    }
}
