//! The lane of a channel on its own blocking calls, with nothing of ours between them.

use super::{
    Caller, Inbox, Lane, Outbox, Receiver, Run, Sender,
    handle::{PolledHandle, Typed},
};
use crate::{
    adapter::{Blocking, Ends, Handles, Payload, in_queue},
    threads::Closed,
};

/// A channel that waits by itself.
pub struct Blocked<C: Blocking<T>, T: Payload>(pub Handles<Ends<C, T>>);

impl<C: Blocking<T>, T: Payload> Blocked<C, T> {
    fn end(&self, thread: usize) -> Box<End<C, T>> {
        Box::new(End { handle: Typed::new((self.0)(thread)), is_closed: false })
    }
}

impl<C: Blocking<T>, T: Payload> Lane for Blocked<C, T> {
    fn sender(&self, thread: usize) -> Box<dyn Sender + '_> {
        self.end(thread)
    }

    fn receiver(&self, thread: usize) -> Box<dyn Receiver + '_> {
        self.end(thread)
    }

    /// It has no wait of ours. A thread that leaves drops its end, and that wakes the other side.
    fn close(&self) {}
}

/// Either end. It has cache lines of its own, since a channel may keep its cursors in it.
#[repr(align(128))]
struct End<C: Blocking<T>, T: Payload> {
    handle: Typed<Ends<C, T>>,
    /// The channel has said closed to this receiver.
    is_closed: bool,
}

impl<C: Blocking<T>, T: Payload> Sender for End<C, T> {
    fn prepare(&mut self, run: Run) {
        self.handle.prepare(run);
    }

    fn send(&mut self, mut run: Run) -> Result<(), Closed> {
        let (ends, prepared) = self.handle.parts();
        let tx = ends.tx();
        let mut item = run.first_item(prepared);
        while in_queue!(C::send(tx, item)) {
            let Some(next) = run.next_item() else { return Ok(()) };
            item = next;
        }
        Err(Closed)
    }

    fn offer(&mut self, run: &mut Run) -> Option<u32> {
        <dyn PolledHandle>::offer(&mut self.handle, run)
    }

    fn swap_clone(&mut self) {
        self.handle.swap_clone();
    }

    fn try_send_many(&mut self, outbox: &mut Outbox, caller: Caller) {
        <dyn PolledHandle>::try_send_many(&mut self.handle, outbox, caller);
    }

    /// What a channel does inside its calls cannot be seen.
    fn failed_polls(&self) -> u64 {
        0
    }
}

impl<C: Blocking<T>, T: Payload> Receiver for End<C, T> {
    fn recv(&mut self, inbox: &mut Inbox) -> Result<(), Closed> {
        if self.is_closed {
            return Err(Closed);
        }
        let rx = self.handle.parts().0.rx();
        let mut len = 0;
        self.is_closed = loop {
            let Some(item) = in_queue!(C::recv(rx)) else { break true };
            if !inbox.accept(item, &mut len) {
                break false;
            }
            inbox.show(len);
        };
        inbox.end(len).then_some(()).ok_or(Closed)
    }

    fn try_recv_many(&mut self, inbox: &mut Inbox, caller: Caller) {
        <dyn PolledHandle>::try_recv_many(&mut self.handle, inbox, caller);
    }

    fn failed_polls(&self) -> u64 {
        0
    }
}
