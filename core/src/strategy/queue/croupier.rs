//! The queue `croupier` is croupier-mpmc, through the same traits as any other crate.

use std::{
    collections::VecDeque,
    sync::mpsc::{RecvTimeoutError, TryRecvError},
    time::Duration,
};

use croupier_mpmc::{Receiver, Sender, TrySendError, bounded, unbounded};

use crate::{
    adapter::{Async, Batch, Blocking, Channel, Item, Shape, Timed, mpmc_ends, received, sent},
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "croupier-mpmc, our own crate: a chain of rings that grows and shrinks with the number of items",
    progress: "unhindered, and lock-free by design: others skip the slot of a stopped thread, or start a new ring. Waking a thread takes a lock, as does a rendezvous",
    source: Some(Source {
        package: Some("croupier-mpmc"),
        bounded: "croupier_mpmc::bounded(CAPACITY)",
        unbounded: Some("croupier_mpmc::unbounded()"),
        asynchronous: ["tx.send_async(item).await", "rx.recv_async().await"],
        ..Source::CHANNEL
    }),
};

/// The type that its adapter is written for.
pub struct Mpmc;

impl<T: Item> Channel<T> for Mpmc {
    type Sender = Sender<T>;
    type Receiver = Receiver<T>;

    cloned!(mpmc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Sender<T>>, Vec<Receiver<T>>)> {
        mpmc_ends(shape, shape.capacity.map_or_else(unbounded, bounded))
    }

    #[inline]
    fn try_send(tx: &mut Sender<T>, item: T) -> Result<(), T> {
        tx.try_send(item).map_err(TrySendError::into_inner)
    }

    #[inline]
    fn try_recv(rx: &mut Receiver<T>) -> Result<T, TryRecvError> {
        rx.try_recv().map_err(Into::into)
    }

    #[inline]
    fn len(rx: &Receiver<T>) -> Option<usize> {
        Some(rx.len())
    }
}

impl<T: Item> Blocking<T> for Mpmc {
    #[inline(always)]
    fn send(tx: &mut Sender<T>, item: T) -> bool {
        tx.send(item).is_ok()
    }

    #[inline(always)]
    fn recv(rx: &mut Receiver<T>) -> Option<T> {
        rx.recv().ok()
    }
}

impl<T: Item> Timed<T> for Mpmc {
    fn send_timeout(tx: &mut Sender<T>, item: T, limit: Duration) -> bool {
        tx.send_timeout(item, limit).is_ok()
    }

    fn recv_timeout(rx: &mut Receiver<T>, limit: Duration) -> Result<T, RecvTimeoutError> {
        rx.recv_timeout(limit).map_err(Into::into)
    }
}

impl<T: Item> Async<T> for Mpmc {
    #[inline]
    fn send_async(tx: &mut Sender<T>, item: T) -> impl Future<Output = bool> + Send {
        sent(tx.send_async(item))
    }

    #[inline]
    fn recv_async(rx: &mut Receiver<T>) -> impl Future<Output = Option<T>> + Send {
        received(rx.recv_async())
    }
}

impl<T: Item> Batch<T> for Mpmc {
    fn try_send_many(tx: &mut Sender<T>, items: &mut VecDeque<T>) -> usize {
        tx.try_send_many(items)
    }

    fn try_recv_many(rx: &mut Receiver<T>, into: &mut Vec<T>, most: usize) -> usize {
        rx.try_recv_many(into, most)
    }
}
