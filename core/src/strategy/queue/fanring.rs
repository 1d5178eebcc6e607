//! The queue `fanring` is fanring's two channels: one for a single receiver, and one for several.

use std::{
    collections::VecDeque,
    sync::mpsc::{RecvTimeoutError, TryRecvError},
    time::Duration,
};

use fanring::{mpmc, mpsc};

use crate::{
    adapter::{
        Async, Batch, Blocking, Channel, Item, Shape, Timed, received, recv_timeout_error, sent,
        try_recv_error,
    },
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "fanring: a ring for each sender, so it keeps only each sender's order, and with several receivers none",
    progress: "blocks, so not lock-free: several receivers share a lock, and a thread stopped in mid-call makes it seem empty or full",
    source: Some(Source {
        package: Some("fanring"),
        ends: "(mut tx, mut rx)",
        bounded: "fanring::MP_SHAPE::channel(SENDER_CAPACITY)",
        remark: ", and `tx.try_clone()` for each further sender",
        asynchronous: ["tx.send_async(item).await", "rx.recv_async().await"],
        ..Source::CHANNEL
    }),
};

macro_rules! flavour {
    ($name:ident, $module:ident, $receivers:expr) => {
        pub struct $name;

        impl<T: Item> Channel<T> for $name {
            type Sender = $module::Sender<T>;
            type Receiver = $module::Receiver<T>;

            /// Its capacity is each sender's, so the one that is asked for is split among them.
            #[inline(always)]
            fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
                let capacity = shape.capacity.filter(|&capacity| capacity > 0)?;
                let (first, rx) = $module::try_channel(capacity.div_ceil(shape.senders)).ok()?;
                let mut senders =
                    (1..shape.senders).map(|_| first.try_clone()).collect::<Option<Vec<_>>>()?;
                senders.push(first);
                Some((senders, $receivers(rx, shape.receivers)?))
            }

            #[inline]
            fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
                tx.try_send(item).map_err($module::TrySendError::into_inner)
            }

            #[inline]
            fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
                rx.try_recv().map_err(|error| try_recv_error(error == $module::TryRecvError::Disconnected))
            }
        }

        impl<T: Item> Blocking<T> for $name {
            #[inline(always)]
            fn send(tx: &mut Self::Sender, item: T) -> bool {
                tx.send(item).is_ok()
            }

            #[inline(always)]
            fn recv(rx: &mut Self::Receiver) -> Option<T> {
                rx.recv().ok()
            }
        }

        impl<T: Item> Timed<T> for $name {
            fn send_timeout(tx: &mut Self::Sender, item: T, limit: Duration) -> bool {
                tx.send_timeout(item, limit).is_ok()
            }

            fn recv_timeout(rx: &mut Self::Receiver, limit: Duration) -> Result<T, RecvTimeoutError> {
                rx.recv_timeout(limit)
                    .map_err(|error| recv_timeout_error(error == $module::RecvTimeoutError::Disconnected))
            }
        }
    };
}

flavour!(Mpsc, mpsc, |rx, count| (count == 1).then(|| vec![rx]));
flavour!(Mpmc, mpmc, |rx, count| (count > 1).then(|| vec![rx; count]));

impl<T: Item> Async<T> for Mpsc {
    #[inline]
    fn send_async(tx: &mut Self::Sender, item: T) -> impl Future<Output = bool> + Send {
        sent(tx.send_async(item))
    }

    #[inline]
    fn recv_async(rx: &mut Self::Receiver) -> impl Future<Output = Option<T>> + Send {
        received(rx.recv_async())
    }
}

impl<T: Item> Batch<T> for Mpsc {
    /// Its deferred sends are published, and the receiver woken, by one flush.
    fn try_send_many(tx: &mut Self::Sender, items: &mut VecDeque<T>) -> usize {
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

    fn try_recv_many(rx: &mut Self::Receiver, into: &mut Vec<T>, most: usize) -> usize {
        rx.try_recv_batch_into(into, most).unwrap_or(0)
    }
}
