//! Defines a sweep's plan, which holds its options and expands them into cases.

use anyhow::{Result, bail};
use croupier_core::{
    spec::{
        EndUse, Flush, Pin, Seed, Shard, Size, WhenFull, Work, duration, limits,
        number::{grouped, short},
    },
    workload::{Axis, Case, Game},
};
use serde::{Deserialize, Serialize};

/// Every option of a sweep: enough to run it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Plan {
    pub seed: Seed,
    pub game: Game,
    pub n: Vec<usize>,
    pub t: Vec<u64>,
    pub work: Vec<Work>,
    pub rate: Vec<Option<u64>>,
    pub pin: Vec<Pin>,
    pub tables: Vec<usize>,
    /// This and the next three are left out for a workload that lacks them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub senders: Vec<usize>,
    /// Null is unbounded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub capacity: Vec<Option<usize>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub payload: Vec<Size>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub burst: Vec<u64>,
    /// Left out if it is only 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub busy: Vec<usize>,
    /// Each of these is left out if it has only its default.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub batch: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flush: Vec<Flush>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub send_work: Vec<Work>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub when_full: Vec<WhenFull>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ends: Vec<EndUse>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runtime_threads: Vec<Option<usize>>,
    /// With `--rate auto`, the limit on the p99 of `end_to_end`. `rate` is then empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub p99_ns: Option<u64>,
    /// Full names; a strategy that runs twice is `NAME#2` the second time.
    pub strategies: Vec<String>,
    pub baseline: String,
    /// Queues that need not be FIFO.
    pub allow_reorder: Vec<String>,
    pub trials: u32,
    /// Games a trial, or null for enough to fill 20 ms.
    pub games: Option<u64>,
    /// About one move in this many is timed, unless a trial gives its own `sample`.
    pub sample: u64,
    /// The longest that one trial may take.
    pub timeout_ns: u64,
    /// `I/K`, if only one K-th of the cases were to run.
    pub shard: Option<Shard>,
}

impl Plan {
    /// Whether it searches for the highest rate of each case. Its cases then have no rate, and its cells are probes.
    pub fn searches(&self) -> bool {
        self.p99_ns.is_some()
    }

    /// Which start of the workers plays this repetition. There are ten starts, or more if each would have over three.
    pub fn start_of(&self, repetition: u32) -> u32 {
        let starts = self.trials.min(10).max(self.trials / 3);
        (u64::from(repetition) * u64::from(starts) / u64::from(self.trials)) as u32
    }

    /// The case of this plan that a cell's case belongs to.
    pub fn case_of(&self, case: Case) -> Case {
        if self.searches() { case.at_rate(None) } else { case }
    }

    /// Refuses a plan beyond the limits. Call it before `cases`.
    pub fn check_limits(&self) -> Result<()> {
        let axes = self.axes().map(|(_, values)| values.len().max(1));
        let cells =
            axes.iter().fold(self.strategies.len() as u64, |cells, &len| cells.saturating_mul(len as u64));
        if cells > limits::CELLS {
            bail!(
                "the sweep has {} cells, over the limit of {}; shorten its lists or split it into several sweeps",
                grouped(cells),
                grouped(limits::CELLS)
            );
        }
        if self.burst.iter().any(|&burst| burst > 1)
            && self.rate.iter().all(Option::is_none)
            && !self.searches()
        {
            bail!("--burst shapes a schedule, and there is none; add --rate");
        }
        for case in self.every_case() {
            (self.game.check)(&case.at_rate(case.rate.or(self.p99_ns.and(Some(1)))))?;
            let threads = case.threads().saturating_add(case.busy + case.runtime_threads.unwrap_or(0)) as u64;
            if threads > limits::THREADS {
                bail!(
                    "{case} needs {} threads at once, over the limit of {}; lower -n or --tables",
                    grouped(threads),
                    grouped(limits::THREADS)
                );
            }
        }
        Ok(())
    }

    /// Lists the axes, from the one that varies slowest. Each value of an axis is held in an otherwise
    /// default case.
    pub fn axes(&self) -> [(Axis, Vec<Case>); 17] {
        fn each<T: Copy>(axis: Axis, values: &[T], case: impl Fn(T) -> Case) -> (Axis, Vec<Case>) {
            (axis, values.iter().copied().map(case).collect())
        }
        let any = Case::new(self.game, 1, 1);
        [
            each(Axis::Busy, &self.busy, |busy| Case { busy, ..any }),
            each(Axis::Tables, &self.tables, |tables| Case { tables, ..any }),
            each(Axis::Pin, &self.pin, |pin| Case { pin, ..any }),
            each(Axis::RuntimeThreads, &self.runtime_threads, |runtime_threads| Case {
                runtime_threads,
                ..any
            }),
            each(Axis::Ends, &self.ends, |ends| Case { ends, ..any }),
            each(Axis::WhenFull, &self.when_full, |when_full| Case { when_full, ..any }),
            each(Axis::Rate, &self.rate, |rate| Case { rate, ..any }),
            each(Axis::Burst, &self.burst, |burst| Case { burst: Some(burst), ..any }),
            each(Axis::Flush, &self.flush, |flush| Case { flush, ..any }),
            each(Axis::Batch, &self.batch, |batch| Case { batch, ..any }),
            each(Axis::SendWork, &self.send_work, |send_work| Case { send_work, ..any }),
            each(Axis::Work, &self.work, |work| Case { work, ..any }),
            each(Axis::Payload, &self.payload, |size| Case { payload: Some(size), ..any }),
            each(Axis::Capacity, &self.capacity, |room| Case { capacity: Some(room), ..any }),
            each(Axis::T, &self.t, |t| Case { t, ..any }),
            each(Axis::Senders, &self.senders, |senders| Case { senders: Some(senders), ..any }),
            each(Axis::N, &self.n, |n| Case { n, ..any }),
        ]
    }

