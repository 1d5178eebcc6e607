//! The queue `std` is `std::sync::mpsc`.

use std::{
    sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError, TrySendError},
    time::Duration,
};

use crate::{
    adapter::{Blocking, Channel, Item, Shape, Timed, mpsc_ends},
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "std::sync::mpsc: crossbeam-channel's design with no dependency, for one receiver",
    progress: "blocks, so not lock-free: others spin on a slot that a stopped thread has claimed, and waking a thread takes a lock",
    source: Some(Source {
        bounded: "std::sync::mpsc::sync_channel(CAPACITY)",
        unbounded: Some("std::sync::mpsc::channel()"),
        unbounded_send: Some("tx.send(item)"),
        ..Source::CHANNEL
    }),
};

/// The type that its adapter is written for.
pub struct Mpsc;

/// The standard library has a type of sender for each kind of bound.
#[derive(Clone)]
pub enum Sender<T> {
    Bounded(mpsc::SyncSender<T>),
    Unbounded(mpsc::Sender<T>),
}

impl<T: Item> Channel<T> for Mpsc {
    type Sender = Sender<T>;
    type Receiver = Receiver<T>;

    cloned!(mpsc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        match shape.capacity.map(mpsc::sync_channel) {
            Some((tx, rx)) => mpsc_ends(shape, (Sender::Bounded(tx), rx)),
            None => {
                let (tx, rx) = mpsc::channel();
                mpsc_ends(shape, (Sender::Unbounded(tx), rx))
            }
        }
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        match tx {
            Sender::Bounded(tx) => tx
                .try_send(item)
                .map_err(|(TrySendError::Full(item) | TrySendError::Disconnected(item))| item),
            Sender::Unbounded(tx) => tx.send(item).map_err(|error| error.0),
        }
    }

    #[inline]
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.try_recv()
    }
}

impl<T: Item> Blocking<T> for Mpsc {
    #[inline(always)]
    fn send(tx: &mut Self::Sender, item: T) -> bool {
        match tx {
            Sender::Bounded(tx) => tx.send(item).is_ok(),
            Sender::Unbounded(tx) => tx.send(item).is_ok(),
        }
    }

    #[inline(always)]
    fn recv(rx: &mut Self::Receiver) -> Option<T> {
        rx.recv().ok()
    }
}

impl<T: Item> Timed<T> for Mpsc {
    fn recv_timeout(rx: &mut Self::Receiver, limit: Duration) -> Result<T, RecvTimeoutError> {
        rx.recv_timeout(limit)
    }
}
