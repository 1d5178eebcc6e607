//! Defines the report as it is saved. Released fields keep their names and meanings.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, bail};
use croupier_core::{
    measure::{Host, Latency, Metric},
    strategy::name::Callers,
    trial::{Memory, Trial},
    workload::{Case, Game},
};
use serde::{Deserialize, Serialize, Serializer};

use super::{description::Description, label::Label, reach::Reach, status::Status};
use crate::report::{
    Plan, Why,
    builds::EarlierBuild,
    search::{MaxRate, NextStep},
};

pub const FORMAT: &str = "croupier-sweep";
pub const VERSION: u64 = 1;

/// The record of one sweep. Every summary can be worked out again from `trials` and `buckets`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    pub format: String,
    pub version: u64,
    /// False while trials of the plan remain to be run.
    pub complete: bool,
    pub plan: Plan,
    pub hosts: Vec<Host>,
    /// By their names in the plan.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub strategies: BTreeMap<String, Description>,
    /// Over all the shards of the plan.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unplayable: Vec<Unplayable>,
    /// A checksum of the export that `-o` asked for, by which `--resume` tells that nobody has changed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub export_checksum: Option<String>,
    /// Likewise of the page, and of each trace that this sweep wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page_checksum: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trace_checksums: Vec<String>,
    /// What to distrust, in sentences.
    pub warnings: Vec<String>,
    /// With `--rate auto`, what each search has found. The cells are then its probes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub max_rates: Vec<MaxRate>,
    /// How far the widest lead reaches, by rising work. It ends once the lead is under 10%.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reach: Vec<Reach>,
    /// A cell that has not run yet is left out.
    #[serde(serialize_with = "started_cells")]
    pub cells: Vec<Cell>,
}

fn started_cells<S: Serializer>(cells: &[Cell], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(cells.iter().filter(|cell| cell.has_started()))
}

/// Cases in which a strategy has no cell, for one reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Unplayable {
    pub strategy: String,
    pub why: String,
    pub cases: Vec<Case>,
}

/// One strategy in one case. Its summaries are null unless its status is `ok`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Cell {
    pub case: Case,
    pub strategy: String,
    /// An index into `hosts`.
    pub host: usize,
    /// The trials that were not played by `host`, where another build went on with the sweep.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_builds: Vec<EarlierBuild>,
    pub status: Status,
    /// Why the status is not `ok`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The same, laid out in lines, where the audit before timing found the fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub story: Vec<String>,
    /// That fault in a few words, for a warning while the sweep runs.
    #[serde(skip)]
    pub fault_title: Option<String>,
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub labels: Vec<Label>,
    pub trials: Vec<Trial>,
    /// If a trial of the usual length did not read what a long run does, the games that one needs for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settled_games: Option<u64>,
    pub moves_per_second: Option<Interval>,
    pub numbers_per_second: Option<Interval>,
    /// Null for the baseline itself.
    pub vs_baseline: Option<Ratio>,
    /// CPU time a move, against the baseline's. Left out where there is no pair of trials with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_vs_baseline: Option<Ratio>,
    /// Likewise the p99 of `end_to_end` under a rate, and otherwise of the workload's main histogram.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tail_vs_baseline: Option<Ratio>,
    /// The median over trials of Jain's index of `moves_by_player`.
    pub fairness: Option<f64>,
    pub latency_ns: BTreeMap<String, Latency>,
    /// Of a stream, on Linux. If it could not be measured, `why.missing` has the reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Memory>,
    /// Left out in a duel, and unless the status is `ok`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<Why>,
}

/// An estimate with its 95% interval, whose ends are null under six trials.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Interval {
    pub estimate: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// A speed, a tail or a CPU time as a multiple of another, paired by repetition.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Ratio {
    #[serde(flatten)]
    pub times: Interval,
    pub verdict: Verdict,
}

/// Says whether a ratio differs from 1 by more than the noise and a margin of 3%. A speed is `faster` or `slower`, and a
/// tail or a CPU time `lower` or `higher`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Faster,
    Slower,
    Lower,
    Higher,
    Unresolved,
}

impl Report {
    pub fn new(plan: Plan, host: Host) -> Report {
        Report {
            format: FORMAT.into(),
            version: VERSION,
            complete: false,
            plan,
            hosts: vec![host],
            strategies: BTreeMap::new(),
            unplayable: Vec::new(),
            export_checksum: None,
            page_checksum: None,
            trace_checksums: Vec::new(),
            warnings: Vec::new(),
            max_rates: Vec::new(),
            reach: Vec::new(),
            cells: Vec::new(),
        }
    }

