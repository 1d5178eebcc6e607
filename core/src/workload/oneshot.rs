//! A channel for each reply: one thread opens it, sends one item, receives that, and drops both ends.

use anyhow::ensure;
use crossbeam_utils::CachePadded;

use super::{Axis, Case, Cost, Defaults, Part, Roles, Table, Words, Workload};
use crate::{
    adapter::{Layout, Shape},
    measure::{Meter, Metric, MoveCount, MoveCounter, Trial},
    spec::{Seed, Work},
    strategy::lane::{Oneshots, Run},
    threads::{Gate, ThreadError, Violation},
};

/// The thread looks between runs at whether its trial has been called off.
const LONGEST_RUN: u64 = 256;

pub const WORKLOAD: Workload = Workload {
    name: "oneshot",
    words: Words {
        summary: "One thread opens a channel, sends one item, receives it and drops both ends, as for a reply. Speed counts those channels.",
        a_move: "channel",
        taker: "thread",
        unit: "channel",
    },
    axes: &[Axis::Capacity, Axis::Payload],
    defaults: Defaults {
        n: &[1],
        t: &[10_000],
        capacity: 1,
        strategies: &[
            "std/recv",
            "channel/recv",
            "flume/recv",
            "croupier/recv",
            "crossfire/recv",
            "kanal/recv",
            "tokio/recv",
        ],
    },
    main_metric: Metric::Lifetime,
    second_metric: None,
    check: |case| {
        ensure!(case.n == 1, "oneshot has one thread, so it has no -n (--receivers); leave it out");
        ensure!(
            case.rate.is_none(),
            "oneshot has one thread, which nothing can fall behind; leave out --rate"
        );
        ensure!(
            case.capacity != Some(Some(0)),
            "in oneshot a thread sends to itself, which takes room; use a --capacity of 1 or more"
        );
        ensure!(!matches!(case.work, Work::Sleep { .. }), "oneshot's work is busy work, like 100ns");
        Ok(())
    },
    caution: |_| None,
    roles: |_| Roles { threads: 1, feeders: 1, leaders: 1 },
    thread_name: |_, _| "thread".into(),
    layouts: |case| vec![Layout::one_way(Shape::new(1, 1, case.capacity.flatten()))],
    cost: |case| Cost {
        moves: case.t as f64,
        mean_number: 0.0,
        at_once: 1,
        is_serial: false,
        hand_overs: 0.0,
    },
    new_table: |case, seeds, _| {
        Box::new(Oneshot {
            case,
            seed: seeds.of_game(0),
            channels: case.t.saturating_mul(seeds.games),
            done: Default::default(),
        })
    },
};

pub struct Oneshot {
    case: Case,
    seed: Seed,
    channels: u64,
    done: CachePadded<MoveCounter>,
}

impl Oneshot {
    pub fn play(&self, oneshots: Oneshots, gate: &Gate, meter: &mut Meter) -> Result<(), ThreadError> {
        let (size, capacity, work_ns) =
            (self.case.size(), self.case.capacity.flatten(), self.case.work.hold_ns(0));
        // A channel with much room, or an item with much work, is slow enough to be a run of its own.
        let longest_run = if capacity > Some(1_024) || work_ns > 10_000 { 1 } else { LONGEST_RUN };
        let mut untimed = meter.sampler.gap();
        while let done = self.done.moves()
            && done < self.channels
        {
            if gate.is_closed() {
                return Err(ThreadError::Closed);
            }
            let len = untimed.min(self.channels - done).clamp(1, longest_run);
            let run =
                Run { first: done as u32, step: 1, len: len as u32, bytes: size.bytes() as u32, work_ns };
            let began_ns = (untimed == 0).then(|| meter.clock.now());
            oneshots(size, capacity, run)
                .map_err(|cause| ThreadError::Fault(format!("a new channel {cause}")))?;
            began_ns.inspect(|&began_ns| _ = meter.record_since(Metric::Lifetime, began_ns));
            untimed = untimed.checked_sub(len).unwrap_or_else(|| meter.sampler.gap());
            self.done.set_moves(done + len);
        }
        Ok(())
    }
}

impl Table for Oneshot {
    fn metrics(&self, _thread: usize) -> &'static [Metric] {
        &[Metric::Lifetime]
    }

    fn part(&self, _thread: usize, _: &mut Meter) -> Part<'_> {
        Part::Oneshot(self)
    }

    fn move_counts(&self) -> Vec<MoveCount> {
        vec![self.done.read()]
    }

    fn playing(&self) -> Seed {
        self.seed
    }

    /// Each item was checked as it came back.
    fn settle(&self, _: &mut Trial) -> Result<(), Violation> {
        Ok(())
    }
}
