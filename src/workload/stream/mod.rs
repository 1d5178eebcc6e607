//! A stream: some threads send items, and others receive them. The senders come first.

mod ledger;
mod receiving;
mod sending;
mod stamps;

use std::sync::{
    Mutex,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use crossbeam_utils::CachePadded;
use ledger::{Digest, check_delivery};
use receiving::Receiving;
use sending::Sending;
use stamps::Stamps;

use super::{About, Axis, Case, Cost, Defaults, Record, Roles, Seeds, Table, Words, Workload};
use crate::{
    measure::{Meter, Metric, MoveCount, MoveCounter},
    spec::{Seed, limits},
    strategy::{Layout, Payload, Port},
    sync::unpoisoned,
    threads::ThreadError,
};

pub const STRATEGIES: &[&str] = &["array", "mutex/condvar", "std/recv", "channel/recv", "flume/recv"];

pub struct Stream {
    case: Case,
    seed: Seed,
    items: u64,
    may_reorder: bool,
    /// A token is an item's index, over this many bits of its sender, over one that says it is timed.
    sender_bits: u32,
    /// How many items each sender has begun to send. Relaxed: the lane orders it before the item.
    begun: Box<[CachePadded<AtomicU64>]>,
    stamps: Box<[Stamps]>,
    seats: Box<[CachePadded<MoveCounter>]>,
    books: Mutex<Books>,
}

/// Each thread adds its part as it leaves.
#[derive(Default)]
struct Books {
    sent: Digest,
    received: Digest,
    record: Record,
}

const TIMED: u32 = 1;

fn senders(case: &Case) -> usize {
    case.senders.unwrap_or(1)
}

impl Stream {
    fn new(case: Case, seeds: Seeds, may_reorder: bool) -> Stream {
        let senders = senders(&case);
        let in_flight = case.capacity.flatten().map(|capacity| capacity + case.n + 1);
        Stream {
            case,
            seed: seeds.of_game(0),
            items: case.t.saturating_mul(seeds.games),
            may_reorder,
            sender_bits: senders.next_power_of_two().ilog2(),
            begun: (0..senders).map(|_| Default::default()).collect(),
            stamps: (0..senders).map(|_| Stamps::new(in_flight, senders * case.tables)).collect(),
            seats: (0..case.n).map(|_| Default::default()).collect(),
            books: Mutex::default(),
        }
    }

    fn begun_in_all(&self) -> u64 {
        self.begun.iter().map(|begun| begun.load(Relaxed)).sum()
    }
}

impl Workload for Stream {
    const ABOUT: About = About {
        name: "stream",
        words: Words {
            summary: "Senders put items into one queue, and N receivers take them out. Speed counts the items received.",
            a_move: "item",
            taker: "receiver",
            unit: "item",
        },
        axes: &[Axis::Senders, Axis::N, Axis::Capacity, Axis::Payload, Axis::Rate, Axis::Burst],
        defaults: Defaults { n: &[1, 4], t: &[10_000], capacity: 1_024, strategies: STRATEGIES },
        main_metric: Metric::Queued,
        second_metric: Some(Metric::Send),
        check: |case| limits::within("the number of receivers", case.n as u64, limits::PLAYERS).map(drop),
        caution: |_| None,
        roles: |case| {
            let threads = senders(case).saturating_add(case.n);
            Roles { threads, feeders: senders(case), leaders: threads }
        },
        layouts: |case| {
            let senders = senders(case);
            vec![Layout {
                senders: 0..senders,
                receivers: senders..senders + case.n,
                capacity: case.capacity.flatten(),
            }]
        },
        cost: |case| {
            let room = case.capacity.flatten().unwrap_or(usize::MAX);
            let (moves, at_once) = (case.t as f64, case.n.min(case.t as usize));
            Cost {
                moves,
                mean_number: 20.5,
                at_once,
                is_serial: room <= 1,
                hand_overs: moves / room.max(1) as f64,
            }
        },
        set_table: |case, seeds, may_reorder| Box::new(Stream::new(case, seeds, may_reorder)),
    };
    const IS_GAME: bool = false;

    fn play<P: Port>(
        &self,
        thread: usize,
        ports: &mut [CachePadded<P>],
        meter: &mut Meter,
    ) -> Result<(), ThreadError> {
        match thread.checked_sub(self.begun.len()) {
            None => send(&mut Sending::new(self, thread, meter), &mut *ports[0]),
            Some(seat) => receive(&mut Receiving::new(self, seat, meter), &mut *ports[0]),
        }
    }

    #[cfg(feature = "tokio")]
    async fn play_as_task<P: crate::strategy::lane::TaskPort>(
        &self,
        task: usize,
        ports: &mut [CachePadded<P>],
        meter: &mut Meter,
    ) -> Result<(), ThreadError> {
        let port = &mut *ports[0];
        let Some(seat) = task.checked_sub(self.begun.len()) else {
            let mut sending = Sending::new(self, task, meter);
            while sending.bursts.next_as_task(sending.meter).await {
                while let Some(token) = sending.next_in_burst() {
                    let item = Payload::write(token, sending.bytes);
                    sending.before_send(token);
                    port.send(item).await?;
                    sending.after_send(token);
                }
            }
            return Ok(());
        };
        let mut receiving = Receiving::new(self, seat, meter);
        loop {
            receiving.before_recv();
            if let Some(number) = receiving.accept(port.recv().await?)? {
                super::tasks::hold(receiving.seat, receiving.work, number).await;
            }
        }
    }
}

fn send<P: Port>(sending: &mut Sending, port: &mut P) -> Result<(), ThreadError> {
    while sending.bursts.await_next(sending.meter) {
        while let Some(token) = sending.next_in_burst() {
            let item = Payload::write(token, sending.bytes);
            sending.before_send(token);
            port.send(item)?;
            sending.after_send(token);
        }
    }
    Ok(())
}

fn receive<P: Port>(receiving: &mut Receiving, port: &mut P) -> Result<(), ThreadError> {
    loop {
        receiving.before_recv();
        if let Some(number) = receiving.accept(port.recv()?)? {
            receiving.seat.hold(receiving.work, number);
        }
    }
}

impl Table for Stream {
    fn metrics(&self, thread: usize) -> &'static [Metric] {
        match self.case.rate {
            _ if thread < self.begun.len() => &[Metric::Send],
            Some(_) => &[Metric::Take, Metric::Queued, Metric::EndToEnd],
            None => &[Metric::Take, Metric::Queued],
        }
    }

    fn pulses(&self) -> Vec<MoveCount> {
        self.seats.iter().map(|seat| seat.pulse()).collect()
    }

    fn playing(&self) -> Seed {
        self.seed
    }

    fn settle(&self) -> Result<Record, String> {
        let books = unpoisoned(self.books.lock());
        check_delivery(self.items, books.sent, books.received).map(|()| books.record)
    }
}
