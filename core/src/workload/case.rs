//! One point of a sweep, and what follows from its values.

use std::{cmp::Reverse, fmt, time::Duration};

use serde::{Deserialize, Deserializer, Serialize};

use super::{Axis, Cost, Game, Roles};
use crate::{
    adapter::Layout,
    measure::{LOOK_GAP, Metric, SPARSE_LOOK_GAP},
    spec::{EndUse, Flush, Pin, Size, WhenFull, Work},
};

/// One point of a sweep. An axis that its workload lacks is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
pub struct Case {
    pub game: Game,
    /// Players, or receivers.
    pub n: usize,
    /// Numbers dealt in a game, rounds of cards, items or round trips.
    pub t: u64,
    pub work: Work,
    /// Numbers, items or round trips offered a second, over all tables.
    pub rate: Option<u64>,
    pub pin: Pin,
    /// Games played at once.
    pub tables: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub senders: Option<usize>,
    /// Null when unbounded, and 0 for a rendezvous.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub capacity: Option<Option<usize>>,
    /// Bytes carried inline, or `heap:BYTES`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub payload: Option<Size>,
    /// Sent back to back under a rate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub burst: Option<u64>,
    /// Threads that only burned CPU beside each trial.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub busy: usize,
    /// The most items that a stream's threads hand over at once. Left out if it is 1.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub batch: usize,
    /// Done once for each batch that is received. Left out if it is 0.
    #[serde(default, skip_serializing_if = "Flush::is_none")]
    pub flush: Flush,
    /// Busy work before each item of a stream is sent. Left out if it is 0.
    #[serde(default, skip_serializing_if = "Work::is_none")]
    pub send_work: Work,
    #[serde(default, skip_serializing_if = "WhenFull::is_default")]
    pub when_full: WhenFull,
    #[serde(default, skip_serializing_if = "EndUse::is_default")]
    pub ends: EndUse,
    /// The threads of the runtime that tasks play on. Left out if it has one for each core.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime_threads: Option<usize>,
}

fn one() -> usize {
    1
}

fn is_one(count: &usize) -> bool {
    *count == 1
}

