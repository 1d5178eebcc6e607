//! The queue `rtrb` is rtrb's ring buffer.

use std::sync::mpsc::TryRecvError;

use rtrb::{Consumer, Producer, PushError, RingBuffer};

use super::{About, Source};
use crate::strategy::channel::{Channel, Item, Shape};

pub const ABOUT: About = About {
    name: "rtrb",
    trade: "rtrb: a ring for one sender and one receiver, with no way of waiting of its own",
    progress: "wait-free: every call ends in a bounded number of steps",
    source: Some(Source {
        package: Some("rtrb"),
        bounded: "rtrb::RingBuffer::new(CAPACITY)",
        unbounded: None,
        polled: "push and pop",
        blocking: "",
        asynchronous: "",
    }),
};

/// The type that its adapter is written for.
pub struct Rtrb;

impl<T: Item> Channel<T> for Rtrb {
    type Sender = Producer<T>;
    type Receiver = Consumer<T>;

    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        let (tx, rx) = RingBuffer::new(shape.capacity.filter(|&capacity| capacity > 0)?);
        (shape.senders == 1 && shape.receivers == 1).then(|| (vec![tx], vec![rx]))
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        tx.push(item).map_err(|PushError::Full(item)| item)
    }

    #[inline]
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.pop().map_err(|_| TryRecvError::Empty)
    }

    #[inline]
    fn len(rx: &Self::Receiver) -> Option<usize> {
        Some(rx.slots())
    }
}
