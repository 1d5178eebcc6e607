//! Adapters for published versions of channels with known bugs, and for the versions that fixed them.
//! `scripts/museum.sh` fetches those versions and writes this crate's manifest.

#![allow(deprecated)]

use std::{
    sync::{
        Arc,
        mpsc::{RecvTimeoutError, TryRecvError},
    },
    time::Duration,
};

use croupier::{Harness, channel::*};

fn failure(is_closed: bool) -> TryRecvError {
    if is_closed { TryRecvError::Disconnected } else { TryRecvError::Empty }
}

fn many<S: Clone, R: Clone>(shape: &Shape, (tx, rx): (S, R)) -> Option<(Vec<S>, Vec<R>)> {
    Some((vec![tx; shape.senders], vec![rx; shape.receivers]))
}

fn one_receiver<S: Clone, R>(shape: &Shape, (tx, rx): (S, R)) -> Option<(Vec<S>, Vec<R>)> {
    (shape.receivers == 1).then(|| (vec![tx; shape.senders], vec![rx]))
}

fn shared<Q>(shape: &Shape, queue: Q) -> Option<(Vec<Arc<Q>>, Vec<Arc<Q>>)> {
    let queue = Arc::new(queue);
    many(shape, (queue.clone(), queue))
}

fn room(shape: &Shape) -> Option<usize> {
    shape.capacity.filter(|&capacity| capacity > 0)
}

/// Declares `Adapter`, with the calls that never wait.
macro_rules! channel {
    ($tx:ty, $rx:ty, $open:expr, $send:expr, $recv:expr $(, $len:expr)?) => {
        struct Adapter;

        impl<T: Item> Channel<T> for Adapter {
            type Sender = $tx;
            type Receiver = $rx;

            fn open(shape: &Shape) -> Option<(Vec<$tx>, Vec<$rx>)> {
                ($open as fn(&Shape) -> Option<(Vec<$tx>, Vec<$rx>)>)(shape)
            }

            fn try_send(tx: &mut $tx, item: T) -> Result<(), T> {
                ($send as fn(&$tx, T) -> Result<(), T>)(tx, item)
            }

            fn try_recv(rx: &mut $rx) -> Result<T, TryRecvError> {
                ($recv as fn(&$rx) -> Result<T, TryRecvError>)(rx)
            }

            $(fn len(rx: &$rx) -> Option<usize> {
                Some(($len as fn(&$rx) -> usize)(rx))
            })?
        }
    };
}

macro_rules! blocking {
    ($($then:tt)*) => {
        impl<T: Item> Blocking<T> for Adapter {
            fn send(tx: &mut Self::Sender, item: T) -> bool {
                tx.send(item).is_ok()
            }

            fn recv(rx: &mut Self::Receiver) -> Option<T> {
                rx.recv()$($then)*
            }
        }
    };
}

macro_rules! crossfire {
    ($c:ident) => {{
        use $c::{MTx, Rx, mpsc::{Array, bounded_blocking}};
        channel!(MTx<Array<T>>, Rx<Array<T>>, |shape| one_receiver(shape, bounded_blocking(room(shape)?)),
            |tx, item| tx.try_send(item).map_err(|error| error.into_inner()),
            |rx| rx.try_recv().map_err(|error| failure(error.is_disconnected())), |rx| rx.len());
        blocking!(.ok());
        |name| Plugin::<Adapter>::new(name).blocking()
    }};
}

macro_rules! flume {
    ($c:ident, $ends:ident) => {{
        channel!($c::Sender<T>, $c::Receiver<T>, |shape| $ends(shape, shape.capacity.map_or_else($c::unbounded, $c::bounded)),
            |tx, item| tx.try_send(item).map_err(|error| error.into_inner()),
            |rx| rx.try_recv().map_err(|error| failure(error == $c::TryRecvError::Disconnected)), |rx| rx.len());
        blocking!(.ok());

        impl<T: Item> Async<T> for Adapter {
            async fn send_async(tx: &mut Self::Sender, item: T) -> bool {
                tx.send_async(item).await.is_ok()
            }

            async fn recv_async(rx: &mut Self::Receiver) -> Option<T> {
                rx.recv_async().await.ok()
            }
        }
        |name| Plugin::<Adapter>::new(name).blocking().asynchronous()
    }};
}

/// Its `try_send` keeps an item that it refuses, so it is given a copy.
macro_rules! kanal {
    ($c:ident $(, $calls:item, $kind:ident)?) => {{
        channel!($c::Sender<T>, $c::Receiver<T>, |shape| many(shape, shape.capacity.map_or_else($c::unbounded, $c::bounded)),
            |tx, item| if matches!(tx.try_send(item.clone()), Ok(true)) { Ok(()) } else { Err(item) },
            |rx| rx.try_recv().map_err(|_| failure(true))?.ok_or(failure(false)));
        blocking!(.ok());
        $($calls)?
        |name| Plugin::<Adapter>::new(name).blocking()$(.$kind())?
    }};
}

macro_rules! unbounded_queue {
    ($queue:ty, $pop:expr $(, $len:expr)?) => {{
        channel!(Arc<$queue>, Arc<$queue>, |shape| shared(shape, <$queue>::new()).filter(|_| shape.capacity.is_none()),
            |tx, item| Ok(tx.push(item)), |rx| ($pop as fn(&$queue) -> Option<T>)(rx).ok_or(failure(false)) $(, $len)?);
        Plugin::<Adapter>::new
    }};
}

