//! The queue `channel` is crossbeam-channel.

use std::{
    sync::mpsc::{RecvTimeoutError, TryRecvError},
    time::Duration,
};

use crossbeam_channel::{Receiver, Sender, TrySendError, bounded, unbounded};

use crate::{
    adapter::{Blocking, Channel, Item, Shape, Timed, mpmc_ends, recv_timeout_error, try_recv_error},
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "crossbeam-channel: ArrayQueue's design, plus the bookkeeping to block",
    progress: "blocks, so not lock-free: others spin on a slot that a stopped thread has claimed, and waking a thread takes a lock",
    source: Some(Source {
        package: Some("crossbeam-channel"),
        bounded: "crossbeam_channel::bounded(CAPACITY)",
        unbounded: Some("crossbeam_channel::unbounded()"),
        ..Source::CHANNEL
    }),
};

/// The type that its adapter is written for.
pub struct Crossbeam;

impl<T: Item> Channel<T> for Crossbeam {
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
        rx.try_recv().map_err(|error| try_recv_error(error.is_disconnected()))
    }

    #[inline]
    fn len(rx: &Self::Receiver) -> Option<usize> {
        Some(rx.len())
    }
}

impl<T: Item> Blocking<T> for Crossbeam {
    #[inline(always)]
    fn send(tx: &mut Self::Sender, item: T) -> bool {
        tx.send(item).is_ok()
    }

    #[inline(always)]
    fn recv(rx: &mut Self::Receiver) -> Option<T> {
        rx.recv().ok()
    }
}

impl<T: Item> Timed<T> for Crossbeam {
    fn send_timeout(tx: &mut Self::Sender, item: T, limit: Duration) -> bool {
        tx.send_timeout(item, limit).is_ok()
    }

    fn recv_timeout(rx: &mut Self::Receiver, limit: Duration) -> Result<T, RecvTimeoutError> {
        rx.recv_timeout(limit).map_err(|error| recv_timeout_error(error.is_disconnected()))
    }
}
