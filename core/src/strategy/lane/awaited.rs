//! The lane of a channel on its own futures, for tasks.

use std::{future::poll_fn, pin::pin, sync::Arc};

use tokio::sync::Semaphore;

use super::{
    Caller, Inbox, Outbox, Run,
    handle::{PolledHandle, Typed},
};
use crate::{
    adapter::{Async, Ends, Handles, Layout, Payload, in_queue},
    threads::Closed,
};

/// A channel that tasks await. Erasing a future's type would allocate, so this is no [`Lane`](super::Lane).
pub struct Awaited<C: Async<T>, T: Payload> {
    pub handles: Arc<Handles<Ends<C, T>>>,
    pub layout: Layout,
    /// Holds a channel that has more room to the capacity.
    room: Option<Semaphore>,
}

impl<C: Async<T>, T: Payload> Awaited<C, T> {
    pub fn new(handles: Handles<Ends<C, T>>, layout: &Layout, is_held: bool) -> Self {
        Awaited {
            handles: handles.into(),
            layout: layout.clone(),
            room: layout.capacity.filter(|_| is_held).map(Semaphore::new),
        }
    }

    /// Called once for each task that sends or receives.
    pub fn end(&self, task: usize) -> AwaitedEnd<'_, C, T> {
        AwaitedEnd { handle: Typed::new((self.handles)(task)), room: self.room.as_ref(), is_closed: false }
    }
}

/// One task's end, with the calls of a [`Sender`](super::Sender) or a [`Receiver`](super::Receiver).
#[repr(align(128))]
pub struct AwaitedEnd<'a, C: Async<T>, T: Payload> {
    handle: Typed<Ends<C, T>>,
    room: Option<&'a Semaphore>,
    /// The channel has said closed to this receiver.
    is_closed: bool,
}

impl<C: Async<T>, T: Payload> AwaitedEnd<'_, C, T> {
    pub fn prepare(&mut self, run: Run) {
        self.handle.prepare(run);
    }

    /// A lane that is held to its capacity plays no case that drops.
    pub fn offer(&mut self, run: &mut Run) -> Option<u32> {
        <dyn PolledHandle>::offer(&mut self.handle, run)
    }

    pub fn swap_clone(&mut self) {
        self.handle.swap_clone();
    }

    /// A lane that is held to its capacity is given no `caller`.
    pub fn try_send_many(&mut self, outbox: &mut Outbox, caller: Caller) {
        <dyn PolledHandle>::try_send_many(&mut self.handle, outbox, caller);
    }

    pub fn try_recv_many(&mut self, inbox: &mut Inbox, caller: Caller) {
        <dyn PolledHandle>::try_recv_many(&mut self.handle, inbox, caller);
        self.room.inspect(|room| room.add_permits(inbox.tokens().len()));
    }

    pub async fn send(&mut self, mut run: Run) -> Result<(), Closed> {
        let (ends, prepared) = self.handle.parts();
        let tx = ends.tx();
        let mut item = run.first_item(prepared);
        loop {
            if let Some(room) = self.room {
                room.acquire().await.map_err(|_| Closed)?.forget();
            }
            let mut sending = pin!(in_queue!(C::send_async(tx, item)));
            if !poll_fn(|context| in_queue!(sending.as_mut().poll(context))).await {
                return Err(Closed);
            }
            let Some(next) = run.next_item() else { return Ok(()) };
            item = next;
        }
    }

    pub async fn recv(&mut self, inbox: &mut Inbox<'_>) -> Result<(), Closed> {
        let rx = self.handle.parts().0.rx();
        let mut len = 0;
        while !self.is_closed {
            let mut receiving = pin!(in_queue!(C::recv_async(rx)));
            let Some(item) = poll_fn(|context| in_queue!(receiving.as_mut().poll(context))).await else {
                self.is_closed = true;
                break;
            };
            if let Some(room) = self.room {
                room.add_permits(1);
            }
            if !inbox.accept(item, &mut len) {
                break;
            }
            inbox.show(len);
        }
        inbox.end(len).then_some(()).ok_or(Closed)
    }
}