/// Keeps a null apart from a field that is not there.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<usize>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Case {
    /// With every other axis left out, or at its default.
    pub fn new(game: Game, n: usize, t: u64) -> Case {
        Case {
            game,
            n,
            t,
            work: Work::None,
            rate: None,
            pin: Pin::None,
            tables: 1,
            senders: None,
            capacity: None,
            payload: None,
            burst: None,
            busy: 0,
            batch: 1,
            flush: Flush::default(),
            send_work: Work::None,
            when_full: WhenFull::Wait,
            ends: EndUse::Own,
            runtime_threads: None,
        }
    }

    pub fn roles(&self) -> Roles {
        (self.game.roles)(self)
    }

    pub fn layouts(&self) -> Vec<Layout> {
        (self.game.layouts)(self)
    }

    /// Those that play, at all tables.
    pub fn threads(&self) -> usize {
        self.roles().threads.saturating_mul(self.tables)
    }

    pub fn size(&self) -> Size {
        self.payload.unwrap_or(Size::TOKEN)
    }

    /// The histogram whose p99 is judged.
    pub fn tail_metric(&self) -> Metric {
        if self.rate.is_some() { Metric::EndToEnd } else { self.game.main_metric }
    }

    /// The time that one table's schedule gives each number or item.
    pub fn gap_ns(&self) -> Option<f64> {
        Some(1e9 * self.tables as f64 / self.rate? as f64)
    }

    /// How long the schedule of a trial is, if it has this many `games` over all its tables.
    pub fn schedule_ns(&self, games: u64) -> Option<f64> {
        Some(1e9 * games as f64 * self.t as f64 / self.rate? as f64)
    }

    /// The items in one burst of every sender at every table.
    pub fn items_per_slot(&self) -> f64 {
        self.burst.unwrap_or(1) as f64 * self.senders.unwrap_or(1) as f64 * self.tables as f64
    }

    /// The time that the schedule gives a sender for each burst, or the dealer for each number.
    pub fn slot_ns(&self) -> Option<f64> {
        Some(1e9 * self.items_per_slot() / self.rate? as f64)
    }

    /// The time allowed for building, filling or dropping its queues. A large one takes seconds to touch.
    pub fn build_time(&self) -> Duration {
        let slots: usize = self.layouts().iter().filter_map(|layout| layout.capacity).sum();
        let inline_bytes = if let Size::Inline(_) = self.size() { self.size().bytes() } else { 0 };
        Duration::from_nanos((slots * self.tables) as u64 * (1_000 + 10 * inline_bytes as u64))
    }

    /// How often the supervisor looks at a trial, given a core to do so on.
    pub fn look_gap(&self) -> Duration {
        if self.rate.is_some() { SPARSE_LOOK_GAP } else { LOOK_GAP }
    }

    /// The longest that a healthy table goes without a move.
    pub fn longest_lull(&self) -> Duration {
        // Two bursts may lie at the far ends of their slots.
        let slots = if self.burst.is_some() { 2.0 } else { 1.0 };
        let idle_ns = (self.slot_ns().unwrap_or(0.0) * slots) as u64;
        let sending_ns = self.send_work.hold_ns(0).saturating_mul(self.batch as u64);
        Duration::from_nanos(self.longest_batch_ns().saturating_add(idle_ns).saturating_add(sending_ns))
    }

    /// Whether its threads do nothing but call the queue, as fast as they can.
    pub fn is_a_flood(&self) -> bool {
        self.rate.is_none() && self.longest_batch_ns() == 0 && self.send_work.is_none()
    }

    pub fn drops(&self) -> bool {
        self.when_full == WhenFull::Drop
    }

    pub fn clones(&self) -> bool {
        self.ends == EndUse::Cloned
    }

    /// A sender that drops or clones does so for each item, whatever its receivers take at once.
    pub fn sends_batches(&self) -> bool {
        self.batch > 1 && !self.drops() && !self.clones()
    }

    /// Whether receivers take items in batches, even if those are of one.
    pub fn has_batches(&self) -> bool {
        self.batch > 1 || !self.flush.is_none()
    }

    /// The longest that the work on one batch, or on one number, can take.
    pub fn longest_batch_ns(&self) -> u64 {
        self.work.hold_ns(Work::HIGHEST).saturating_mul(self.batch as u64).saturating_add(self.flush.ns)
    }

    /// The fullest batch to expect. A receiver gets little more than its queue held when it came back for more.
    fn likely_batch(&self) -> usize {
        self.capacity.flatten().map_or(self.batch, |capacity| self.batch.min(2 * capacity + 2))
    }

    /// How long a receiver is likely to stay away from its queue, where that makes a backlog rise and fall.
    pub fn batch_cycle_ns(&self) -> f64 {
        let has_cycles = self.rate.is_some() || self.has_batches();
        if has_cycles { Case { batch: self.likely_batch(), ..*self }.longest_batch_ns() as f64 } else { 0.0 }
    }

    /// What one game's work and flushes take on average, if no taker is ever idle and every batch is full.
    pub fn least_game_ns(&self) -> f64 {
        let Cost { moves, mean_number, at_once, .. } = (self.game.cost)(self);
        let work_ns = match self.work {
            Work::Sleep { unit_ns } => unit_ns as f64 * (1.0 + mean_number),
            work => work.hold_ns(0) as f64,
        };
        let taking_ns = (work_ns + self.flush.ns as f64 / self.batch as f64) / at_once as f64;
        moves * taking_ns.max(self.send_work.hold_ns(0) as f64 / self.senders.unwrap_or(1) as f64)
    }

    /// The rate that the work and the flushes allow, however fast the queue. It is infinite if there are none.
    pub fn highest_rate(&self) -> f64 {
        1e9 * self.tables as f64 * self.t as f64 / self.least_game_ns()
    }

    /// The same, with the batches that the capacity is likely to allow.
    pub fn likely_highest_rate(&self) -> f64 {
        Case { batch: self.likely_batch(), ..*self }.highest_rate()
    }

    /// Whether its rate leaves no time for anything but the work, so that no program could hold it.
    pub fn exceeds_its_work(&self) -> bool {
        self.rate.is_some_and(|rate| rate as f64 >= self.highest_rate())
    }

    /// The same case at another rate.
    pub fn at_rate(self, rate: Option<u64>) -> Case {
        Case { rate, ..self }
    }

    /// Orders cases by how hard their threads compete for the queue. The greatest is the most contended.
    pub fn contention(&self) -> impl Ord + use<> {
        let pace = (self.rate.unwrap_or(u64::MAX), Reverse((self.work.hold_ns(0), self.send_work)));
        (self.roles().threads, pace, Reverse(Axis::Capacity.position(self)), self.t, Reverse(*self))
    }

    /// Its name, leaving out `axes` and whatever goes without saying.
    pub fn without(&self, axes: &[Axis]) -> String {
        let shown = Axis::ALL.into_iter().filter(|axis| !axes.contains(axis) && axis.is_shown(self));
        let values = shown.map(|axis| format!("{}={}", axis.name(), axis.value(self)));
        let game = (self.game != Game::default()).then(|| self.game.to_string());
        game.into_iter().chain(values).collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.without(&[]))
    }
}
