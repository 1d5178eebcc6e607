use std::{collections::VecDeque, sync::Arc};

use crossbeam::utils::CachePadded;
use parking_lot::Mutex;

use super::{About, Queue, Setup};

pub const ABOUT: About = About {
    name: "parking-lot",
    trade: "a VecDeque behind parking_lot's Mutex: yields before it sleeps, and is fair in the end",
    progress: "blocking: a thread stopped while it holds the lock holds the others up",
};

#[derive(Clone)]
pub struct Handle(Arc<CachePadded<Mutex<VecDeque<u32>>>>);

pub fn open(setup: &Setup) -> impl Fn(usize) -> Handle + use<> {
    let handle = Handle(Arc::new(Mutex::new(VecDeque::with_capacity(setup.capacity)).into()));
    move |_| handle.clone()
}

impl Queue for Handle {
    #[inline]
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.0.lock().push_back(token);
        Ok(())
    }

    #[inline]
    fn try_pop(&mut self) -> Option<u32> {
        self.0.lock().pop_front()
    }

    #[inline]
    fn len(&self) -> Option<usize> {
        Some(self.0.lock().len())
    }
}
