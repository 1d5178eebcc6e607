//! The queue `rtrb` is rtrb's ring buffer.

use std::{collections::VecDeque, sync::mpsc::TryRecvError};

use rtrb::{Consumer, Producer, PushError, RingBuffer, chunks::ChunkError};

use crate::{
    adapter::{Batch, Channel, Item, Shape},
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "rtrb: a ring for one sender and one receiver, with no way of waiting of its own",
    progress: "unhindered, and wait-free by design: every call ends in a bounded number of steps",
    source: Some(Source {
        package: Some("rtrb"),
        ends: "(mut tx, mut rx)",
        bounded: "rtrb::RingBuffer::new(CAPACITY)",
        polled: ["tx.push(item)", "rx.pop()"],
        ..Source::CHANNEL
    }),
};

/// The type that its adapter is written for.
pub struct Rtrb;

impl<T: Item> Channel<T> for Rtrb {
    type Sender = Producer<T>;
    type Receiver = Consumer<T>;

    #[inline(always)]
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

impl<T: Item> Batch<T> for Rtrb {
    fn try_send_many(tx: &mut Self::Sender, items: &mut VecDeque<T>) -> usize {
        // Asking for the whole batch first spares a look at the other side's cursor while there is room.
        let chunk = match tx.write_chunk_uninit(items.len()) {
            Err(ChunkError::TooFewSlots(room)) => tx.write_chunk_uninit(room),
            whole => whole,
        };
        chunk.map_or(0, |chunk| {
            let count = chunk.len();
            chunk.fill_from_iter(items.drain(..count))
        })
    }

    fn try_recv_many(rx: &mut Self::Receiver, into: &mut Vec<T>, most: usize) -> usize {
        let chunk = match rx.read_chunk(most) {
            Err(ChunkError::TooFewSlots(queued)) => rx.read_chunk(queued),
            whole => whole,
        };
        let before = into.len();
        chunk.into_iter().for_each(|chunk| into.extend(chunk));
        into.len() - before
    }
}
