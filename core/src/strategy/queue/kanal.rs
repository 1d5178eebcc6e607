//! The queue `kanal` is kanal.

use std::{
    sync::{
        Once,
        mpsc::{RecvTimeoutError, TryRecvError},
    },
    time::Duration,
};

use kanal::{ReceiveErrorTimeout, Receiver, Sender, bounded, unbounded};

use crate::{
    adapter::{Async, Blocking, Channel, Item, Shape, Timed, mpmc_ends, received, recv_timeout_error, sent},
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "kanal: one spinning lock, and an item goes straight to a thread that waits",
    progress: "blocks, so not lock-free: a thread stopped while it holds the lock holds the others up",
    source: Some(Source {
        package: Some("kanal"),
        bounded: "kanal::bounded(CAPACITY)",
        unbounded: Some("kanal::unbounded()"),
        for_tasks: Some(("kanal::bounded_async(CAPACITY)", Some("kanal::unbounded_async()"))),
        asynchronous_beside_threads: Some(["tx.as_async().send(item).await", "rx.as_async().recv().await"]),
        polled: ["tx.try_send_option(&mut Some(item))", "rx.try_recv()"],
        ..Source::CHANNEL
    }),
};

/// The type that its adapter is written for.
pub struct Kanal;

/// kanal counts the CPUs of the first thread that waits in it, and spins ever after only if there were several.
/// So that thread must be this one, which is never pinned.
fn count_cpus_unpinned() {
    static COUNTED: Once = Once::new();
    COUNTED.call_once(|| {
        let (_tx, rx) = bounded::<()>(1);
        let _ = rx.recv_timeout(Duration::from_millis(5));
    });
}

// No `len`: kanal's takes the lock, so the harness's count is the faster way to know it.
impl<T: Item> Channel<T> for Kanal {
    type Sender = Sender<T>;
    type Receiver = Receiver<T>;

    cloned!(mpmc_ends);

    #[inline(always)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        count_cpus_unpinned();
        mpmc_ends(shape, shape.capacity.map_or_else(unbounded, bounded))
    }

    #[inline]
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        // Its plain `try_send` drops an item that it refuses.
        let mut item = Some(item);
        let _ = tx.try_send_option(&mut item);
        item.map_or(Ok(()), Err)
    }

    #[inline]
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.try_recv().map_err(|_| TryRecvError::Disconnected)?.ok_or(TryRecvError::Empty)
    }
}

impl<T: Item> Blocking<T> for Kanal {
    #[inline(always)]
    fn send(tx: &mut Self::Sender, item: T) -> bool {
        tx.send(item).is_ok()
    }

    #[inline(always)]
    fn recv(rx: &mut Self::Receiver) -> Option<T> {
        rx.recv().ok()
    }
}

impl<T: Item> Timed<T> for Kanal {
    fn send_timeout(tx: &mut Self::Sender, item: T, limit: Duration) -> bool {
        tx.send_timeout(item, limit).is_ok()
    }

    fn recv_timeout(rx: &mut Self::Receiver, limit: Duration) -> Result<T, RecvTimeoutError> {
        rx.recv_timeout(limit).map_err(|error| recv_timeout_error(error != ReceiveErrorTimeout::Timeout))
    }
}

impl<T: Item> Async<T> for Kanal {
    #[inline]
    fn send_async(tx: &mut Self::Sender, item: T) -> impl Future<Output = bool> + Send {
        sent(tx.as_async().send(item))
    }

    #[inline]
    fn recv_async(rx: &mut Self::Receiver) -> impl Future<Output = Option<T>> + Send {
        received(rx.as_async().recv())
    }
}
