//! A `VecDeque` behind a lock, as an expert would keep one: its length is mirrored in an atomic, so
//! that neither a look nor a call that would fail takes the lock.

use std::{
    collections::VecDeque,
    ops::DerefMut,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc::TryRecvError,
    },
};

use crossbeam_utils::CachePadded;

use crate::adapter::{Batch, Channel, Item, Shape, mpmc_ends};

/// A kind of mutex.
pub trait Lock: 'static {
    type Guarded<T: Send + 'static>: From<T> + Send + Sync;

    fn lock<T: Send + 'static>(guarded: &Self::Guarded<T>) -> impl DerefMut<Target = T>;
}

/// The adapter for a `VecDeque` behind a lock of kind `L`.
pub struct Locked<L>(L);

/// What all the ends of one queue share.
pub struct Shared<L: Lock, T: Item> {
    items: L::Guarded<VecDeque<T>>,
    /// Written only under the lock, and on its cache line, which measures faster than one apart.
    /// Relaxed: the lock orders the items, and a stale length only fails a poll.
    len: AtomicUsize,
    capacity: usize,
}

impl<L: Lock, T: Item> Channel<T> for Locked<L> {
    type Sender = Arc<CachePadded<Shared<L, T>>>;
    type Receiver = Self::Sender;

    cloned!(mpmc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        let items = VecDeque::with_capacity(shape.capacity.unwrap_or(0));
        let capacity = shape.capacity.unwrap_or(usize::MAX);
        let shared = Arc::new(CachePadded::new(Shared { items: items.into(), len: 0.into(), capacity }));
        mpmc_ends(shape, (shared.clone(), shared)).filter(|_| capacity > 0)
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        if tx.len.load(Relaxed) == tx.capacity {
            return Err(item);
        }
        let mut items = L::lock(&tx.items);
        if items.len() == tx.capacity {
            return Err(item);
        }
        items.push_back(item);
        tx.len.store(items.len(), Relaxed);
        Ok(())
    }

    #[inline]
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        if rx.len.load(Relaxed) == 0 {
            return Err(TryRecvError::Empty);
        }
        let mut items = L::lock(&rx.items);
        let item = items.pop_front();
        rx.len.store(items.len(), Relaxed);
        item.ok_or(TryRecvError::Empty)
    }

    #[inline]
    fn len(rx: &Self::Receiver) -> Option<usize> {
        Some(rx.len.load(Relaxed))
    }
}

impl<L: Lock, T: Item> Batch<T> for Locked<L> {
    fn try_send_many(tx: &mut Self::Sender, batch: &mut VecDeque<T>) -> usize {
        if tx.len.load(Relaxed) == tx.capacity {
            return 0;
        }
        let mut items = L::lock(&tx.items);
        let count = batch.len().min(tx.capacity - items.len());
        items.extend(batch.drain(..count));
        tx.len.store(items.len(), Relaxed);
        count
    }

    fn try_recv_many(rx: &mut Self::Receiver, into: &mut Vec<T>, most: usize) -> usize {
        if rx.len.load(Relaxed) == 0 {
            return 0;
        }
        let mut items = L::lock(&rx.items);
        let count = most.min(items.len());
        into.extend(items.drain(..count));
        rx.len.store(items.len(), Relaxed);
        count
    }
}
