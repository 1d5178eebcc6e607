use crossbeam::channel::{Receiver, Sender, TrySendError, bounded};

use super::{About, Queue, Setup};

pub const ABOUT: About = About {
    name: "channel",
    trade: "crossbeam-channel, bounded: ArrayQueue's design, plus the bookkeeping to block",
    progress: "not lock-free: like array, and it takes a lock to wake a blocked thread",
};

#[derive(Clone)]
pub struct Handle(pub Sender<u32>, pub Receiver<u32>);

pub fn open(setup: &Setup) -> impl Fn(usize) -> Handle + use<> {
    let (sender, receiver) = bounded(setup.capacity);
    let handle = Handle(sender, receiver);
    move |_| handle.clone()
}

impl Queue for Handle {
    #[inline]
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.0.try_send(token).map_err(TrySendError::into_inner)
    }

    #[inline]
    fn try_pop(&mut self) -> Option<u32> {
        self.1.try_recv().ok()
    }

    #[inline]
    fn len(&self) -> Option<usize> {
        Some(self.1.len())
    }
}
