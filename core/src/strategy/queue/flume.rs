//! The queue `flume` is flume.

use std::{
    sync::mpsc::{RecvTimeoutError, TryRecvError},
    time::Duration,
};

use flume::{Receiver, Sender, TrySendError, bounded, unbounded};

use crate::{
    adapter::{Blocking, Channel, Item, Shape, Timed, mpmc_ends, recv_timeout_error, try_recv_error},
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "flume: a channel in safe Rust, with one lock around all of it",
    progress: "blocks, so not lock-free: a thread stopped while it holds the lock holds the others up",
    source: Some(Source {
        package: Some("flume"),
        bounded: "flume::bounded(CAPACITY)",
        unbounded: Some("flume::unbounded()"),
        asynchronous: ["tx.send_async(item).await", "rx.recv_async().await"],
        ..Source::CHANNEL
    }),
};

/// The type that its adapter is written for.
pub struct Flume;

// No `len`: flume's takes the lock, so the harness's count is the faster way to know it.
impl<T: Item> Channel<T> for Flume {
    type Sender = Sender<T>;
    type Receiver = Receiver<T>;

    cloned!(mpmc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        mpmc_ends(shape, shape.capacity.map_or_else(unbounded, bounded))
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        tx.try_send(item).map_err(TrySendError::into_inner)
    }

    #[inline]
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.try_recv().map_err(|error| try_recv_error(error == flume::TryRecvError::Disconnected))
    }
}

impl<T: Item> Blocking<T> for Flume {
    #[inline(always)]
    fn send(tx: &mut Self::Sender, item: T) -> bool {
        tx.send(item).is_ok()
    }

    #[inline(always)]
    fn recv(rx: &mut Self::Receiver) -> Option<T> {
        rx.recv().ok()
    }
}

impl<T: Item> Timed<T> for Flume {
    fn send_timeout(tx: &mut Self::Sender, item: T, limit: Duration) -> bool {
        tx.send_timeout(item, limit).is_ok()
    }

    fn recv_timeout(rx: &mut Self::Receiver, limit: Duration) -> Result<T, RecvTimeoutError> {
        rx.recv_timeout(limit)
            .map_err(|error| recv_timeout_error(error == flume::RecvTimeoutError::Disconnected))
    }
}

#[cfg(feature = "tokio")]
impl<T: Item> crate::adapter::Async<T> for Flume {
    #[inline]
    fn send_async(tx: &mut Self::Sender, item: T) -> impl Future<Output = bool> + Send {
        crate::adapter::sent(tx.send_async(item))
    }

    #[inline]
    fn recv_async(rx: &mut Self::Receiver) -> impl Future<Output = Option<T>> + Send {
        crate::adapter::received(rx.recv_async())
    }
}
