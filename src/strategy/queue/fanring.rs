//! The queue `fanring` is fanring's channel for many senders and one receiver.

use std::{
    collections::VecDeque,
    sync::mpsc::{RecvTimeoutError, TryRecvError},
    time::Duration,
};

use fanring::mpsc::{self, Receiver, Sender, TrySendError};

use super::{About, Source};
use crate::strategy::channel::{Batch, Blocking, Channel, Item, Shape, Timed, emptiness, lateness};

pub const ABOUT: About = About {
    name: "fanring",
    trade: "fanring: a ring for each sender, so it keeps only each sender's order; one receiver",
    progress: "fails, so not lock-free: a thread stopped in mid-call makes it seem empty or full, and waking a thread takes a lock",
    source: Some(Source {
        package: Some("fanring"),
        ends: "(mut tx, mut rx)",
        bounded: "fanring::MP_SHAPE::channel(SENDER_CAPACITY)",
        remark: ", and `tx.try_clone()` for each further sender",
        asynchronous: ["tx.send_async(item).await", "rx.recv_async().await"],
        ..Source::CHANNEL
    }),
};

/// The type that its adapter is written for.
pub struct Fanring;

impl<T: Item> Channel<T> for Fanring {
    type Sender = Sender<T>;
    type Receiver = Receiver<T>;

    /// Its capacity is each sender's, so the one that is asked for is split among them.
    fn open(shape: &Shape) -> Option<(Vec<Sender<T>>, Vec<Receiver<T>>)> {
        let capacity = shape.capacity.filter(|&capacity| capacity > 0 && shape.receivers == 1)?;
        let (first, rx) = mpsc::try_channel(capacity.div_ceil(shape.senders)).ok()?;
        let mut senders = (1..shape.senders).map(|_| first.try_clone()).collect::<Option<Vec<_>>>()?;
        senders.push(first);
        Some((senders, vec![rx]))
    }

    #[inline]
    fn try_send(tx: &mut Sender<T>, item: T) -> Result<(), T> {
        tx.try_send(item).map_err(TrySendError::into_inner)
    }

    #[inline]
    fn try_recv(rx: &mut Receiver<T>) -> Result<T, TryRecvError> {
        rx.try_recv().map_err(|error| emptiness(error == mpsc::TryRecvError::Disconnected))
    }
}

impl<T: Item> Blocking<T> for Fanring {
    #[inline]
    fn send(tx: &mut Sender<T>, item: T) -> bool {
        tx.send(item).is_ok()
    }

    #[inline]
    fn recv(rx: &mut Receiver<T>) -> Option<T> {
        rx.recv().ok()
    }
}

impl<T: Item> Timed<T> for Fanring {
    fn send_timeout(tx: &mut Sender<T>, item: T, limit: Duration) -> bool {
        tx.send_timeout(item, limit).is_ok()
    }

    fn recv_timeout(rx: &mut Receiver<T>, limit: Duration) -> Result<T, RecvTimeoutError> {
        rx.recv_timeout(limit).map_err(|error| lateness(error == mpsc::RecvTimeoutError::Disconnected))
    }
}

impl<T: Item> Batch<T> for Fanring {
    /// Its deferred sends are published, and the receiver woken, by one flush.
    fn try_send_many(tx: &mut Sender<T>, items: &mut VecDeque<T>) -> usize {
        let offered = items.len();
        while let Some(item) = items.pop_front() {
            if let Err(refused) = tx.try_send_deferred(item) {
                items.push_front(refused.into_inner());
                break;
            }
        }
        tx.flush();
        offered - items.len()
    }

    fn try_recv_many(rx: &mut Receiver<T>, into: &mut Vec<T>, most: usize) -> usize {
        rx.try_recv_batch_into(into, most).unwrap_or(0)
    }
}
