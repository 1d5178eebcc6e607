//! Adapters for published versions of channels with known bugs, and for the versions that fixed them.
//! `scripts/museum.sh` fetches those versions and writes this crate's manifest.

#![allow(deprecated)]

use std::{
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{RecvTimeoutError, TryRecvError},
    },
    time::Duration,
};

use croupier::{Harness, channel::*};

fn shared<Q>(shape: &Shape, queue: Q) -> Option<(Vec<Arc<Q>>, Vec<Arc<Q>>)> {
    let queue = Arc::new(queue);
    mpmc_ends(shape, (queue.clone(), queue))
}

fn room(shape: &Shape) -> Option<usize> {
    shape.capacity.filter(|&capacity| capacity > 0)
}

fn is_one_to_one(shape: &Shape) -> bool {
    (shape.senders, shape.receivers) == (1, 1)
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
                ($send as fn(&mut $tx, T) -> Result<(), T>)(tx, item)
            }

            fn try_recv(rx: &mut $rx) -> Result<T, TryRecvError> {
                ($recv as fn(&mut $rx) -> Result<T, TryRecvError>)(rx)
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
        channel!(MTx<Array<T>>, Rx<Array<T>>, |shape| mpsc_ends(shape, bounded_blocking(room(shape)?)),
            |tx, item| tx.try_send(item).map_err(|error| error.into_inner()),
            |rx| rx.try_recv().map_err(|error| try_recv_error(error.is_disconnected())), |rx| rx.len());
        blocking!(.ok());
        |name| Plugin::<Adapter>::new(name).blocking()
    }};
}

macro_rules! crossfire_async {
    ($c:ident) => {{
        use $c::{
            AsyncRx, MAsyncTx,
            mpsc::{Array, bounded_async},
        };
        channel!(
            MAsyncTx<Array<T>>,
            AsyncRx<Array<T>>,
            |shape| mpsc_ends(shape, bounded_async(room(shape)?)),
            |tx, item| tx.try_send(item).map_err(|error| error.into_inner()),
            |rx| rx.try_recv().map_err(|error| try_recv_error(error.is_disconnected()))
        );
        asynchronous!(send, recv);
        |name| Plugin::<Adapter>::new(name).asynchronous()
    }};
}

macro_rules! fibre {
    ($c:ident, $tx:ident, $rx:ident, $open:expr) => {
        channel!($c::mpmc::$tx<T>, $c::mpmc::$rx<T>, $open,
            |tx, item| tx.try_send(item).map_err(|error| error.into_inner()),
            |rx| rx.try_recv().map_err(|error| try_recv_error(error == $c::TryRecvError::Disconnected)));
    };
    ($c:ident, asynchronous) => {{
        // Its send futures have bugs of their own, and with no bound those never wait.
        fibre!($c, AsyncSender, AsyncReceiver, |shape| mpmc_ends(shape, $c::mpmc::unbounded_async()).filter(|_| shape.capacity.is_none()));
        asynchronous!(send, recv);
        |name| Plugin::<Adapter>::new(name).asynchronous()
    }};
    ($c:ident, timed) => {{
        fibre!($c, Sender, Receiver, |shape| mpmc_ends(shape, $c::mpmc::bounded(room(shape)?)));
        blocking!(.ok());

        impl<T: Item> Timed<T> for Adapter {
            fn recv_timeout(rx: &mut Self::Receiver, limit: Duration) -> Result<T, RecvTimeoutError> {
                rx.recv_timeout(limit).map_err(|error| recv_timeout_error(error == $c::RecvErrorTimeout::Disconnected))
            }
        }
        |name| Plugin::<Adapter>::new(name).blocking().timed()
    }};
}

macro_rules! flume {
    ($c:ident, $ends:ident) => {
        flume!($c, $ends, blocking asynchronous)
    };
    ($c:ident, $ends:ident, $($calls:ident)*) => {{
        channel!($c::Sender<T>, $c::Receiver<T>, |shape| $ends(shape, shape.capacity.map_or_else($c::unbounded, $c::bounded)),
            |tx, item| tx.try_send(item).map_err(|($c::TrySendError::Full(item) | $c::TrySendError::Disconnected(item))| item),
            |rx| rx.try_recv().map_err(|error| try_recv_error(error == $c::TryRecvError::Disconnected)));
        blocking!(.ok());
        asynchronous!(send_async, recv_async);
        |name| Plugin::<Adapter>::new(name)$(.$calls())*
    }};
}

