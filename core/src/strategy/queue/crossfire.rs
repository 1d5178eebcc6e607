//! crossfire has a type for each number of ends, bound and kind of call, and advises the narrowest.

use std::{
    sync::mpsc::{RecvTimeoutError, TryRecvError},
    time::Duration,
};

use crossfire::{AsyncRx, AsyncTx, MAsyncRx, MAsyncTx, MRx, MTx, Rx, TrySendError, Tx, mpmc, mpsc, spsc};

use crate::{
    adapter::{
        Async, Blocking, Channel, Item, Shape, Timed, mpmc_ends, mpsc_ends, received, recv_timeout_error,
        sent, spsc_ends, try_recv_error,
    },
    plugin::{About, Source},
};

pub const ABOUT: About = About {
    summary: "crossfire: crossbeam's queues, specialised for one sender or one receiver where it can be",
    progress: "blocks, so not lock-free: others spin on a slot that a stopped thread has claimed, and waking a thread takes a lock",
    source: Some(Source {
        package: Some("crossfire"),
        bounded: "crossfire::SHAPE::bounded_blocking(CAPACITY)",
        unbounded: Some("crossfire::SHAPE::unbounded_blocking()"),
        for_tasks: Some((
            "crossfire::SHAPE::bounded_async(CAPACITY)",
            Some("crossfire::SHAPE::unbounded_async()"),
        )),
        unbounded_send: Some("tx.send(item)"),
        ..Source::CHANNEL
    }),
};

static DETECTED: std::sync::Once = std::sync::Once::new();

/// It would quietly make a capacity of 0 into 1.
fn bounded<E>(shape: &Shape, open: fn(usize) -> E) -> Option<E> {
    shape.capacity.filter(|&capacity| capacity > 0).map(open)
}

fn unbounded<E>(shape: &Shape, open: fn() -> E) -> Option<E> {
    shape.capacity.is_none().then(open)
}

macro_rules! flavours {
    ($calls:ident: $($name:ident: $tx:ident, $rx:ident, $queue:ty, $ends:ident, $bound:ident, $open:path;)*) => {$(
        pub struct $name;

        impl<T: Item> Channel<T> for $name {
            type Sender = $tx<$queue>;
            type Receiver = $rx<$queue>;

            cloned!($ends);

            #[inline(always)]
            fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
                // Its docs advise this call, after which it does not spin on a machine with one CPU.
                DETECTED.call_once(crossfire::detect_backoff_cfg);
                $ends(shape, $bound(shape, $open)?)
            }

            #[inline]
            fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
                tx.try_send(item).map_err(TrySendError::into_inner)
            }

            #[inline]
            fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
                rx.try_recv().map_err(|error| try_recv_error(error.is_disconnected()))
            }

            #[inline]
            fn len(rx: &Self::Receiver) -> Option<usize> {
                Some(rx.len())
            }
        }

        flavours!(@$calls $name $bound);
    )*};
    (@blocking $name:ident $bound:ident) => {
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
                rx.recv_timeout(limit).map_err(|error| recv_timeout_error(error.is_disconnected()))
            }
        }
    };
    (@asynchronous $name:ident $bound:ident) => {
        impl<T: Item> Async<T> for $name {
            #[inline]
            fn send_async(tx: &mut Self::Sender, item: T) -> impl Future<Output = bool> + Send {
                flavours!(@send $bound tx.send(item))
            }

            #[inline]
            fn recv_async(rx: &mut Self::Receiver) -> impl Future<Output = Option<T>> + Send {
                received(rx.recv())
            }
        }
    };
    (@send bounded $call:expr) => {
        sent($call)
    };
    // An unbounded send never waits, so it is no future.
    (@send unbounded $call:expr) => {
        async move { $call.is_ok() }
    };
}

flavours! { blocking:
    Spsc: Tx, Rx, spsc::Array<T>, spsc_ends, bounded, spsc::bounded_blocking;
    Mpsc: MTx, Rx, mpsc::Array<T>, mpsc_ends, bounded, mpsc::bounded_blocking;
    Mpmc: MTx, MRx, mpmc::Array<T>, mpmc_ends, bounded, mpmc::bounded_blocking;
    SpscList: Tx, Rx, spsc::List<T>, spsc_ends, unbounded, spsc::unbounded_blocking;
    MpscList: MTx, Rx, mpsc::List<T>, mpsc_ends, unbounded, mpsc::unbounded_blocking;
    MpmcList: MTx, MRx, mpmc::List<T>, mpmc_ends, unbounded, mpmc::unbounded_blocking;
}

flavours! { asynchronous:
    AsyncSpsc: AsyncTx, AsyncRx, spsc::Array<T>, spsc_ends, bounded, spsc::bounded_async;
    AsyncMpsc: MAsyncTx, AsyncRx, mpsc::Array<T>, mpsc_ends, bounded, mpsc::bounded_async;
    AsyncMpmc: MAsyncTx, MAsyncRx, mpmc::Array<T>, mpmc_ends, bounded, mpmc::bounded_async;
    AsyncSpscList: Tx, AsyncRx, spsc::List<T>, spsc_ends, unbounded, spsc::unbounded_async;
    AsyncMpscList: MTx, AsyncRx, mpsc::List<T>, mpsc_ends, unbounded, mpsc::unbounded_async;
    AsyncMpmcList: MTx, MAsyncRx, mpmc::List<T>, mpmc_ends, unbounded, mpmc::unbounded_async;
}
