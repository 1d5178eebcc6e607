use std::sync::Arc;

use crossbeam_queue::ArrayQueue;

use super::{About, Queue, Setup};

pub const ABOUT: About = About {
    name: "array",
    trade: "crossbeam's ArrayQueue: bounded, and never allocates",
    progress: "no locks, but not lock-free: a thread stopped in mid-call holds the others up",
};

#[derive(Clone)]
pub struct Handle(Arc<ArrayQueue<u32>>);

pub fn open(setup: &Setup) -> impl Fn(usize) -> Handle + use<> {
    let handle = Handle(Arc::new(ArrayQueue::new(setup.capacity)));
    move |_| handle.clone()
}

impl Queue for Handle {
    #[inline]
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.0.push(token)
    }

    #[inline]
    fn try_pop(&mut self) -> Option<u32> {
        self.0.pop()
    }

    #[inline]
    fn len(&self) -> Option<usize> {
        Some(self.0.len())
    }
}
