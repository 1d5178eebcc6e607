//! The channels of the loops that are written by hand, each called directly.

use std::{
    sync::{Arc, mpsc},
    thread,
};

use crossbeam_queue::ArrayQueue;
use crossfire::{MRx, MTx, Rx, Tx, mpmc, mpsc as funnel, spsc};

/// Senders, receivers and capacity.
pub type Shape = [usize; 3];

/// A channel that is called directly. `STRATEGY` names the same one in the harness.
pub trait BareChannel {
    const STRATEGY: &str;
    /// The most senders and receivers that it can have.
    const MOST_ENDS: [usize; 2];
    type Tx<T: Item>: Send;
    type Rx<T: Item>: Send;

    #[allow(clippy::type_complexity)]
    fn open<T: Item>(shape: Shape) -> (Vec<Self::Tx<T>>, Vec<Self::Rx<T>>);
    fn send<T: Item>(tx: &mut Self::Tx<T>, item: T);
    fn recv<T: Item>(rx: &mut Self::Rx<T>) -> T;
}

/// What every one of these channels can carry.
pub trait Item: Clone + Send + Sync + Unpin + 'static {}

impl<T: Clone + Send + Sync + Unpin + 'static> Item for T {}

pub fn clones<E: Clone>(end: E, count: usize) -> Vec<E> {
    vec![end; count]
}

pub fn only<E>(end: E, count: usize) -> Vec<E> {
    assert_eq!(count, 1);
    vec![end]
}

/// The most ends that one of those two functions gives.
macro_rules! most {
    (clones) => {
        usize::MAX
    };
    (only) => {
        1
    };
}

/// Declares a marker type for one crate's channel, on its own blocking calls.
macro_rules! blocking {
    ($name:ident, $strategy:literal, $open:expr, $senders:ident of $tx:ty, $receivers:ident of $rx:ty) => {
        pub struct $name;

        impl BareChannel for $name {
            const STRATEGY: &str = $strategy;
            const MOST_ENDS: [usize; 2] = [most!($senders), most!($receivers)];
            type Tx<T: Item> = $tx;
            type Rx<T: Item> = $rx;

            fn open<T: Item>([senders, receivers, capacity]: Shape) -> (Vec<$tx>, Vec<$rx>) {
                let (tx, rx) = $open(capacity);
                ($senders(tx, senders), $receivers(rx, receivers))
            }

            #[inline]
            fn send<T: Item>(tx: &mut $tx, item: T) {
                assert!(tx.send(item).is_ok());
            }

            #[inline]
            fn recv<T: Item>(rx: &mut $rx) -> T {
                rx.recv().expect("the senders outlive the receivers")
            }
        }
    };
}

blocking!(Std, "std/recv", mpsc::sync_channel, clones of mpsc::SyncSender<T>, only of mpsc::Receiver<T>);
blocking!(Flume, "flume/recv", flume::bounded, clones of flume::Sender<T>, clones of flume::Receiver<T>);
blocking!(
    Crossbeam,
    "channel/recv",
    crossbeam_channel::bounded,
    clones of crossbeam_channel::Sender<T>,
    clones of crossbeam_channel::Receiver<T>
);
blocking!(Kanal, "kanal/recv", kanal::bounded, clones of kanal::Sender<T>, clones of kanal::Receiver<T>);
blocking!(CrossfireSpsc, "crossfire/recv", spsc::bounded_blocking, only of Tx<spsc::Array<T>>, only of Rx<spsc::Array<T>>);
blocking!(
    CrossfireMpsc,
    "crossfire/recv",
    funnel::bounded_blocking,
    clones of MTx<funnel::Array<T>>,
    only of Rx<funnel::Array<T>>
);
blocking!(
    CrossfireMpmc,
    "crossfire/recv",
    mpmc::bounded_blocking,
    clones of MTx<mpmc::Array<T>>,
    clones of MRx<mpmc::Array<T>>
);
blocking!(
    Croupier,
    "croupier/recv",
    croupier_mpmc::bounded,
    clones of croupier_mpmc::Sender<T>,
    clones of croupier_mpmc::Receiver<T>
);

