//! The queue `async-channel` is the crate async-channel.

use std::sync::mpsc::TryRecvError;

use async_channel::{Receiver, Sender, TrySendError, bounded, unbounded};

use crate::{
    adapter::{Async, Blocking, Channel, Item, Shape, mpmc_ends, received, sent, try_recv_error},
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "smol's channel: concurrent-queue and event-listener, for any runtime or none",
    progress: "blocks, so not lock-free: others spin on a slot that a stopped thread has claimed, and waking a thread takes a lock",
    source: Some(Source {
        package: Some("async-channel"),
        bounded: "async_channel::bounded(CAPACITY)",
        unbounded: Some("async_channel::unbounded()"),
        blocking: ["tx.send_blocking(item)", "rx.recv_blocking()"],
        ..Source::CHANNEL
    }),
};

/// The type that its adapter is written for.
pub struct Smol;

impl<T: Item> Channel<T> for Smol {
    type Sender = Sender<T>;
    type Receiver = Receiver<T>;

    cloned!(mpmc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        (shape.capacity != Some(0))
            .then(|| mpmc_ends(shape, shape.capacity.map_or_else(unbounded, bounded)))?
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        tx.try_send(item).map_err(TrySendError::into_inner)
    }

    #[inline]
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.try_recv().map_err(|error| try_recv_error(error.is_closed()))
    }

    #[inline]
    fn len(rx: &Self::Receiver) -> Option<usize> {
        Some(rx.len())
    }
}

impl<T: Item> Blocking<T> for Smol {
    #[inline(always)]
    fn send(tx: &mut Self::Sender, item: T) -> bool {
        tx.send_blocking(item).is_ok()
    }

    #[inline(always)]
    fn recv(rx: &mut Self::Receiver) -> Option<T> {
        rx.recv_blocking().ok()
    }
}

impl<T: Item> Async<T> for Smol {
    #[inline]
    fn send_async(tx: &mut Self::Sender, item: T) -> impl Future<Output = bool> + Send {
        sent(tx.send(item))
    }

    #[inline]
    fn recv_async(rx: &mut Self::Receiver) -> impl Future<Output = Option<T>> + Send {
        received(rx.recv())
    }
}
