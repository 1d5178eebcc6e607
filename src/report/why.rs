//! Defines what a report saves about why a cell is as fast as it is, and works out its shares.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use croupier_core::{
    clock::ThreadTime,
    measure::{Latency, Metric, WaitsByCause, timeline::Timeline},
    trial::Trial,
};
use serde::{Deserialize, Serialize};

use super::Cell;

/// The tail is the slowest one wait in this many.
const ONE_IN: u64 = 100;
/// A share of fewer waits than this says little.
const FEWEST_IN_A_TAIL: u64 = 10;
/// Tails that begin within this factor of each other are of one kind.
const LIKE_TAILS: u64 = 8;
/// The kernel's share is trusted from this much ticked time, which is 20 ticks at the usual 250 Hz.
const LEAST_TICKS_NS: u64 = 80_000_000;

/// Why a cell is as fast as it is. A figure that the system cannot give is left out, and `missing` says why.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Why {
    /// Worked out from the `thread_time` of the timed trials.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<TimeShares>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tail: Option<TailShares>,
    /// The extra trials that `tail` and `timeline` come from. They count towards no speed, latency or verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watched: Option<Watched>,
    /// Only in the most contended case of a sweep or a shard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
    /// For `time`, `kernel` or `tail`, or the cell's `memory`, the reason that it is left out.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub missing: BTreeMap<String, String>,
}

/// Shares of the threads' time, which sum to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TimeShares {
    /// Running the queue's and the workload's code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<f64>,
    /// Those two together, in their place, if no timer tick fell to tell them apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub running: Option<f64>,
    /// Waiting for a core.
    pub ready: f64,
    pub asleep: f64,
}

/// Shares of the slowest 1% of the waits for a move, which sum to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TailShares {
    pub on_core: f64,
    /// The thread was preempted or yielded, and did not sleep.
    pub descheduled: f64,
    pub slept: f64,
}

/// Totals of a cell's watched trials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Watched {
    pub waits: u64,
    /// The shortest wait that counts towards `tail`.
    pub tail_from_ns: u64,
    /// Its ticks tell `user` from `kernel` if the timed trials were too short to have any.
    pub thread_time: Option<ThreadTime>,
}

impl Why {
    /// Sets the tail's causes. Waits of the length at which the tail begins count in proportion.
    pub fn set_tail(&mut self, waits: &WaitsByCause, thread_time: Option<ThreadTime>) {
        let mut all = Latency::default();
        waits.0.iter().for_each(|of_a_cause| all.add(of_a_cause));
        let slowest = waits.count().div_ceil(ONE_IN);
        let mut left = slowest;
        let mut counts = [0.0; 3];
        let mut tail_from_ns = 0;
        for &(ns, count) in all.buckets.iter().rev() {
            if left == 0 {
                break;
            }
            let taken = count.min(left);
            for (sum, of_a_cause) in counts.iter_mut().zip(&waits.0) {
                let here =
                    of_a_cause.buckets.iter().find(|bucket| bucket.0 == ns).map_or(0, |bucket| bucket.1);
                *sum += here as f64 * taken as f64 / count as f64;
            }
            left -= taken;
            tail_from_ns = ns;
        }
        let total: f64 = counts.iter().sum();
        let [on_core, descheduled, slept] = counts.map(|count| count / total);
        self.tail = (slowest > 0).then_some(TailShares { on_core, descheduled, slept });
        self.watched = Some(Watched { waits: waits.count(), tail_from_ns, thread_time });
    }

    /// Whether the cell has had its watched trials, or cannot have any.
    pub fn is_watched(&self) -> bool {
        self.tail.is_some() || self.missing.contains_key("tail")
    }

    /// Refuses shares that no sweep could have saved.
    pub fn check(&self) -> Result<()> {
        let time =
            self.time.map(|time| [time.user, time.kernel, time.running, Some(time.ready), Some(time.asleep)]);
        let time = time.map(|shares| shares.into_iter().flatten().collect());
        let tail = self.tail.map(|tail| vec![tail.on_core, tail.descheduled, tail.slept]);
        let are_shares = |shares: &Vec<f64>| {
            shares.iter().all(|&share| share >= 0.0) && (shares.iter().sum::<f64>() - 1.0).abs() < 0.02
        };
        match [("time", time), ("tail", tail)].into_iter().find(|(_, shares)| !shares.iter().all(are_shares))
        {
            Some((name, _)) => bail!("the shares of `why.{name}` are negative, or do not sum to 1"),
            None => Ok(()),
        }
    }
}

impl Cell {
    /// The sum over the timed trials that have it.
    pub fn thread_time(&self) -> Option<ThreadTime> {
        self.sound_trials().iter().filter_map(|trial| trial.thread_time).reduce(|sum, more| sum + more)
    }

    /// A count over the trials that have it, divided by their moves.
    pub fn per_move(&self, count: fn(&Trial) -> Option<u64>) -> Option<f64> {
        let counted =
            self.sound_trials().iter().filter_map(|trial| Some((count(trial)? as f64, trial.moves as f64)));
        counted.reduce(|sum, more| (sum.0 + more.0, sum.1 + more.1)).map(|(total, moves)| total / moves)
    }

