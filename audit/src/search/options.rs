//! How a queue is searched.

use std::time::Duration;

use croupier_core::{adapter::Order, spec::Seed};

use crate::finding::Kind;

/// How a queue is searched, and for how long.
#[derive(Clone, Copy)]
pub struct SearchOptions {
    pub seed: Seed,
    /// How long to search. The wait for a hang, and the time for shrinking, follow from it.
    pub time: Duration,
    pub order: Order,
    /// Bounds the search by a count of scenarios in place of `time`, so that one seed makes the same calls
    /// on any machine, however loaded.
    pub scenarios: Option<u64>,
    /// Real threads play at least this many scenarios, even if that takes a while longer than was promised.
    pub least_scenarios: u64,
    /// Ends the search at the first finding of one of these kinds.
    pub until: &'static [Kind],
    /// Does only this part of the search, for all of the time.
    pub only: Option<Part>,
    /// The most preemptions in a stepped schedule.
    pub preemptions: usize,
    /// The test of progress is finished however long it takes, and a queue that is not lock-free has a fault.
    pub must_be_lock_free: bool,
}

/// A search has these parts, in this order.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Experiments,
    Wraps,
    OneThread,
    Progress,
    Schedules,
    Threads,
}

impl SearchOptions {
    pub const MOST_PREEMPTIONS: usize = 9;

    pub fn new(seed: Seed, time: Duration, order: Order) -> SearchOptions {
        SearchOptions {
            seed,
            time,
            order,
            scenarios: None,
            least_scenarios: 0,
            until: &[],
            only: None,
            preemptions: 1,
            must_be_lock_free: false,
        }
    }

    /// A search by count has only real threads, unless it names another part.
    pub(super) fn has(&self, part: Part) -> bool {
        self.only.or(self.scenarios.map(|_| Part::Threads)).is_none_or(|only| only == part)
    }

    /// An iteration that stands still for this long has hung.
    pub(super) fn patience(&self) -> Duration {
        (self.time / 5).clamp(Duration::from_secs(1), Duration::from_secs(5))
    }
}
