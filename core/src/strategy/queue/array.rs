//! The queue `array` is crossbeam's `ArrayQueue`.

use std::sync::{Arc, mpsc::TryRecvError};

use crossbeam_queue::ArrayQueue;

use crate::{
    adapter::{Channel, Item, Shape, mpmc_ends},
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "crossbeam's ArrayQueue: bounded, and never allocates",
    progress: "blocks, so not lock-free: it has no lock, but others spin on a slot that a stopped thread has claimed",
    source: Some(Source {
        package: Some("crossbeam-queue"),
        bounded: "crossbeam_queue::ArrayQueue::new(CAPACITY)",
        ..Source::QUEUE
    }),
};

/// The type that its adapter is written for.
pub struct Array;

impl<T: Item> Channel<T> for Array {
    type Sender = Arc<ArrayQueue<T>>;
    type Receiver = Arc<ArrayQueue<T>>;

    cloned!(mpmc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        let queue = Arc::new(ArrayQueue::new(shape.capacity.filter(|&capacity| capacity > 0)?));
        mpmc_ends(shape, (queue.clone(), queue))
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        tx.push(item)
    }

    #[inline]
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.pop().ok_or(TryRecvError::Empty)
    }

    #[inline]
    fn len(rx: &Self::Receiver) -> Option<usize> {
        Some(rx.len())
    }
}
