//! The queue `thingbuf` is thingbuf's channels.

use std::{
    sync::mpsc::{RecvTimeoutError, TryRecvError},
    time::Duration,
};

use thingbuf::mpsc::{self, blocking, errors};

use crate::{
    adapter::{
        Async, Blocking, Channel, Item, Shape, Timed, mpsc_ends, recv_timeout_error, sent, try_recv_error,
    },
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "thingbuf's mpsc, by value: a ring whose slots are reused, for one receiver",
    progress: "blocks, so not lock-free: at capacity 1 a sender spins while a stopped receiver holds the slot; with more room it seems empty or full, and waking a thread takes a lock",
    source: Some(Source {
        package: Some("thingbuf"),
        bounded: "thingbuf::mpsc::blocking::channel(CAPACITY)",
        for_tasks: Some(("thingbuf::mpsc::channel(CAPACITY)", None)),
        ..Source::CHANNEL
    }),
};

/// The adapter for its blocking channel.
pub struct ForThreads;
/// The adapter for its async channel.
pub struct ForTasks;

impl<T: Item> Channel<T> for ForThreads {
    type Sender = blocking::Sender<T>;
    type Receiver = blocking::Receiver<T>;

    cloned!(mpsc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        mpsc_ends(shape, blocking::channel(shape.capacity.filter(|&capacity| capacity > 0)?))
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        tx.try_send(item).map_err(errors::TrySendError::into_inner)
    }

    #[inline]
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.try_recv().map_err(|error| try_recv_error(error == errors::TryRecvError::Closed))
    }

    #[inline]
    fn len(rx: &Self::Receiver) -> Option<usize> {
        Some(rx.len())
    }
}

impl<T: Item> Blocking<T> for ForThreads {
    #[inline(always)]
    fn send(tx: &mut Self::Sender, item: T) -> bool {
        tx.send(item).is_ok()
    }

    #[inline(always)]
    fn recv(rx: &mut Self::Receiver) -> Option<T> {
        rx.recv()
    }
}

impl<T: Item> Timed<T> for ForThreads {
    fn send_timeout(tx: &mut Self::Sender, item: T, limit: Duration) -> bool {
        tx.send_timeout(item, limit).is_ok()
    }

    fn recv_timeout(rx: &mut Self::Receiver, limit: Duration) -> Result<T, RecvTimeoutError> {
        rx.recv_timeout(limit).map_err(|error| recv_timeout_error(error == errors::RecvTimeoutError::Closed))
    }
}

impl<T: Item> Channel<T> for ForTasks {
    type Sender = mpsc::Sender<T>;
    type Receiver = mpsc::Receiver<T>;

    cloned!(mpsc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        mpsc_ends(shape, mpsc::channel(shape.capacity.filter(|&capacity| capacity > 0)?))
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        tx.try_send(item).map_err(errors::TrySendError::into_inner)
    }

    #[inline]
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.try_recv().map_err(|error| try_recv_error(error == errors::TryRecvError::Closed))
    }

    #[inline]
    fn len(rx: &Self::Receiver) -> Option<usize> {
        Some(rx.len())
    }
}

impl<T: Item> Async<T> for ForTasks {
    #[inline]
    fn send_async(tx: &mut Self::Sender, item: T) -> impl Future<Output = bool> + Send {
        sent(tx.send(item))
    }

    #[inline]
    async fn recv_async(rx: &mut Self::Receiver) -> Option<T> {
        rx.recv().await
    }
}
