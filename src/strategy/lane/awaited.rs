//! A channel on its own futures at both ends.

use std::{
    future::poll_fn,
    pin::pin,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use crossbeam_utils::CachePadded;
use tokio::sync::Semaphore;

use crate::strategy::{
    Closed, Layout, Payload,
    blame::in_queue,
    channel::Async,
    handle::{Ends, Handles},
};

/// One task's use of a lane.
pub trait TaskPort: Send {
    type Item: Payload;

    fn send(&mut self, item: Self::Item) -> impl Future<Output = Result<(), Closed>> + Send;

    fn recv(&mut self) -> impl Future<Output = Result<Self::Item, Closed>> + Send;
}

pub struct Awaited<C: Async<T>, T: Payload> {
    handles: Handles<Ends<C, T>>,
    /// Holds a channel that has more room to the capacity.
    room: Option<Semaphore>,
    /// For tasks that never have to wait, and so cannot be cancelled. Relaxed: it carries no data.
    closed: CachePadded<AtomicBool>,
}

impl<C: Async<T>, T: Payload> Awaited<C, T> {
    pub fn new(handles: Handles<Ends<C, T>>, layout: &Layout, held: bool) -> Self {
        Awaited {
            handles,
            room: layout.capacity.filter(|_| held).map(Semaphore::new),
            closed: Default::default(),
        }
    }

    pub fn port(&self, task: usize) -> impl TaskPort<Item = T> {
        AwaitedPort { ends: (self.handles)(task), lane: self }
    }

    pub fn close(&self) {
        self.closed.store(true, Relaxed);
    }

    #[inline(always)]
    fn check_open(&self) -> Result<(), Closed> {
        if self.closed.load(Relaxed) { Err(Closed) } else { Ok(()) }
    }
}

struct AwaitedPort<'a, C: Async<T>, T: Payload> {
    ends: Ends<C, T>,
    lane: &'a Awaited<C, T>,
}

impl<C: Async<T>, T: Payload> TaskPort for AwaitedPort<'_, C, T> {
    type Item = T;

    #[inline(always)]
    async fn send(&mut self, item: T) -> Result<(), Closed> {
        self.lane.check_open()?;
        if let Some(room) = &self.lane.room {
            room.acquire().await.map_err(|_| Closed)?.forget();
        }
        let tx = self.ends.tx();
        let mut sending = pin!(in_queue!(C::send_async(tx, item)));
        poll_fn(|context| in_queue!(sending.as_mut().poll(context))).await.then_some(()).ok_or(Closed)
    }

    #[inline(always)]
    async fn recv(&mut self) -> Result<T, Closed> {
        self.lane.check_open()?;
        let rx = self.ends.rx();
        let mut receiving = pin!(in_queue!(C::recv_async(rx)));
        let item = poll_fn(|context| in_queue!(receiving.as_mut().poll(context))).await.ok_or(Closed)?;
        if let Some(room) = &self.lane.room {
            room.add_permits(1);
        }
        Ok(item)
    }
}