/// Its `try_send` keeps an item that it refuses, so it is given a copy.
macro_rules! kanal {
    ($c:ident $(, $calls:item, $kind:ident)?) => {{
        channel!($c::Sender<T>, $c::Receiver<T>, |shape| mpmc_ends(shape, shape.capacity.map_or_else($c::unbounded, $c::bounded)),
            |tx, item| if matches!(tx.try_send(item.clone()), Ok(true)) { Ok(()) } else { Err(item) },
            |rx| rx.try_recv().map_err(|_| try_recv_error(true))?.ok_or(try_recv_error(false)));
        blocking!(.ok());
        $($calls)?
        |name| Plugin::<Adapter>::new(name).blocking()$(.$kind())?
    }};
}

macro_rules! unbounded_queue {
    ($queue:ty, $pop:expr $(, $len:expr)?) => {{
        channel!(Arc<$queue>, Arc<$queue>, |shape| shared(shape, <$queue>::new()).filter(|_| shape.capacity.is_none()),
            |tx, item| Ok(tx.push(item)), |rx| ($pop as fn(&$queue) -> Option<T>)(rx).ok_or(try_recv_error(false)) $(, $len)?);
        Plugin::<Adapter>::new
    }};
}

macro_rules! crossbeam_channel {
    ($c:ident) => {{
        channel!($c::Sender<T>, $c::Receiver<T>, |shape| mpmc_ends(shape, $c::unbounded()).filter(|_| shape.capacity.is_none()),
            |tx, item| tx.try_send(item).map_err(|error| error.into_inner()),
            |rx| rx.try_recv().map_err(|error| try_recv_error(error.is_disconnected())), |rx| rx.len());
        blocking!(.ok());
        |name| Plugin::<Adapter>::new(name).blocking()
    }};
}

macro_rules! asynchronous {
    ($send:ident, $recv:ident) => {
        impl<T: Item> Async<T> for Adapter {
            fn send_async(tx: &mut Self::Sender, item: T) -> impl Future<Output = bool> + Send {
                sent(tx.$send(item))
            }

            fn recv_async(rx: &mut Self::Receiver) -> impl Future<Output = Option<T>> + Send {
                received(rx.$recv())
            }
        }
    };
}

macro_rules! async_channel {
    ($c:ident) => {{
        channel!(
            $c::Sender<T>,
            $c::Receiver<T>,
            |shape| mpmc_ends(shape, $c::bounded(room(shape)?)),
            |tx, item| tx.try_send(item).map_err(|error| error.into_inner()),
            |rx| rx.try_recv().map_err(|error| try_recv_error(error.is_closed())),
            |rx| rx.len()
        );
        asynchronous!(send, recv);
        |name| Plugin::<Adapter>::new(name).asynchronous()
    }};
}

/// For the crates that copy the calls of std's channel.
macro_rules! timed {
    ($c:ident) => {{
        channel!($c::Sender<T>, $c::Receiver<T>, |shape| mpmc_ends(shape, $c::bounded(room(shape)?)),
            |tx, item| tx.try_send(item).map_err(|($c::TrySendError::Full(item) | $c::TrySendError::Disconnected(item))| item),
            |rx| rx.try_recv().map_err(|error| try_recv_error(matches!(error, $c::TryRecvError::Disconnected))));
        blocking!(.ok());

        impl<T: Item> Timed<T> for Adapter {
            fn send_timeout(tx: &mut Self::Sender, item: T, limit: Duration) -> bool {
                tx.send_timeout(item, limit).is_ok()
            }

            fn recv_timeout(rx: &mut Self::Receiver, limit: Duration) -> Result<T, RecvTimeoutError> {
                rx.recv_timeout(limit).map_err(|error| match error {
                    $c::RecvTimeoutError::Timeout => RecvTimeoutError::Timeout,
                    _ => RecvTimeoutError::Disconnected,
                })
            }
        }
        |name| Plugin::<Adapter>::new(name).blocking().timed()
    }};
}

macro_rules! rtrb {
    ($c:ident) => {{
        channel!(
            $c::Producer<T>,
            $c::Consumer<T>,
            |shape| {
                let (tx, rx) = $c::RingBuffer::new(room(shape).filter(|_| is_one_to_one(shape))?);
                Some((vec![tx], vec![rx]))
            },
            |tx, item| tx.push(item).map_err(|$c::PushError::Full(item)| item),
            |rx| rx.pop().map_err(|_| try_recv_error(false))
        );

        /// Copies a chunk out, and has the crate drop the originals.
        impl<T: Item> Batch<T> for Adapter {
            fn try_recv_many(rx: &mut Self::Receiver, into: &mut Vec<T>, most: usize) -> usize {
                let count = rx.slots().min(most);
                let Ok(chunk) = rx.read_chunk(count) else { return 0 };
                let (first, second) = chunk.as_slices();
                into.extend(first.iter().chain(second).cloned());
                chunk.commit_all();
                count
            }
        }
        |name| Plugin::<Adapter>::new(name).batched()
    }};
}

