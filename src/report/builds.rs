//! Keeps track of which build played each trial, when a sweep is resumed or merged.

use std::collections::{BTreeSet, HashSet};

use croupier_core::{measure::Host, text::counted};
use serde::{Deserialize, Serialize};

use super::{Cell, Report, status::Status};

/// Trials of a cell that were played before another build took it over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct EarlierBuild {
    /// An index into `hosts`.
    pub host: usize,
    pub repetitions: Vec<u32>,
}

impl Cell {
    /// Follows the report's hosts when `count` more are put in front of them.
    pub fn shift_hosts(&mut self, count: usize) {
        self.host += count;
        self.earlier_builds.iter_mut().for_each(|earlier| earlier.host += count);
    }

    fn host_of(&self, repetition: u32) -> usize {
        let earlier = self.earlier_builds.iter().find(|earlier| earlier.repetitions.contains(&repetition));
        earlier.map_or(self.host, |earlier| earlier.host)
    }
}

impl Report {
    /// Whether going on as `host` would add to the work of a build that is known to be another.
    /// Call `lay_out` first.
    pub fn would_mix(&self, host: &Host) -> bool {
        let is_another =
            |index: usize| self.hosts[index].build.is_some() && self.hosts[index].build != host.build;
        self.cells.iter().any(Cell::has_started)
            && self.open_cells().into_iter().any(|index| is_another(self.cells[index].host))
    }

    /// Records that `host` plays the trials to come. It becomes the first host, which is that of a new cell.
    pub fn hand_over(&mut self, host: Host) {
        let open = self.open_cells();
        if !open.is_empty() && self.hosts[0].build != host.build {
            self.hosts.insert(0, host);
            self.cells.iter_mut().for_each(|cell| cell.shift_hosts(1));
        }
        for index in open {
            let cell = &mut self.cells[index];
            // A trial that was taken out is about to be played again.
            let kept: HashSet<_> = cell.trials.iter().map(|trial| trial.repetition).collect();
            cell.earlier_builds
                .iter_mut()
                .for_each(|earlier| earlier.repetitions.retain(|at| kept.contains(at)));
            if self.hosts[cell.host].build != self.hosts[0].build {
                let repetitions = cell.trials.iter().map(|trial| trial.repetition);
                let repetitions = repetitions.filter(|&at| cell.host_of(at) == cell.host).collect();
                cell.earlier_builds.push(EarlierBuild { host: cell.host, repetitions });
                cell.host = 0;
            }
            cell.earlier_builds.retain(|earlier| !earlier.repetitions.is_empty());
        }
    }

    /// The indices of the cells that may get more trials. An unfinished search may return to any of its probes.
    fn open_cells(&self) -> Vec<usize> {
        let unfinished: HashSet<_> = self.unfinished_cases().into_iter().collect();
        let is_open = |cell: &Cell| match self.plan.searches() {
            true => cell.status == Status::Ok && unfinished.contains(&self.plan.case_of(cell.case)),
            false => !cell.is_finished(&self.plan),
        };
        (0..self.cells.len()).filter(|&index| is_open(&self.cells[index])).collect()
    }

    /// A warning, if the trials are not all known to be of one build.
    pub(super) fn mixed_builds(&self) -> Option<String> {
        let builds_of = |cell: &Cell| -> BTreeSet<_> {
            let hosts = cell.trials.iter().filter_map(|trial| self.hosts.get(cell.host_of(trial.repetition)));
            hosts.map(|host| &host.build).collect()
        };
        let builds: Vec<_> = self.cells.iter().map(builds_of).collect();
        let all: BTreeSet<_> = builds.iter().flatten().collect();
        let pooled = match builds.iter().filter(|builds| builds.len() > 1).count() {
            0 => String::new(),
            cells => format!(", and are pooled in {}", counted(cells, "result")),
        };
        let whose = match all.iter().filter(|build| build.is_some()).count() {
            known @ 2.. => format!("The trials are from {known} different builds"),
            _ => "Some trials are from an earlier release, which did not record its build".into(),
        };
        (all.len() > 1).then(|| format!("{whose}{pooled}. If a queue was changed in between, sweep afresh."))
    }
}
