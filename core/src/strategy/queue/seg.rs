//! The queue `seg` is crossbeam's `SegQueue`.

use std::sync::{Arc, mpsc::TryRecvError};

use crossbeam_queue::SegQueue;

use crate::{
    adapter::{Channel, Item, Shape, mpmc_ends},
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "crossbeam's SegQueue: unbounded, at the price of an allocation every 31 pushes",
    progress: "blocks, so not lock-free: it has no lock, but others spin on a slot that a stopped thread has claimed",
    source: Some(Source {
        package: Some("crossbeam-queue"),
        bounded: "crossbeam_queue::SegQueue::new()",
        unbounded: Some("crossbeam_queue::SegQueue::new()"),
        remark: ", with an atomic count if it needs a bound",
        ..Source::QUEUE
    }),
};

/// The type that its adapter is written for.
pub struct Seg;

impl<T: Item> Channel<T> for Seg {
    type Sender = Arc<SegQueue<T>>;
    type Receiver = Arc<SegQueue<T>>;

    cloned!(mpmc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        let queue = Arc::new(SegQueue::new());
        mpmc_ends(shape, (queue.clone(), queue)).filter(|_| shape.capacity != Some(0))
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        tx.push(item);
        Ok(())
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
