use std::sync::Arc;

use crossbeam_queue::SegQueue;

use super::{About, Queue, Setup};

pub const ABOUT: About = About {
    name: "seg",
    trade: "crossbeam's SegQueue: unbounded, at the price of an allocation every 31 pushes",
    progress: "no locks, but not lock-free: a thread stopped in mid-call holds the others up",
};

#[derive(Clone)]
pub struct Handle(Arc<SegQueue<u32>>);

pub fn open(_setup: &Setup) -> impl Fn(usize) -> Handle + use<> {
    let handle = Handle(Arc::default());
    move |_| handle.clone()
}

impl Queue for Handle {
    #[inline]
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.0.push(token);
        Ok(())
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
