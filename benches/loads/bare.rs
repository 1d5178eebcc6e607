//! Implements the loads as someone would write them by hand, sharing no code with the harness.

use std::{
    hint::black_box,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use croupier_core::os::thread_cpu_ns;

use crate::trials::Throughput;

use crate::channels::{BareChannel, Shape};

const STOP: u32 = u32::MAX;

/// A stream's speed, and how many items each receiver had.
pub struct Streamed {
    pub throughput: Throughput,
    pub shares: Vec<u64>,
}

/// Sends `items` of this many 32-bit words each. The sender writes every word, and the receiver reads every word.
pub fn stream<C: BareChannel, const WORDS: usize>(
    shape @ [senders, receivers, _]: Shape,
    items: u64,
) -> Streamed {
    let (txs, rxs) = C::open::<[u32; WORDS]>(shape);
    let start = &Barrier::new(senders + receivers);
    thread::scope(|scope| {
        let receive = |mut rx| {
            scope.spawn(move || {
                start.wait();
                (0..).find(|_| folded(C::recv(&mut rx)) == STOP).expect("the count cannot end")
            })
        };
        let send = |mut tx| {
            scope.spawn(move || {
                start.wait();
                let began = Instant::now();
                (0..(items / senders as u64) as u32).for_each(|item| C::send(&mut tx, [item; WORDS]));
                (began, tx)
            })
        };
        let receiving: Vec<_> = rxs.into_iter().map(receive).collect();
        let sending: Vec<_> = txs.into_iter().map(send).collect();
        let (starts, mut txs): (Vec<_>, Vec<_>) =
            sending.into_iter().map(|thread| thread.join().expect("no sender panics")).unzip();
        (0..receivers).for_each(|_| C::send(&mut txs[0], [STOP; WORDS]));
        let shares = receiving.into_iter().map(|thread| thread.join().expect("no receiver panics")).collect();
        let time = starts.into_iter().min().expect("there is a sender").elapsed();
        Streamed { throughput: Throughput { moves: items, time }, shares }
    })
}

/// The word that fills `item`, worked out from all of it.
#[inline]
pub fn folded<const WORDS: usize>(item: [u32; WORDS]) -> u32 {
    item.into_iter().fold(0, |all, word| all | word)
}

/// Work that the compiler cannot shorten: a chain of this many multiplications.
#[inline(never)]
pub fn work(seed: u64, steps: u32) -> u64 {
    (0..steps).fold(seed, |value, _| (value ^ value >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// The steps of `work` that take `ns` on this machine, by the quickest of some tries.
pub fn steps_for(ns: u32) -> u32 {
    const STEPS: u32 = 1_000_000;
    let time = |_| {
        let began = Instant::now();
        black_box(work(black_box(1), black_box(STEPS)));
        began.elapsed()
    };
    (f64::from(ns) * f64::from(STEPS) / (0..9).map(time).min().unwrap_or_default().as_nanos() as f64) as u32
}

fn one_to_one<C: BareChannel>() -> (C::Tx<u32>, C::Rx<u32>) {
    let (mut txs, mut rxs) = C::open([1, 1, 1]);
    (txs.remove(0), rxs.remove(0))
}

pub fn pingpong<C: BareChannel>(trips: u64) -> Throughput {
    let (mut serve, mut served) = one_to_one::<C>();
    let (mut answer, mut answered) = one_to_one::<C>();
    thread::scope(|scope| {
        scope.spawn(move || (0..=trips).for_each(|_| C::send(&mut answer, C::recv(&mut served))));
        let mut trip = move |item| {
            C::send(&mut serve, item as u32);
            black_box(C::recv(&mut answered));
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

/// A load that keeps to a schedule: each sender sends one burst of 256-byte records at some moment of each slot.
#[derive(Clone, Copy)]
pub struct Service {
    pub senders: u64,
    pub burst: u8,
    pub slot: Duration,
}

/// Eight senders, with 200k records a second between them.
pub const LOGGING: Service = Service { senders: 8, burst: 100, slot: Duration::from_millis(4) };

/// Plays this many `bursts` of each sender. Gives the cores in use, and the p99 from send to receipt in nanoseconds.
pub fn serve<C: BareChannel>(
    Service { senders, burst: records, slot }: Service,
    bursts: u32,
    seed: u64,
) -> [f64; 2] {
    let (txs, mut rxs) = C::open::<(Instant, [u8; 240])>([senders as usize, 1, 1_024]);
    let mut rx = rxs.remove(0);
    let began = Instant::now() + Duration::from_millis(2);
    let cpu_ns = |work: &mut dyn FnMut()| {
        let before = thread_cpu_ns();
        work();
        thread_cpu_ns().zip(before).map_or(f64::NAN, |(after, before)| (after - before) as f64)
    };
    let mut waits = vec![Duration::MAX; senders as usize * bursts as usize * usize::from(records)];
    let spent: f64 = thread::scope(|scope| {
        let send = |(sender, mut tx): (u64, C::Tx<_>)| {
            let mut state = (seed * senders + sender + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            scope.spawn(move || {
                cpu_ns(&mut || {
                    for burst in 0..bursts {
                        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                        let due =
                            began + slot * burst + slot.mul_f64((state >> 11) as f64 / (1u64 << 53) as f64);
                        thread::sleep(due.saturating_duration_since(Instant::now()));
                        (0..records).for_each(|byte| C::send(&mut tx, (Instant::now(), [byte; 240])));
                    }
                })
            })
        };
        let mut threads: Vec<_> = (0..).zip(txs).map(send).collect();
        let waits = &mut waits;
        threads.push(
            scope.spawn(move || cpu_ns(&mut || waits.fill_with(|| black_box(C::recv(&mut rx)).0.elapsed()))),
        );
        threads.into_iter().map(|thread| thread.join().expect("no thread panics")).sum()
    });
    let cores = spent / began.elapsed().as_nanos() as f64;
    waits.sort_unstable();
    [cores, waits[waits.len() * 99 / 100].as_nanos() as f64]
}
