//! Plugs in copies of `ring` and `array`, to show that a user's code reads as a built-in queue does.
//! This is the whole program, so `scripts/publish.sh twins` runs a sweep of it.

use std::{
    process::ExitCode,
    sync::{self, Arc, mpsc::TryRecvError},
};

use crossbeam_queue::ArrayQueue;
use croupier::{
    self as adapter, Harness, Queue, Setup,
    channel::{Channel, Item, Plugin, Shape},
};

// The ring's own source, compiled here against the public API and the standard atomics.
#[path = "../core/src/strategy/queue/ring/handle.rs"]
mod ring;

/// The ring's hook for its tests.
#[inline(always)]
fn checkpoint() {}

/// `ArrayQueue` through the trait `Queue`.
struct ArrayHandle(Arc<ArrayQueue<u32>>);

fn open_array(setup: &Setup) -> impl Fn(usize) -> ArrayHandle + use<> {
    let shared = Arc::new(ArrayQueue::new(setup.capacity));
    move |_| ArrayHandle(shared.clone())
}

impl Queue for ArrayHandle {
    #[inline]
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.0.push(token)
    }

    #[inline]
    fn try_pop(&mut self) -> Option<u32> {
        self.0.pop()
    }

    #[inline]
    fn len(&self) -> Option<usize> {
        Some(self.0.len())
    }

    fn refuses_when_full(&self) -> bool {
        true
    }
}

/// `ArrayQueue` through the trait `Channel`.
struct ArrayChannel;

impl<T: Item> Channel<T> for ArrayChannel {
    type Sender = Arc<ArrayQueue<T>>;
    type Receiver = Arc<ArrayQueue<T>>;

    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        let queue = Arc::new(ArrayQueue::new(shape.capacity.filter(|&capacity| capacity > 0)?));
        Some((vec![queue.clone(); shape.senders], vec![queue; shape.receivers]))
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

/// A queue that does not say that it refuses when full, so that the harness must hold it to its capacity.
struct Held<Q>(Q);

fn held<Q>(handles: impl Fn(usize) -> Q) -> impl Fn(usize) -> Held<Q> {
    move |thread| Held(handles(thread))
}

impl<Q: Queue> Queue for Held<Q> {
    #[inline]
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.0.try_push(token)
    }

    #[inline]
    fn try_pop(&mut self) -> Option<u32> {
        self.0.try_pop()
    }

    #[inline]
    fn len(&self) -> Option<usize> {
        self.0.len()
    }
}

fn main() -> ExitCode {
    Harness::new()
        .queue("ring-queue", ring::open)
        .queue("ring-held", |setup| held(ring::open(setup)))
        .queue("array-queue", open_array)
        .queue("array-held", |setup| held(open_array(setup)))
        .channel(Plugin::<ArrayChannel>::new("array-channel"))
        .main()
}
