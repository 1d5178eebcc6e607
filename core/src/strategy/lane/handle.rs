//! A queue's calls that never wait, behind one type for every queue and item. The lanes build on it.

use std::{any::Any, mem::ManuallyDrop, sync::LazyLock};

use super::{Caller, Inbox, Outbox, Run};
use crate::{
    adapter::{Handle, Handles, Payload, in_queue},
    strategy::{sleep::Sleepers, wait::Sleeps},
};

/// One thread's handle, with the types of its queue and items erased. A run ends early when a call
/// fails, or when the `others` may be asleep and must be told of each item at once.
pub trait PolledHandle {
    fn prepare(&mut self, run: Run);

    /// Takes what it sends off `run`. Tells whether a call failed.
    fn try_send(&mut self, run: &mut Run, others: &Sleepers) -> bool;

    /// Tells whether a call failed.
    fn try_recv(&mut self, inbox: &mut Inbox, others: &Sleepers) -> bool;

    fn refuses_when_full(&self) -> bool;

    fn ends(&mut self) -> &mut dyn Any;
    /// Drops the item that has just been refused. Gives its token, if there is one.
    fn discard(&mut self) -> Option<u32>;
    /// Sets its end aside and sends on a clone, or drops that clone again. Tells whether the end can be cloned.
    fn swap_clone(&mut self) -> bool;
}

/// The sleepers of a lane that has none of our waits.
pub static NOBODY: LazyLock<Sleepers> = LazyLock::new(|| Sleepers::new(Sleeps::Never));

impl dyn PolledHandle + '_ {
    /// As [`super::Sender::offer`], on a lane with none of our waits.
    pub fn offer(&mut self, run: &mut Run) -> Option<u32> {
        self.try_send(run, &NOBODY);
        self.discard().inspect(|_| run.skip(1))
    }

    /// As [`super::Sender::try_send_many`]. Returns how many it sent.
    pub fn try_send_many(&mut self, outbox: &mut Outbox, caller: Caller) -> usize {
        outbox.is_looped = caller.is_none();
        caller.map_or(0, |caller| caller.try_send(self.ends(), outbox))
    }

    /// As [`super::Receiver::try_recv_many`], on a lane with none of our waits.
    pub fn try_recv_many(&mut self, inbox: &mut Inbox, caller: Caller) {
        match caller {
            Some(caller) => caller.try_recv(self.ends(), inbox),
            None => inbox.is_dry = self.try_recv(inbox, &NOBODY),
        }
    }
}

/// An open queue, of any type.
pub type PolledHandles = Handles<Box<dyn PolledHandle>>;

pub fn polled_handles<H: Handle + 'static>(handles: Handles<H>) -> PolledHandles {
    Box::new(move |thread| Box::new(Typed::new(handles(thread))))
}

/// A handle, with the item that it is to send next if that has been built. It has cache lines of its
/// own, since a queue may keep its cursors in it.
#[repr(align(128))]
pub struct Typed<H: Handle> {
    /// `None` only during a run.
    handle: Option<H>,
    prepared: Option<H::Item>,
    /// Its own end, while `handle` is a clone of that.
    set_aside: Option<H>,
}

const NO_RUN_AFTER_PANIC: &str = "no run follows a panic";

impl<H: Handle> Typed<H> {
    pub fn new(handle: H) -> Typed<H> {
        Typed { handle: Some(handle), prepared: None, set_aside: None }
    }

    /// The handle and its next item, for a lane that makes calls of its own.
    #[inline(always)]
    pub fn parts(&mut self) -> (&mut H, &mut Option<H::Item>) {
        (self.handle.as_mut().expect(NO_RUN_AFTER_PANIC), &mut self.prepared)
    }
}

/// Runs `run` on the handle in `home`. A small one is moved to a local for that long, so that its cursors can stay in
/// registers, as they would in a user's own loop. A panic leaks it: a guard to put it back would pin it to memory.
#[inline(always)]
fn with_handle<H, R>(home: &mut Option<H>, run: impl FnOnce(&mut H) -> R) -> R {
    const MOST_BYTES_TO_MOVE: usize = 96;
    if const { size_of::<H>() > MOST_BYTES_TO_MOVE } {
        return run(home.as_mut().expect(NO_RUN_AFTER_PANIC));
    }
    let mut handle = ManuallyDrop::new(home.take().expect(NO_RUN_AFTER_PANIC));
    let result = run(&mut handle);
    // What this replaces is `None`, and forgetting that spares each copy of the loop a handle's destructor.
    std::mem::forget(home.replace(ManuallyDrop::into_inner(handle)));
    result
}

impl<H: Handle + 'static> PolledHandle for Typed<H> {
    fn prepare(&mut self, run: Run) {
        self.prepared = Some(run.build());
    }

    fn try_send(&mut self, run: &mut Run, others: &Sleepers) -> bool {
        let mut rest = *run;
        let mut item = rest.first_item(&mut self.prepared);
        let failed = with_handle(&mut self.handle, |handle| {
            loop {
                if let Err(refused) = handle.try_send(item) {
                    self.prepared = Some(refused);
                    break true;
                }
                if others.are_on_alert() {
                    rest.skip(1);
                    break false;
                }
                let Some(next) = rest.next_item() else { break false };
                item = next;
            }
        });
        *run = rest;
        failed
    }

    fn try_recv(&mut self, inbox: &mut Inbox, others: &Sleepers) -> bool {
        let mut len = 0;
        let failed = with_handle(&mut self.handle, |handle| {
            loop {
                let Some(item) = handle.try_recv() else { break true };
                if !inbox.accept(item, &mut len) || others.are_on_alert() {
                    break false;
                }
            }
        });
        inbox.end(len);
        failed
    }

    fn refuses_when_full(&self) -> bool {
        self.handle.as_ref().is_some_and(H::refuses_when_full)
    }

    fn ends(&mut self) -> &mut dyn Any {
        self.parts().0
    }

    fn discard(&mut self) -> Option<u32> {
        self.prepared.take().map(|item| item.token())
    }

    fn swap_clone(&mut self) -> bool {
        match self.set_aside.take() {
            Some(own) => in_queue!(drop(self.handle.replace(own))),
            None => {
                let Some(clone) = self.parts().0.clone_sender() else { return false };
                self.set_aside = self.handle.replace(clone);
            }
        }
        true
    }
}