    /// The cells of each case, in the order that cases first appear.
    pub fn by_case(&self) -> Vec<(Case, Vec<&Cell>)> {
        let mut places = HashMap::new();
        let mut groups = Vec::new();
        for cell in self.cells.iter().filter(|cell| cell.has_started()) {
            let place = *places.entry(cell.case).or_insert_with(|| {
                groups.push((cell.case, Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(cell);
        }
        groups
    }

    /// The same for the cells of one kind of caller, in the cases that have any.
    pub fn by_case_of(&self, callers: Callers) -> Vec<(Case, Vec<&Cell>)> {
        let mut groups = self.by_case();
        groups.iter_mut().for_each(|(_, cells)| cells.retain(|cell| Callers::of(&cell.strategy) == callers));
        groups.retain(|(_, cells)| !cells.is_empty());
        groups
    }

    /// Gives the report a cell for each playable strategy and case of the plan, in the plan's order, and
    /// keeps the cells that it has. In a search, that cell has no rate and stands before its probes. Fails on a
    /// cell that is not in the plan.
    pub fn lay_out(&mut self) -> Result<()> {
        self.plan.check_limits()?;
        let mut saved: HashMap<_, Vec<_>> = HashMap::new();
        for cell in self.cells.drain(..) {
            saved.entry((self.plan.case_of(cell.case), cell.strategy.clone())).or_default().push(cell);
        }
        let unplayable: HashSet<_> = self
            .unplayable
            .iter()
            .flat_map(|known| known.cases.iter().map(|&case| (case, &known.strategy)))
            .collect();
        for case in self.plan.cases() {
            for name in self.plan.strategies.iter().filter(|&name| !unplayable.contains(&(case, name))) {
                let mut cells = saved.remove(&(case, name.clone())).unwrap_or_default();
                cells.sort_by_key(|cell| cell.case.rate);
                if cells.first().is_none_or(|cell| cell.case != case) {
                    self.cells.push(Cell::new(case, name.clone()));
                }
                self.cells.extend(cells);
            }
        }
        saved
            .into_keys()
            .min()
            .map_or(Ok(()), |(case, name)| bail!("the cell {name} at {case} is not in its plan"))
    }

    /// Ends what `lay_out` began: it drops the cells that never ran, and brings the summaries up to date.
    pub fn wrap_up(&mut self) {
        self.complete = self.unfinished_cases().is_empty();
        self.cells.retain(Cell::has_started);
        self.summarise();
    }

    /// The plan's cases in which a cell that is laid out has trials to come.
    pub fn unfinished_cases(&self) -> Vec<Case> {
        let mut cases: Vec<_> = match self.plan.searches() {
            true => self
                .searches()
                .iter()
                .filter(|search| search.next_step() != NextStep::Done)
                .map(|search| search.case)
                .collect(),
            false => {
                self.cells.iter().filter(|cell| !cell.is_finished(&self.plan)).map(|cell| cell.case).collect()
            }
        };
        cases.dedup();
        cases
    }

    pub fn cases(&self) -> Vec<Case> {
        self.by_case().into_iter().map(|(case, _)| case).collect()
    }

    /// Whether the report has verdicts on tail latency and CPU time. One from before those existed is judged
    /// on speed alone.
    pub fn judges_costs(&self) -> bool {
        !self.strategies.is_empty()
            || self.cells.iter().any(|cell| cell.cpu_vs_baseline.or(cell.tail_vs_baseline).is_some())
    }

    pub fn has_failures(&self) -> bool {
        self.cells.iter().any(|cell| cell.status != Status::Ok)
    }
}

impl Cell {
    pub fn new(case: Case, strategy: String) -> Cell {
        Cell {
            case,
            strategy,
            host: 0,
            earlier_builds: Vec::new(),
            status: Status::Ok,
            reason: None,
            story: Vec::new(),
            fault_title: None,
            labels: Vec::new(),
            trials: Vec::new(),
            settled_games: None,
            moves_per_second: None,
            numbers_per_second: None,
            vs_baseline: None,
            cpu_vs_baseline: None,
            tail_vs_baseline: None,
            fairness: None,
            latency_ns: BTreeMap::new(),
            memory: None,
            why: None,
        }
    }

    /// A cell with nothing in it, from which a table with no rows can still take its columns.
    pub fn blank(game: Game) -> Cell {
        Cell::new(Case::new(game, 1, 1), String::new())
    }

    pub fn has_started(&self) -> bool {
        !self.trials.is_empty() || self.status != Status::Ok
    }

    /// A probe always counts as finished, since it is its search that has trials to come.
    pub fn is_finished(&self, plan: &Plan) -> bool {
        let is_a_probe = plan.searches() && self.case.rate.is_some();
        self.status != Status::Ok || is_a_probe || self.trials.len() >= plan.trials as usize
    }

    /// Where this repetition's trial is, or where it belongs.
    pub fn place_of(&self, repetition: u32) -> Result<usize, usize> {
        self.trials.binary_search_by_key(&repetition, |trial| trial.repetition)
    }

    pub fn has_label(&self, label: Label) -> bool {
        self.labels.contains(&label)
    }

    pub fn fail(&mut self, status: Status, reason: String) {
        self.status = status;
        self.reason = Some(reason);
        (self.memory, self.why) = (None, None);
        if status == Status::FailedAudit {
            // Nothing may be worked out from the play of a broken queue.
            self.trials.clear();
            self.latency_ns.clear();
        }
    }

    pub fn latency(&self, metric: Metric) -> Option<&Latency> {
        self.latency_ns.get(metric.name()).filter(|_| self.status == Status::Ok)
    }

    pub fn speed(&self) -> Option<f64> {
        Some(self.moves_per_second.filter(|_| self.status == Status::Ok)?.estimate)
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["faster", "slower", "lower", "higher", "unresolved"][self as usize]
    }
}

impl Interval {
    pub fn ends(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }
}
