//! Defines what one trial measured, as a report saves it. Released fields keep their names and meanings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Load;
use crate::clock::ThreadTime;

/// One timed run of a cell, summed over its tables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
pub struct Trial {
    pub repetition: u32,
    /// Which start of the workers played it. An interval takes the trials of one start as one value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<u32>,
    pub games: u64,
    pub moves: u64,
    /// Under `--when-full drop`, the items that were refused. `moves` counts only those that were received.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped: Option<u64>,
    /// The most items that a queue held, in a trial that is played only to find that.
    #[serde(skip)]
    pub peak_len: u64,
    pub dealt_sum: u64,
    pub score_sum: u64,
    pub misses: u64,
    pub wall_ns: u64,
    /// Null where the system has no per-thread accounting.
    pub cpu_ns: Option<u64>,
    pub context_switches: Option<u64>,
    pub failed_polls: u64,
    /// Summed over the threads, where the system tells. For tasks, those are the runtime's threads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread_time: Option<ThreadTime>,
    /// With a rate, how long after it was due the last number went in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub behind_ns: Option<u64>,
    /// With a rate, how much later items arrived in the last quarter of the schedule than in the second,
    /// going by the promptest of each.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backlog_growth_ns: Option<i64>,
    /// How long a cache line took to cross between two cores just before the trial, if measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crossing_ns: Option<u64>,
    /// What others took from the CPUs meanwhile, where the system tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub load: Option<Load>,
    /// The longest that any player or receiver waited for a move, sampled or not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub longest_wait_ns: Option<u64>,
    /// No such wait can have been longer than this, going by when the supervisor really looked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub longest_wait_bound_ns: Option<u64>,
    /// About one move in this many was timed, where that is not the plan's `sample`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<u64>,
    /// In a stream, the share of the watched stretches of 32 to 256 receipts during which no sender moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uncontended: Option<f64>,
    /// With `--batch` or `--flush`, how many batches the receivers took their `moves` in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batches: Option<u64>,
    /// The process was suspended during a first attempt, which was thrown away.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replayed: bool,
    pub moves_by_player: Vec<u64>,
    pub p99_ns: BTreeMap<String, Option<u64>>,
}

impl Trial {
    /// The numbers, rounds or items that got through, if a game has `t`.
    pub fn delivered(&self, t: u64) -> f64 {
        self.games as f64 * t as f64 - self.dropped.unwrap_or(0) as f64
    }
}