    /// Returns the cases of all shards, in the order of the table: N varies fastest.
    pub fn every_case(&self) -> Vec<Case> {
        let mut cases = vec![Case::new(self.game, 1, 1)];
        for (axis, values) in self.axes().iter().filter(|(_, values)| !values.is_empty()) {
            cases = cases
                .into_iter()
                .flat_map(|case| values.iter().map(move |value| axis.copy(case, value)))
                .collect();
        }
        if self.searches() {
            return cases;
        }
        // Without a rate there are no bursts, so those cases are all one.
        cases.retain(|case| case.rate.is_some() || case.burst == self.burst.first().copied());
        cases
            .iter_mut()
            .filter(|case| case.rate.is_none())
            .for_each(|case| case.burst = case.burst.and(Some(1)));
        cases
    }

    /// Each option that has a value, as it is typed.
    fn options(&self) -> [(&'static str, Option<String>); 28] {
        fn list<T>(values: &[T], spell: impl Fn(&T) -> String) -> Option<String> {
            (!values.is_empty()).then(|| values.iter().map(spell).collect::<Vec<_>>().join(","))
        }
        [
            ("--game", Some(self.game.to_string())),
            ("-n", list(&self.n, usize::to_string)),
            ("-t", list(&self.t, |&t| short(t))),
            ("--work", list(&self.work, Work::to_string)),
            (
                "--rate",
                list(&self.rate, |rate| rate.map_or("none".into(), short))
                    .or(self.p99_ns.map(|_| "auto".into())),
            ),
            ("--p99", self.p99_ns.map(duration::spell)),
            ("--batch", list(&self.batch, usize::to_string)),
            ("--flush", list(&self.flush, Flush::to_string)),
            ("--send-work", list(&self.send_work, Work::to_string)),
            ("--when-full", list(&self.when_full, WhenFull::to_string)),
            ("--ends", list(&self.ends, EndUse::to_string)),
            (
                "--runtime-threads",
                list(&self.runtime_threads, |threads| {
                    threads.map_or("cores".into(), |threads| threads.to_string())
                }),
            ),
            ("--pin", list(&self.pin, Pin::to_string)),
            ("--tables", list(&self.tables, usize::to_string)),
            ("--senders", list(&self.senders, usize::to_string)),
            (
                "--capacity",
                list(&self.capacity, |room| room.map_or("unbounded".into(), |room| room.to_string())),
            ),
            ("--payload", list(&self.payload, Size::to_string)),
            ("--burst", list(&self.burst, |&burst| short(burst))),
            ("--busy", list(&self.busy, usize::to_string)),
            ("--strategy", list(&self.strategies, String::clone)),
            ("--baseline", Some(self.baseline.clone())),
            ("--allow-reorder", list(&self.allow_reorder, String::clone)),
            ("--trials", Some(self.trials.to_string())),
            ("--games", self.games.map(short)),
            ("--sample", Some(self.sample.to_string())),
            ("--timeout", Some(duration::spell(self.timeout_ns))),
            ("--seed", Some(self.seed.to_string())),
            ("--shard", self.shard.map(|shard| shard.to_string())),
        ]
    }

    /// The command that runs this plan again, quoted for a shell.
    pub fn command(&self) -> String {
        let typed = |(option, value): (&str, Option<String>)| {
            let value = value?;
            let gap = if value.starts_with('-') { '=' } else { ' ' };
            Some(format!(" {option}{gap}{}", shell_words::quote(&value)))
        };
        "croupier sweep".to_owned() + &self.options().into_iter().filter_map(typed).collect::<String>()
    }

    /// Each option that differs, as `--trials (30 against 6)`.
    pub fn differences(&self, other: &Plan) -> Vec<String> {
        let pairs = self.options().into_iter().zip(other.options()).filter(|(ours, theirs)| ours != theirs);
        let shown = |value: Option<String>| value.unwrap_or("not set".into());
        pairs
            .map(|((option, ours), (_, theirs))| {
                format!("{option} ({} against {})", shown(ours), shown(theirs))
            })
            .collect()
    }

    /// This plan's shard of the cases.
    pub fn cases(&self) -> Vec<Case> {
        let in_shard =
            |&(index, _): &(usize, Case)| self.shard.is_none_or(|shard| index % shard.count == shard.index);
        self.every_case().into_iter().enumerate().filter(in_shard).map(|(_, case)| case).collect()
    }
}