blocking!(StdList, "std/recv", |_| mpsc::channel(), clones of mpsc::Sender<T>, only of mpsc::Receiver<T>);
blocking!(FlumeList, "flume/recv", |_| flume::unbounded(), clones of flume::Sender<T>, clones of flume::Receiver<T>);
blocking!(
    CrossbeamList,
    "channel/recv",
    |_| crossbeam_channel::unbounded(),
    clones of crossbeam_channel::Sender<T>,
    clones of crossbeam_channel::Receiver<T>
);
blocking!(KanalList, "kanal/recv", |_| kanal::unbounded(), clones of kanal::Sender<T>, clones of kanal::Receiver<T>);
blocking!(
    CrossfireSpscList,
    "crossfire/recv",
    |_| spsc::unbounded_blocking(),
    only of Tx<spsc::List<T>>,
    only of Rx<spsc::List<T>>
);
blocking!(
    CrossfireMpscList,
    "crossfire/recv",
    |_| funnel::unbounded_blocking(),
    clones of MTx<funnel::List<T>>,
    only of Rx<funnel::List<T>>
);
blocking!(
    CrossfireMpmcList,
    "crossfire/recv",
    |_| mpmc::unbounded_blocking(),
    clones of MTx<mpmc::List<T>>,
    clones of MRx<mpmc::List<T>>
);
blocking!(
    CroupierUnbounded,
    "croupier/recv",
    |_| croupier_mpmc::unbounded(),
    clones of croupier_mpmc::Sender<T>,
    clones of croupier_mpmc::Receiver<T>
);

/// The same for a crate that gives its blocking calls other names.
macro_rules! renamed {
    ($name:ident, $strategy:literal, $open:expr, $tx:ty, $receivers:ident of $rx:ty, $send:expr, $recv:expr) => {
        pub struct $name;

        impl BareChannel for $name {
            const STRATEGY: &str = $strategy;
            const MOST_ENDS: [usize; 2] = [usize::MAX, most!($receivers)];
            type Tx<T: Item> = $tx;
            type Rx<T: Item> = $rx;

            fn open<T: Item>([senders, receivers, capacity]: Shape) -> (Vec<$tx>, Vec<$rx>) {
                let (tx, rx) = $open(capacity);
                (clones(tx, senders), $receivers(rx, receivers))
            }

            #[inline]
            fn send<T: Item>(tx: &mut $tx, item: T) {
                assert!($send(tx, item).is_ok());
            }

            #[inline]
            fn recv<T: Item>(rx: &mut $rx) -> T {
                $recv(rx).expect("the senders outlive the receivers")
            }
        }
    };
}

renamed!(
    Tokio,
    "tokio/recv",
    tokio::sync::mpsc::channel,
    tokio::sync::mpsc::Sender<T>,
    only of tokio::sync::mpsc::Receiver<T>,
    tokio::sync::mpsc::Sender::blocking_send,
    tokio::sync::mpsc::Receiver::blocking_recv
);
renamed!(
    Smol,
    "async-channel/recv",
    async_channel::bounded,
    async_channel::Sender<T>,
    clones of async_channel::Receiver<T>,
    async_channel::Sender::send_blocking,
    async_channel::Receiver::recv_blocking
);
// Its items need a default, which `None` is.
renamed!(
    Thingbuf,
    "thingbuf/recv",
    thingbuf::mpsc::blocking::channel,
    thingbuf::mpsc::blocking::Sender<Option<T>>,
    only of thingbuf::mpsc::blocking::Receiver<Option<T>>,
    |tx: &mut thingbuf::mpsc::blocking::Sender<_>, item| tx.send(Some(item)),
    |rx: &mut thingbuf::mpsc::blocking::Receiver<Option<T>>| rx.recv().flatten()
);

/// A program that can be written on any channel. It gives its items a second.
pub trait Program {
    fn run<C: BareChannel>(&self, shape: Shape) -> f64;
}

