//! Implements the loads as someone would write them by hand, sharing no code with the harness.

use std::{
    hint::black_box,
    sync::{Arc, Barrier, mpsc},
    thread,
    time::{Duration, Instant},
};

use crossbeam_queue::ArrayQueue;
use croupier::internals::{Throughput, thread_cpu_ns};

/// A `BareChannel` is a channel that is called directly. `STRATEGY` names the same one in the harness.
pub trait BareChannel {
    const STRATEGY: &str;
    type Tx<T: Send>: Send + Clone;
    type Rx<T: Send>: Send;

    fn open<T: Send>(capacity: usize, receivers: usize) -> (Self::Tx<T>, Vec<Self::Rx<T>>);
    fn send<T: Send>(tx: &Self::Tx<T>, item: T);
    fn recv<T: Send>(rx: &Self::Rx<T>) -> T;
}

macro_rules! blocking {
    ($name:ident, $strategy:literal, $tx:ty, $rx:ty, $open:path, $share:expr) => {
        /// This marker type stands for one crate's bounded channel, with its own blocking calls.
        pub struct $name;

        impl BareChannel for $name {
            const STRATEGY: &str = $strategy;
            type Tx<T: Send> = $tx;
            type Rx<T: Send> = $rx;

            fn open<T: Send>(capacity: usize, receivers: usize) -> ($tx, Vec<$rx>) {
                let (tx, rx) = $open(capacity);
                (tx, $share(rx, receivers))
            }

            fn send<T: Send>(tx: &$tx, item: T) {
                assert!(tx.send(item).is_ok());
            }

            fn recv<T: Send>(rx: &$rx) -> T {
                rx.recv().expect("the senders outlive the receivers")
            }
        }
    };
}

blocking!(Std, "std/recv", mpsc::SyncSender<T>, mpsc::Receiver<T>, mpsc::sync_channel, |rx, _| vec![rx]);
blocking!(Flume, "flume/recv", flume::Sender<T>, flume::Receiver<T>, flume::bounded, |rx, n| vec![rx; n]);
blocking!(
    Crossbeam,
    "channel/recv",
    crossbeam_channel::Sender<T>,
    crossbeam_channel::Receiver<T>,
    crossbeam_channel::bounded,
    |rx, n| vec![rx; n]
);

/// `Array` is crossbeam's `ArrayQueue`, polled with a yield after each failure.
pub struct Array;

impl BareChannel for Array {
    const STRATEGY: &str = "array/yield";
    type Tx<T: Send> = Arc<ArrayQueue<T>>;
    type Rx<T: Send> = Arc<ArrayQueue<T>>;

    fn open<T: Send>(capacity: usize, receivers: usize) -> (Self::Tx<T>, Vec<Self::Rx<T>>) {
        let queue = Arc::new(ArrayQueue::new(capacity));
        (queue.clone(), vec![queue; receivers])
    }

    fn send<T: Send>(tx: &Self::Tx<T>, mut item: T) {
        while let Err(refused) = tx.push(item) {
            item = refused;
            thread::yield_now();
        }
    }

    fn recv<T: Send>(rx: &Self::Rx<T>) -> T {
        loop {
            match rx.pop() {
                Some(item) => return item,
                None => thread::yield_now(),
            }
        }
    }
}

const STOP: u32 = u32::MAX;

pub fn stream<C: BareChannel>([senders, receivers, capacity]: [usize; 3], items: u64) -> Throughput {
    let (tx, rxs) = C::open::<u32>(capacity, receivers);
    let start = &Barrier::new(senders + receivers + 1);
    let began = thread::scope(|scope| {
        for rx in rxs {
            scope.spawn(move || {
                start.wait();
                while black_box(C::recv(&rx)) != STOP {}
            });
        }
        let send = |tx| {
            scope.spawn(move || {
                start.wait();
                let began = Instant::now();
                (0..(items / senders as u64) as u32).for_each(|item| C::send(&tx, item));
                began
            })
        };
        let senders: Vec<_> = vec![tx.clone(); senders].into_iter().map(send).collect();
        start.wait();
        let began = senders.into_iter().map(|sender| sender.join().expect("no sender panics")).min();
        (0..receivers).for_each(|_| C::send(&tx, STOP));
        began
    });
    Throughput { moves: items, time: began.expect("there is a sender").elapsed() }
}

pub fn pingpong<C: BareChannel>(trips: u64) -> Throughput {
    let (serve, mut served) = C::open::<u32>(1, 1);
    let (answer, mut answered) = C::open::<u32>(1, 1);
    let served = served.remove(0);
    let answered = answered.remove(0);
    thread::scope(|scope| {
        scope.spawn(move || (0..=trips).for_each(|_| C::send(&answer, C::recv(&served))));
        let trip = move |item| {
            C::send(&serve, item as u32);
            black_box(C::recv(&answered));
        };
        let time = move || {
            trip(0);
            let began = Instant::now();
            (0..trips).for_each(trip);
            Throughput { moves: trips, time: began.elapsed() }
        };
        scope.spawn(time).join().expect("no thread panics")
    })
}

/// Eight senders of 256-byte records, 200k a second in bursts of 100, for this many bursts each.
/// Gives the cores in use, and the p99 from send to receipt in nanoseconds.
pub fn logging<C: BareChannel>(bursts: u32, seed: u64) -> [f64; 2] {
    const SENDERS: u64 = 8;
    const SLOT: Duration = Duration::from_millis(4);
    let (tx, mut rxs) = C::open::<(Instant, [u8; 240])>(1_024, 1);
    let rx = rxs.remove(0);
    let began = Instant::now() + Duration::from_millis(2);
    let cpu_ns = |work: &mut dyn FnMut()| {
        let before = thread_cpu_ns();
        work();
        thread_cpu_ns().zip(before).map_or(f64::NAN, |(after, before)| (after - before) as f64)
    };
    let mut waits = vec![Duration::MAX; SENDERS as usize * bursts as usize * 100];
    let spent: f64 = thread::scope(|scope| {
        let send = |sender: u64| {
            let tx = tx.clone();
            let mut state = (seed * SENDERS + sender + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            scope.spawn(move || {
                cpu_ns(&mut || {
                    for burst in 0..bursts {
                        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                        let due =
                            began + SLOT * burst + SLOT.mul_f64((state >> 11) as f64 / (1u64 << 53) as f64);
                        thread::sleep(due.saturating_duration_since(Instant::now()));
                        (0..100).for_each(|byte| C::send(&tx, (Instant::now(), [byte; 240])));
                    }
                })
            })
        };
        let mut threads: Vec<_> = (0..SENDERS).map(send).collect();
        let waits = &mut waits;
        threads.push(
            scope.spawn(move || cpu_ns(&mut || waits.fill_with(|| black_box(C::recv(&rx)).0.elapsed()))),
        );
        threads.into_iter().map(|thread| thread.join().expect("no thread panics")).sum()
    });
    let cores = spent / began.elapsed().as_nanos() as f64;
    waits.sort_unstable();
    [cores, waits[waits.len() * 99 / 100].as_nanos() as f64]
}