    pub fn sleeps_per_move(&self) -> Option<f64> {
        self.per_move(|trial| Some(trial.thread_time?.sleeps))
    }

    pub fn switches_per_move(&self) -> Option<f64> {
        self.per_move(|trial| trial.context_switches)
    }

    pub fn failed_polls_per_move(&self) -> Option<f64> {
        self.per_move(|trial| Some(trial.failed_polls))
    }

    pub fn time_shares(&self) -> Option<TimeShares> {
        self.why.as_ref()?.time
    }

    /// The kernel's share of the CPU time, if enough ticks fell to trust it.
    pub fn kernel_share_of_cpu(&self) -> Option<f64> {
        let time = self.thread_time().filter(|time| time.ticks_ns() >= LEAST_TICKS_NS)?;
        Some(time.kernel_ticks_ns as f64 / time.ticks_ns() as f64)
    }

    /// The causes of the tail, if it has enough waits to be worth showing.
    pub fn tail_shares(&self) -> Option<TailShares> {
        let why = self.why.as_ref()?;
        why.tail.filter(|_| why.watched.is_some_and(|watched| watched.waits >= FEWEST_IN_A_TAIL * ONE_IN))
    }

    /// The same, if that tail is also about as long as the timed trials' tail.
    pub fn trusted_tail(&self) -> Option<TailShares> {
        let watched = self.why.as_ref()?.watched?;
        let timed_ns = self.latency(Metric::Take).and_then(|take| take.p99).unwrap_or(watched.tail_from_ns);
        self.tail_shares()
            .filter(|_| timed_ns.max(watched.tail_from_ns) / LIKE_TAILS <= timed_ns.min(watched.tail_from_ns))
    }

    /// Works out `why.time` afresh. A cell that an earlier release played gets no `why`.
    pub(super) fn share_out_time(&mut self) {
        let Some(time) = self.thread_time() else {
            if let Some(why) = &mut self.why {
                why.time = None;
                let reason = "the trials did not record it, which takes Linux's scheduler statistics";
                why.missing.insert("time".into(), reason.into());
            }
            return;
        };
        let why = self.why.get_or_insert_default();
        let parts = [time.running_ns, time.ready_ns, time.asleep_ns].map(|ns| ns as f64);
        let total: f64 = parts.iter().sum();
        let [running, ready, asleep] = parts.map(|ns| ns / total);
        let ticked = [Some(time), why.watched.and_then(|watched| watched.thread_time)];
        let ticked = ticked.into_iter().flatten().find(|time| time.ticks_ns() > 0);
        let kernel = ticked.map(|time| running * time.kernel_ticks_ns as f64 / time.ticks_ns() as f64);
        let user = kernel.map(|kernel| (running - kernel).max(0.0));
        why.time = (total > 0.0).then_some(TimeShares {
            user,
            kernel,
            running: kernel.is_none().then_some(running),
            ready,
            asleep,
        });
        why.missing.retain(|figure, _| figure == "tail" || figure == "memory");
        if kernel.is_none() {
            let reason = "the threads ran too briefly for the kernel to sample where they were";
            why.missing.insert("kernel".into(), reason.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::{case, cell, report};
    use croupier_core::measure::empty_histogram;

    #[test]
    fn the_tail_is_the_slowest_hundredth_and_a_length_at_its_edge_counts_in_proportion() {
        let waits = |lengths: &[(u64, u64)]| {
            let mut histogram = empty_histogram();
            lengths.iter().for_each(|&(ns, count)| histogram.record_n(ns, count).unwrap());
            Latency::of(&histogram, 0)
        };
        let mut why = Why::default();
        why.set_tail(
            &WaitsByCause([waits(&[(10, 1_950), (100, 30)]), waits(&[(100, 10)]), waits(&[(9_000, 10)])]),
            None,
        );
        assert_eq!(why.tail, Some(TailShares { on_core: 0.375, descheduled: 0.125, slept: 0.5 }));
        assert_eq!(why.watched.map(|watched| (watched.waits, watched.tail_from_ns)), Some((2_000, 100)));
    }

    #[test]
    fn running_time_is_split_by_the_ticks_and_never_without_any() {
        let why = |kernel_ticks_ns| {
            let mut cell = cell(case(4), "array/spin", &[1.0; 6]);
            let time = ThreadTime { running_ns: 4, ready_ns: 3, asleep_ns: 1, ..ThreadTime::default() };
            cell.trials[1].thread_time = Some(ThreadTime { user_ticks_ns: 3 * kernel_ticks_ns, ..time });
            cell.trials[2].thread_time = Some(ThreadTime { kernel_ticks_ns, ..time });
            report(vec![cell]).cells.remove(0).why.unwrap()
        };
        let shares = |why: &Why| serde_json::to_string(&why.time).unwrap();
        assert_eq!(shares(&why(5)), r#"{"user":0.375,"kernel":0.125,"ready":0.375,"asleep":0.125}"#);
        assert_eq!(shares(&why(0)), r#"{"running":0.5,"ready":0.375,"asleep":0.125}"#);
        assert!(why(0).missing.contains_key("kernel") && why(5).missing.is_empty());
    }
}
