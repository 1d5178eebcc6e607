//! A stream: some threads send items, and others receive them. The senders are the first threads.

mod batches;
mod depth;
mod ledger;
mod receiving;
mod sending;
mod stamps;
mod tokens;

use std::sync::{Mutex, atomic::AtomicU64};

use crossbeam_utils::CachePadded;

use self::{
    batches::{BatchReceiving, BatchSending},
    ledger::{Digest, check_delivery},
    receiving::Receiving,
    sending::Sending,
    stamps::Stamps,
    tokens::Tokens,
};
use super::{
    Axis, Case, Cost, Defaults, Part, Roles, Seeds, Table, Words, Workload,
    script::{Script, Scripted},
};
use crate::{
    adapter::Layout,
    measure::{Meter, Metric, MoveCount, MoveCounter, Trial},
    spec::{Seed, limits},
    sync::unpoisoned,
    threads::Violation,
};

pub const STRATEGIES: &[&str] = &[
    "array",
    "mutex/condvar",
    "std/recv",
    "channel/recv",
    "flume/recv",
    "croupier/recv",
    "crossfire/recv",
    "kanal/recv",
    "fanring/recv",
    "rtrb/yield",
];

pub const WORKLOAD: Workload = Workload {
    name: "stream",
    words: Words {
        summary: "Senders put items into one queue, and N receivers take them out. Speed counts the items received.",
        a_move: "item",
        taker: "receiver",
        unit: "item",
    },
    axes: &[
        Axis::Senders,
        Axis::N,
        Axis::Capacity,
        Axis::Payload,
        Axis::Rate,
        Axis::Burst,
        Axis::Batch,
        Axis::Flush,
        Axis::SendWork,
        Axis::WhenFull,
        Axis::Ends,
        Axis::RuntimeThreads,
    ],
    defaults: Defaults { n: &[1, 4], t: &[10_000], capacity: 1_024, strategies: STRATEGIES },
    main_metric: Metric::Queued,
    second_metric: Some(Metric::Send),
    check: |case| limits::within("the number of receivers", case.n as u64, limits::PLAYERS).map(drop),
    caution: |_| None,
    roles: |case| {
        let threads = senders(case).saturating_add(case.n);
        Roles { threads, feeders: senders(case), leaders: threads }
    },
    thread_name: |case, thread| match thread.checked_sub(senders(case)) {
        None => format!("sender {}", thread + 1),
        Some(receiver) => format!("receiver {}", receiver + 1),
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
        let moves = case.t as f64;
        Cost {
            moves,
            mean_number: 20.5,
            at_once: case.n,
            is_serial: room <= 1,
            hand_overs: moves / room.max(1) as f64,
        }
    },
    new_table: |case, seeds, may_reorder| Box::new(Stream::new(case, seeds, may_reorder)),
};

fn senders(case: &Case) -> usize {
    case.senders.unwrap_or(1)
}

/// One table of a stream.
struct Stream {
    case: Case,
    seed: Seed,
    items: u64,
    may_reorder: bool,
    tokens: Tokens,
    /// The length of a stretch in which a receiver watches whether any sender moves. It is well short of a turn
    /// on the whole queue.
    watched_items: u64,
    /// The items that each sender has sent or is about to. The lane orders this count before the items.
    begun: Box<[CachePadded<MoveCounter>]>,
    /// The items that each receiver has had.
    received: Box<[CachePadded<MoveCounter>]>,
    /// When each receiver last finished gathering a batch, if the backlog is watched by batches. Relaxed: it
    /// carries no data.
    gathered_ns: Box<[CachePadded<AtomicU64>]>,
    stamps: Box<[Stamps]>,
    depth: Option<depth::Depth>,
    record: Mutex<StreamRecord>,
}

/// What a stream's threads did. Each adds its part as it leaves.
#[derive(Default)]
struct StreamRecord {
    sent: Digest,
    received: Digest,
    dropped: Digest,
    /// Stretches of receiving that were watched, and those in which no sender moved.
    watched: u64,
    uncontended: u64,
    batches: u64,
}

impl Stream {
    fn new(case: Case, seeds: Seeds, may_reorder: bool) -> Stream {
        let senders = senders(&case);
        let in_flight = case.capacity.flatten().map(|capacity| capacity + (case.n + 1) * case.batch);
        let watches_batches = case.rate.is_some() && case.has_batches() && case.longest_batch_ns() > 0;
        Stream {
            case,
            seed: seeds.of_game(0),
            items: case.t.saturating_mul(seeds.games),
            may_reorder,
            tokens: Tokens::new(senders),
            watched_items: case
                .capacity
                .flatten()
                .map_or(256, |capacity| (capacity as u64 / 4).clamp(32, 256)),
            begun: (0..senders).map(|_| Default::default()).collect(),
            received: (0..case.n).map(|_| Default::default()).collect(),
            gathered_ns: (0..case.n).filter(|_| watches_batches).map(|_| Default::default()).collect(),
            stamps: (0..senders).map(|_| Stamps::new(in_flight, senders * case.tables)).collect(),
            depth: None,
            record: Mutex::default(),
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

    fn part(&self, thread: usize, meter: &mut Meter) -> Part<'_> {
        let (script, counter) = match thread.checked_sub(self.begun.len()) {
            None => {
                let sending = Sending::new(self, thread, meter);
                let script: Box<dyn Script> = if self.case.sends_batches() {
                    Box::new(BatchSending::new(sending))
                } else {
                    Box::new(sending)
                };
                (script, &self.begun[thread])
            }
            Some(receiver) => {
                let receiving = Receiving::new(self, meter);
                let script: Box<dyn Script> = if self.case.has_batches() {
                    Box::new(BatchReceiving::new(receiving, receiver))
                } else {
                    Box::new(receiving)
                };
                (script, &self.received[receiver])
            }
        };
        Part::Load(Scripted::new(script, counter))
    }

    fn move_counts(&self) -> Vec<MoveCount> {
        self.received.iter().map(|counter| counter.read()).collect()
    }

    fn watch_depth(&mut self) {
        self.depth = Some(depth::Depth::new(self.begun.len()));
    }

    fn playing(&self) -> Seed {
        self.seed
    }

    fn settle(&self, trial: &mut Trial) -> Result<(), Violation> {
        let StreamRecord { sent, received, dropped, watched, uncontended, batches } =
            *unpoisoned(self.record.lock());
        check_delivery(self.items, sent, received, dropped)?;
        if self.case.drops() {
            *trial.dropped.get_or_insert(0) += dropped.count;
        }
        trial.peak_len = trial.peak_len.max(self.depth.as_ref().map_or(0, depth::Depth::peak));
        if self.case.has_batches() {
            *trial.batches.get_or_insert(0) += batches;
        }
        if watched > 0 {
            // The mean over the tables so far, which all have as many items.
            let share = uncontended as f64 / watched as f64;
            let mean = trial.uncontended.get_or_insert(share);
            *mean += (share - *mean) * received.count as f64 / (trial.moves + received.count) as f64;
        }
        Ok(())
    }
}