macro_rules! crossbeam_channel {
    ($c:ident) => {{
        channel!($c::Sender<T>, $c::Receiver<T>, |shape| many(shape, $c::unbounded()).filter(|_| shape.capacity.is_none()),
            |tx, item| tx.try_send(item).map_err(|error| error.into_inner()),
            |rx| rx.try_recv().map_err(|error| failure(error.is_disconnected())), |rx| rx.len());
        blocking!(.ok());
        |name| Plugin::<Adapter>::new(name).blocking()
    }};
}

macro_rules! thingbuf {
    ($c:ident) => {{
        use $c::mpsc::{blocking, errors};
        channel!(
            blocking::Sender<T>,
            blocking::Receiver<T>,
            |shape| one_receiver(shape, blocking::channel(room(shape)?)),
            |tx, item| tx.try_send(item).map_err(|error| error.into_inner()),
            |rx| rx.try_recv().map_err(|error| failure(error == errors::TryRecvError::Closed))
        );
        blocking!();
        |name| Plugin::<Adapter>::new(name).blocking()
    }};
}

macro_rules! heapless {
    ($c:ident::$queue:ident, $slots:literal) => {{
        type Queue<T> = $c::mpmc::$queue<T, $slots>;
        channel!(
            Arc<Queue<T>>,
            Arc<Queue<T>>,
            |shape| shared(shape, Queue::new()).filter(|_| room(shape).is_some_and(|room| room <= $slots)),
            |tx, item| tx.enqueue(item),
            |rx| rx.dequeue().ok_or(failure(false))
        );
        Plugin::<Adapter>::new
    }};
}

macro_rules! exhibits {
    ($($name:literal => $plugin:expr,)*) => {
        Harness::new()$(.channel(($plugin)($name)))*
    };
}

fn main() -> std::process::ExitCode {
    let harness = exhibits! {
        "crossfire-3.1.19-mpsc" => crossfire!(crossfire_3_1_19),
        "crossfire-3.1.20-mpsc" => crossfire!(crossfire_3_1_20),
        // Every version reorders between two receivers, which would be taken for this bug.
        "flume-0.10.10-async" => flume!(flume_0_10_10, one_receiver),
        "flume-0.10.11-async" => flume!(flume_0_10_11, one_receiver),
        "flume-0.10.14-async" => flume!(flume_0_10_14, many),
        "flume-0.11.0-async" => flume!(flume_0_11_0, many),
        "kanal-0.1.0-pre1-blocking" => kanal!(kanal_0_1_0_pre1),
        "kanal-0.1.0-pre2-blocking" => kanal!(kanal_0_1_0_pre2),
        "kanal-0.1.1-timed" => kanal!(kanal_0_1_1,
            impl<T: Item> Timed<T> for Adapter {
                fn send_timeout(tx: &mut Self::Sender, item: T, limit: Duration) -> bool {
                    tx.send_timeout(item, limit).is_ok()
                }

                fn recv_timeout(rx: &mut Self::Receiver, limit: Duration) -> Result<T, RecvTimeoutError> {
                    rx.recv_timeout(limit).map_err(|error| match error {
                        kanal_0_1_1::ReceiveErrorTimeout::Timeout => RecvTimeoutError::Timeout,
                        _ => RecvTimeoutError::Disconnected,
                    })
                }
            }, timed),
        "kanal-0.1.1-async" => kanal!(kanal_0_1_1,
            impl<T: Item> Async<T> for Adapter {
                async fn send_async(tx: &mut Self::Sender, item: T) -> bool {
                    tx.as_async().send(item).await.is_ok()
                }

                async fn recv_async(rx: &mut Self::Receiver) -> Option<T> {
                    rx.as_async().recv().await.ok()
                }
            }, asynchronous),
        "crossbeam-queue-0.2.3-seg" => unbounded_queue!(crossbeam_queue_0_2_3::SegQueue<T>, |queue| queue.pop().ok(), |rx| rx.len()),
        "crossbeam-queue-0.3.0-seg" => unbounded_queue!(crossbeam_queue_0_3_0::SegQueue<T>, |queue| queue.pop(), |rx| rx.len()),
        "crossbeam-channel-0.5.14-unbounded" => crossbeam_channel!(crossbeam_channel_0_5_14),
        "crossbeam-channel-0.5.15-unbounded" => crossbeam_channel!(crossbeam_channel_0_5_15),
        "crossbeam-0.4.0-ms" => unbounded_queue!(crossbeam_0_4_0::queue::MsQueue<T>, |queue| queue.try_pop()),
        "crossbeam-0.4.1-ms" => unbounded_queue!(crossbeam_0_4_1::queue::MsQueue<T>, |queue| queue.try_pop()),
        "thingbuf-0.1.5-blocking" => thingbuf!(thingbuf_0_1_5),
        "thingbuf-0.1.6-blocking" => thingbuf!(thingbuf_0_1_6),
        "thingbuf-0.1.6-queue" => {
            use thingbuf_0_1_6::ThingBuf;
            channel!(Arc<ThingBuf<T>>, Arc<ThingBuf<T>>, |shape| shared(shape, ThingBuf::new(room(shape)?)),
                |tx, item| tx.push(item).map_err(|error| error.into_inner()), |rx| rx.pop().ok_or(failure(false)));
            Plugin::<Adapter>::new
        },
        "heapless-0.8.0-256" => heapless!(heapless_0_8_0::MpMcQueue, 256),
        "heapless-0.9.1-256" => heapless!(heapless_0_9_1::Queue, 256),
        "heapless-0.8.0-4" => heapless!(heapless_0_8_0::MpMcQueue, 4),
        "heapless-0.9.1-4" => heapless!(heapless_0_9_1::Queue, 4),
    };
    harness.main()
}
