//! Moves a batch of items through a channel's own batch calls. Only these few lines are compiled for each channel
//! that has such calls, and nothing for one that has none.

use std::{any::Any, collections::VecDeque, marker::PhantomData};

use super::{Inbox, MARK, Run};
use crate::adapter::{Batch, Ends, Payload, in_queue};

/// The tokens of the batch that a sender is handing over.
#[derive(Default)]
pub struct Outbox {
    tokens: Vec<u32>,
    sent: usize,
    /// The difference between consecutive tokens that have no mark, and the size of each item.
    step: u32,
    bytes: u32,
    /// The lane has no batch call, so the items go by its ordinary one.
    pub is_looped: bool,
}

impl Outbox {
    /// Adds to the batch, or begins the next if the last has all been sent.
    pub fn push(&mut self, run: Run) {
        if self.unsent().is_empty() {
            self.tokens.clear();
            self.sent = 0;
        }
        (self.step, self.bytes) = (run.step, run.bytes);
        self.tokens.extend((0..run.len).map(|index| run.first.wrapping_add(run.step.wrapping_mul(index))));
    }

    pub fn unsent(&self) -> &[u32] {
        &self.tokens[self.sent..]
    }

    /// Takes off what the lane's waiting call is to send next. After a batch call found no room that is one item,
    /// and with no batch call it is all that one run can hold. There must be something unsent.
    pub fn take_run(&mut self) -> Run {
        let is_consecutive = |a: &u32, b: &u32| self.is_looped && (a | b) & MARK == 0;
        let tokens = self.unsent().chunk_by(is_consecutive).next().expect("something is unsent");
        let run = Run { step: self.step, len: tokens.len() as u32, ..Run::of_one(tokens[0], self.bytes) };
        self.sent += run.len as usize;
        run
    }

    /// Offers the unsent items to `send`, which takes some from the front. `built` keeps the rest for the next
    /// offer. Returns how many were taken.
    pub fn offer<T: Payload>(
        &mut self,
        built: &mut VecDeque<T>,
        send: impl FnOnce(&mut VecDeque<T>),
    ) -> usize {
        self.build(built);
        send(built);
        // What is gone counts, and not what the call says. If it miscounts, the audit tells.
        let sent = self.unsent().len().saturating_sub(built.len());
        self.sent += sent;
        sent
    }

    #[inline(never)]
    fn build<T: Payload>(&self, built: &mut VecDeque<T>) {
        // An item that the waiting call has sent meanwhile was built afresh there.
        while built.pop_front_if(|item| Some(&item.token()) != self.unsent().first()).is_some() {}
        if built.is_empty() {
            built.extend(self.unsent().iter().map(|&token| T::write(token, self.bytes as usize)));
        }
    }
}

/// One thread's use of a channel's batch calls. `ends` are that thread's, of a type that only the channel knows.
pub trait BatchCaller: Send {
    /// Returns how many it sent.
    fn try_send(&mut self, ends: &mut dyn Any, outbox: &mut Outbox) -> usize;

    fn try_recv(&mut self, ends: &mut dyn Any, inbox: &mut Inbox);
}

/// A `BatchCaller` for channel `C`, with the buffers that its calls take.
struct Caller<C, T> {
    unsent: VecDeque<T>,
    received: Vec<T>,
    channel: PhantomData<fn() -> C>,
}

/// The buffers get room for `most` items now, so that no batch allocates.
pub fn batch_caller<C: Batch<T>, T: Payload>(most: usize) -> Box<dyn BatchCaller> {
    Box::new(Caller::<C, T> {
        unsent: VecDeque::with_capacity(most),
        received: Vec::with_capacity(most),
        channel: PhantomData,
    })
}

fn typed<C: Batch<T>, T: Payload>(ends: &mut dyn Any) -> &mut Ends<C, T> {
    ends.downcast_mut().expect("a thread's ends meet only the calls of their own channel")
}

impl<C: Batch<T>, T: Payload> BatchCaller for Caller<C, T> {
    fn try_send(&mut self, ends: &mut dyn Any, outbox: &mut Outbox) -> usize {
        let tx = typed::<C, T>(ends).tx();
        outbox.offer(&mut self.unsent, |items| _ = in_queue!(C::try_send_many(tx, items)))
    }

    fn try_recv(&mut self, ends: &mut dyn Any, inbox: &mut Inbox) {
        let rx = typed::<C, T>(ends).rx();
        in_queue!(C::try_recv_many(rx, &mut self.received, inbox.batch_limit()));
        inbox.accept_all(&mut self.received);
    }
}
