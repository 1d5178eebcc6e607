use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use crossbeam::utils::CachePadded;

use super::{About, Queue, Setup};
use crate::sync::unpoisoned;

pub const ABOUT: About = About {
    name: "mutex",
    trade: "a VecDeque behind the standard Mutex: the simplest, and sleeps when contended",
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
        unpoisoned(self.0.lock()).push_back(token);
        Ok(())
    }

    #[inline]
    fn try_pop(&mut self) -> Option<u32> {
        unpoisoned(self.0.lock()).pop_front()
    }

    #[inline]
    fn len(&self) -> Option<usize> {
        Some(unpoisoned(self.0.lock()).len())
    }
}