/// Its ends borrow the queue, and its bug is in the queue's drop, so both share it under a lock.
macro_rules! heapless_spsc {
    ($c:ident) => {{
        type Queue<T> = Mutex<$c::spsc::Queue<T, $c::consts::U4, u8>>;
        channel!(
            Arc<Queue<T>>,
            Arc<Queue<T>>,
            |shape| shared(shape, Mutex::new($c::spsc::Queue::u8()))
                .filter(|_| is_one_to_one(shape) && shape.capacity == Some(4)),
            |tx, item| tx.lock().unwrap_or_else(PoisonError::into_inner).enqueue(item),
            |rx| rx.lock().unwrap_or_else(PoisonError::into_inner).dequeue().ok_or(try_recv_error(false))
        );
        Plugin::<Adapter>::new
    }};
}

macro_rules! thingbuf {
    ($c:ident) => {{
        use $c::mpsc::{blocking, errors};
        channel!(
            blocking::Sender<T>,
            blocking::Receiver<T>,
            |shape| mpsc_ends(shape, blocking::channel(room(shape)?)),
            |tx, item| tx.try_send(item).map_err(|error| error.into_inner()),
            |rx| rx.try_recv().map_err(|error| try_recv_error(error == errors::TryRecvError::Closed))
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
            |rx| rx.dequeue().ok_or(try_recv_error(false))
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
        "flume-0.10.10-async" => flume!(flume_0_10_10, mpsc_ends),
        "flume-0.10.11-async" => flume!(flume_0_10_11, mpsc_ends),
        "flume-0.10.14-async" => flume!(flume_0_10_14, mpmc_ends),
        "flume-0.11.0-async" => flume!(flume_0_11_0, mpmc_ends),
        // A blocked receiver beside a future hangs in every version.
        "flume-0.9.2-async" => flume!(flume_0_9_2, mpmc_ends, asynchronous),
        "flume-0.10.0-async" => flume!(flume_0_10_0, mpmc_ends, asynchronous),
        "flume-0.12.0-async" => flume!(flume_0_12_0, mpmc_ends),
        "crossfire-3.1.21-async" => crossfire_async!(crossfire_3_1_21),
        "crossfire-3.1.22-async" => crossfire_async!(crossfire_3_1_22),
        "fibre-0.5.3-async" => fibre!(fibre_0_5_3, asynchronous),
        "fibre-0.5.4-async" => fibre!(fibre_0_5_4, asynchronous),
        "fibre-0.5.3-timed" => fibre!(fibre_0_5_3, timed),
        "fibre-0.5.4-timed" => fibre!(fibre_0_5_4, timed),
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
                |tx, item| tx.push(item).map_err(|error| error.into_inner()), |rx| rx.pop().ok_or(try_recv_error(false)));
            Plugin::<Adapter>::new
        },
        "heapless-0.8.0-256" => heapless!(heapless_0_8_0::MpMcQueue, 256),
        "heapless-0.9.1-256" => heapless!(heapless_0_9_1::Queue, 256),
        "heapless-0.8.0-4" => heapless!(heapless_0_8_0::MpMcQueue, 4),
        "heapless-0.9.1-4" => heapless!(heapless_0_9_1::Queue, 4),
        "async-channel-1.7.1-async" => async_channel!(async_channel_1_7_1),
        "async-channel-1.8.0-async" => async_channel!(async_channel_1_8_0),
        "async-channel-1.4.1-async" => async_channel!(async_channel_1_4_1),
        "async-channel-1.4.2-async" => async_channel!(async_channel_1_4_2),
        "crossbeam-channel-0.5.2-timed" => timed!(crossbeam_channel_0_5_2),
        "crossbeam-channel-0.5.3-timed" => timed!(crossbeam_channel_0_5_3),
        "loole-0.3.0-timed" => timed!(loole_0_3_0),
        "loole-0.3.1-timed" => timed!(loole_0_3_1),
        "rtrb-0.3.4-chunks" => rtrb!(rtrb_0_3_4),
        "rtrb-0.3.5-chunks" => rtrb!(rtrb_0_3_5),
        "heapless-0.5.1-u8" => heapless_spsc!(heapless_0_5_1),
        "heapless-0.5.2-u8" => heapless_spsc!(heapless_0_5_2),
        "crossbeam-channel-0.5.0-unbounded" => crossbeam_channel!(crossbeam_channel_0_5_0),
        "crossbeam-channel-0.5.1-unbounded" => crossbeam_channel!(crossbeam_channel_0_5_1),
    };
    harness.main()
}
