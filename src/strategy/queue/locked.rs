//! A `VecDeque` behind a lock, as an expert would keep one: its length is mirrored in an atomic, so
//! that neither a look nor a pop that would find nothing takes the lock.

use std::{
    collections::VecDeque,
    ops::DerefMut,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use crossbeam::utils::CachePadded;

use super::{Queue, Setup};

pub trait Lock<T>: From<T> {
    fn lock(&self) -> impl DerefMut<Target = T>;
}

struct Shared<L> {
    tokens: L,
    /// Written only under the lock. Relaxed: the lock orders the tokens, and a wait's fences order
    /// this as they do any queue's length.
    len: AtomicUsize,
}

pub struct Handle<L>(Arc<CachePadded<Shared<L>>>);

pub fn open<L: Lock<VecDeque<u32>>>(setup: &Setup) -> impl Fn(usize) -> Handle<L> + use<L> {
    let shared = Shared { tokens: VecDeque::with_capacity(setup.capacity).into(), len: 0.into() };
    let shared = Arc::new(CachePadded::new(shared));
    move |_| Handle(shared.clone())
}

impl<L: Lock<VecDeque<u32>>> Queue for Handle<L> {
    #[inline]
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        let mut tokens = self.0.tokens.lock();
        tokens.push_back(token);
        self.0.len.store(tokens.len(), Relaxed);
        Ok(())
    }

    #[inline]
    fn try_pop(&mut self) -> Option<u32> {
        if self.0.len.load(Relaxed) == 0 {
            return None;
        }
        let mut tokens = self.0.tokens.lock();
        let token = tokens.pop_front();
        self.0.len.store(tokens.len(), Relaxed);
        token
    }

    #[inline]
    fn len(&self) -> Option<usize> {
        Some(self.0.len.load(Relaxed))
    }
}