/// A strategy's name, and one program on its channel.
pub type OnChannel<P> = (&'static str, fn(&P, Shape) -> f64);

/// The program on every crate's bounded channel that has this shape.
pub fn each_channel<P: Program>([senders, receivers, _]: Shape) -> Vec<OnChannel<P>> {
    fn on<P: Program, C: BareChannel>() -> ([usize; 2], OnChannel<P>) {
        (C::MOST_ENDS, (C::STRATEGY, P::run::<C>))
    }
    let mut all = vec![
        on::<P, Croupier>(),
        on::<P, CrossfireSpsc>(),
        on::<P, CrossfireMpsc>(),
        on::<P, CrossfireMpmc>(),
        on::<P, Kanal>(),
        on::<P, Std>(),
        on::<P, Crossbeam>(),
        on::<P, Flume>(),
        on::<P, Fanring>(),
        on::<P, Thingbuf>(),
        on::<P, Smol>(),
        on::<P, Tokio>(),
        on::<P, Array>(),
        on::<P, Rtrb>(),
    ];
    all.retain(|(most, _)| senders <= most[0] && receivers <= most[1]);
    all.dedup_by_key(|(_, (strategy, _))| *strategy);
    all.into_iter().map(|(_, channel)| channel).collect()
}

/// fanring's channel, with the capacity split among its senders.
pub struct Fanring;

impl BareChannel for Fanring {
    const STRATEGY: &str = "fanring/recv";
    const MOST_ENDS: [usize; 2] = [usize::MAX, 1];
    type Tx<T: Item> = fanring::mpsc::Sender<T>;
    type Rx<T: Item> = fanring::mpsc::Receiver<T>;

    fn open<T: Item>([senders, receivers, capacity]: Shape) -> (Vec<Self::Tx<T>>, Vec<Self::Rx<T>>) {
        let (first, rx) = fanring::mpsc::channel(capacity.div_ceil(senders));
        let others: Vec<_> = (1..senders).map_while(|_| first.try_clone()).collect();
        (others.into_iter().chain([first]).collect(), only(rx, receivers))
    }

    #[inline]
    fn send<T: Item>(tx: &mut Self::Tx<T>, item: T) {
        assert!(tx.send(item).is_ok());
    }

    #[inline]
    fn recv<T: Item>(rx: &mut Self::Rx<T>) -> T {
        rx.recv().expect("the senders outlive the receivers")
    }
}

#[inline]
fn send_or_yield<T>(mut item: T, mut try_send: impl FnMut(T) -> Result<(), T>) {
    while let Err(refused) = try_send(item) {
        item = refused;
        thread::yield_now();
    }
}

#[inline]
fn recv_or_yield<T>(mut try_recv: impl FnMut() -> Option<T>) -> T {
    loop {
        match try_recv() {
            Some(item) => return item,
            None => thread::yield_now(),
        }
    }
}

/// crossbeam's `ArrayQueue`, polled with a yield after each failure.
pub struct Array;

impl BareChannel for Array {
    const STRATEGY: &str = "array/yield";
    const MOST_ENDS: [usize; 2] = [usize::MAX; 2];
    type Tx<T: Item> = Arc<ArrayQueue<T>>;
    type Rx<T: Item> = Arc<ArrayQueue<T>>;

    fn open<T: Item>([senders, receivers, capacity]: Shape) -> (Vec<Self::Tx<T>>, Vec<Self::Rx<T>>) {
        let queue = Arc::new(ArrayQueue::new(capacity));
        (clones(queue.clone(), senders), clones(queue, receivers))
    }

    #[inline]
    fn send<T: Item>(tx: &mut Self::Tx<T>, item: T) {
        send_or_yield(item, |item| tx.push(item));
    }

    #[inline]
    fn recv<T: Item>(rx: &mut Self::Rx<T>) -> T {
        recv_or_yield(|| rx.pop())
    }
}

/// rtrb's ring buffer, polled likewise.
pub struct Rtrb;

impl BareChannel for Rtrb {
    const STRATEGY: &str = "rtrb/yield";
    const MOST_ENDS: [usize; 2] = [1, 1];
    type Tx<T: Item> = rtrb::Producer<T>;
    type Rx<T: Item> = rtrb::Consumer<T>;

    fn open<T: Item>([senders, receivers, capacity]: Shape) -> (Vec<Self::Tx<T>>, Vec<Self::Rx<T>>) {
        let (tx, rx) = rtrb::RingBuffer::new(capacity);
        (only(tx, senders), only(rx, receivers))
    }

    #[inline]
    fn send<T: Item>(tx: &mut Self::Tx<T>, item: T) {
        send_or_yield(item, |item| tx.push(item).map_err(|rtrb::PushError::Full(item)| item));
    }

    #[inline]
    fn recv<T: Item>(rx: &mut Self::Rx<T>) -> T {
        recv_or_yield(|| rx.pop().ok())
    }
}
