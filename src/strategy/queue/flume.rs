use flume::{Receiver, Sender, TrySendError, bounded};

use super::{About, Queue, Setup};

pub const ABOUT: About = About {
    name: "flume",
    trade: "flume, bounded: a channel in safe Rust, with one lock around all of it",
    progress: "blocking: a thread stopped while it holds the lock holds the others up",
};

#[derive(Clone)]
pub struct Handle(Sender<u32>, Receiver<u32>);

pub fn open(setup: &Setup) -> impl Fn(usize) -> Handle + use<> {
    let (sender, receiver) = bounded(setup.capacity);
    let handle = Handle(sender, receiver);
    move |_| handle.clone()
}

// No `len`: flume's takes the lock, so the harness's count is the faster way to know it.
impl Queue for Handle {
    #[inline]
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.0.try_send(token).map_err(TrySendError::into_inner)
    }

    #[inline]
    fn try_pop(&mut self) -> Option<u32> {
        self.1.try_recv().ok()
    }
}
