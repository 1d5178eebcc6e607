//! The queue `tokio` is tokio's mpsc channels.

use std::{
    collections::VecDeque,
    sync::mpsc::TryRecvError,
    task::{Context, Poll, Waker},
};

use tokio::sync::mpsc::{self, error};

use crate::{
    adapter::{Async, Batch, Blocking, Channel, Item, Shape, mpsc_ends, sent, try_recv_error},
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "tokio's mpsc: a list of blocks behind a fair semaphore, for one receiver",
    progress: "blocks, so not lock-free: try_recv waits for a sender that is stopped in mid-call, and senders wait for room behind a lock",
    source: Some(Source {
        package: Some("tokio"),
        ends: "(tx, mut rx)",
        bounded: "tokio::sync::mpsc::channel(CAPACITY)",
        unbounded: Some("tokio::sync::mpsc::unbounded_channel()"),
        blocking: ["tx.blocking_send(item)", "rx.blocking_recv()"],
        unbounded_send: Some("tx.send(item)"),
        ..Source::CHANNEL
    }),
};

/// The adapter for `mpsc::channel`.
pub struct Bounded;
/// The adapter for `mpsc::unbounded_channel`.
pub struct Unbounded;

impl<T: Item> Channel<T> for Bounded {
    type Sender = mpsc::Sender<T>;
    type Receiver = mpsc::Receiver<T>;

    cloned!(mpsc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        mpsc_ends(shape, mpsc::channel(shape.capacity.filter(|&capacity| capacity > 0)?))
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        tx.try_send(item).map_err(error::TrySendError::into_inner)
    }

    #[inline]
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.try_recv().map_err(|error| try_recv_error(error == error::TryRecvError::Disconnected))
    }

    #[inline]
    fn len(rx: &Self::Receiver) -> Option<usize> {
        Some(rx.len())
    }
}

impl<T: Item> Blocking<T> for Bounded {
    #[inline(always)]
    fn send(tx: &mut Self::Sender, item: T) -> bool {
        tx.blocking_send(item).is_ok()
    }

    #[inline(always)]
    fn recv(rx: &mut Self::Receiver) -> Option<T> {
        rx.blocking_recv()
    }
}

impl<T: Item> Async<T> for Bounded {
    #[inline]
    fn send_async(tx: &mut Self::Sender, item: T) -> impl Future<Output = bool> + Send {
        sent(tx.send(item))
    }

    #[inline]
    async fn recv_async(rx: &mut Self::Receiver) -> Option<T> {
        rx.recv().await
    }
}

impl<T: Item> Channel<T> for Unbounded {
    type Sender = mpsc::UnboundedSender<T>;
    type Receiver = mpsc::UnboundedReceiver<T>;

    cloned!(mpsc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        mpsc_ends(shape, mpsc::unbounded_channel()).filter(|_| shape.capacity.is_none())
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        tx.send(item).map_err(|error| error.0)
    }

    #[inline]
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.try_recv().map_err(|error| try_recv_error(error == error::TryRecvError::Disconnected))
    }

    #[inline]
    fn len(rx: &Self::Receiver) -> Option<usize> {
        Some(rx.len())
    }
}

impl<T: Item> Blocking<T> for Unbounded {
    #[inline(always)]
    fn send(tx: &mut Self::Sender, item: T) -> bool {
        tx.send(item).is_ok()
    }

    #[inline(always)]
    fn recv(rx: &mut Self::Receiver) -> Option<T> {
        rx.blocking_recv()
    }
}

impl<T: Item> Async<T> for Unbounded {
    #[inline]
    async fn send_async(tx: &mut Self::Sender, item: T) -> bool {
        tx.send(item).is_ok()
    }

    #[inline]
    async fn recv_async(rx: &mut Self::Receiver) -> Option<T> {
        rx.recv().await
    }
}

/// Polls once with a waker that does nothing. The next waiting call puts its own in place.
fn without_waiting(poll: impl FnOnce(&mut Context) -> Poll<usize>) -> usize {
    match poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(count) => count,
        Poll::Pending => 0,
    }
}

impl<T: Item> Batch<T> for Bounded {
    fn try_send_many(tx: &mut Self::Sender, items: &mut VecDeque<T>) -> usize {
        let count = items.len().min(tx.capacity());
        tx.try_reserve_many(count).map_or(0, |permits| {
            permits.zip(items.drain(..count)).for_each(|(permit, item)| permit.send(item));
            count
        })
    }

    fn try_recv_many(rx: &mut Self::Receiver, into: &mut Vec<T>, most: usize) -> usize {
        without_waiting(|context| rx.poll_recv_many(context, into, most))
    }
}

impl<T: Item> Batch<T> for Unbounded {
    fn try_recv_many(rx: &mut Self::Receiver, into: &mut Vec<T>, most: usize) -> usize {
        without_waiting(|context| rx.poll_recv_many(context, into, most))
    }
}
