//! This module chooses the columns that people see for a sweep's cells.
//!
//! A table leads with speed. Under a rate it leads with tail and CPU time instead, since all the
//! strategies that keep up have the same speed.

use croupier_core::{
    measure::{Latency, Metric},
    spec::{
        duration::rounded,
        number::{amount, factor},
    },
    workload::Case,
};

use crate::{
    render::{
        figures::{MISSING, longest_wait, or_missing, schedule, speed_unit, time, uneven_tail},
        table::{Fields, Table},
    },
    report::{Cell, Label, Ratio, Report, findings::lost},
};

/// How much room a format has. A wide one shows every verdict and interval.
#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    Terminal,
    Wide,
}

/// Which columns a table of cells has.
#[derive(Clone, Copy)]
pub struct ColumnSet {
    leads_with_cost: bool,
    width: Width,
}

/// The report's cases as one table or two. The cases under a rate come first.
pub fn tables(report: &Report, width: Width) -> Vec<Table> {
    if report.plan.searches() {
        let probes = (width == Width::Wide).then(|| super::search::probes(report));
        return std::iter::once(super::search::answers(report)).chain(probes).collect();
    }
    let judges_costs = report.judges_costs();
    // The extra columns are all about costs, so they would be empty.
    let width = if judges_costs { width } else { Width::Terminal };
    let (rated, others): (Vec<_>, Vec<_>) =
        report.by_case().into_iter().partition(|(case, _)| judges_costs && case.rate.is_some());
    let mut tables = Vec::new();
    if !rated.is_empty() {
        tables.push(ColumnSet { leads_with_cost: true, width }.table(report, &rated));
    }
    if !others.is_empty() || rated.is_empty() {
        tables.push(ColumnSet { leads_with_cost: false, width }.table(report, &others));
    }
    tables
}

impl ColumnSet {
    /// The columns of a terminal's table when there is no rate.
    pub const BRIEF: ColumnSet = ColumnSet { leads_with_cost: false, width: Width::Terminal };

    fn table(self, report: &Report, cases: &[(Case, Vec<&Cell>)]) -> Table {
        let mut table =
            Table::grouped_by("case", self.fields(report, &Cell::blank(report.plan.game)).columns);
        for (case, cells) in cases {
            table.start_group(case.to_string());
            for cell in cells {
                table.push_with_note(self.fields(report, cell).values, self.note(cell));
            }
        }
        table
    }

    /// What the columns cannot hold: how the cell kept its schedule, and its labels. The findings tell why one failed.
    pub fn note(self, cell: &Cell) -> Option<String> {
        let mut remarks = Vec::new();
        if !self.leads_with_cost || cell.has_label(Label::Saturated) {
            remarks.extend(schedule(cell));
        }
        if self.leads_with_cost || self.width == Width::Wide {
            remarks.extend(uneven_tail(cell));
        }
        remarks.extend(
            cell.mean_batch()
                .filter(|_| cell.case.batch > 1)
                .map(|mean| format!("batches of {} on average", factor(mean))),
        );
        remarks.extend(cell.lost_share().map(|share| format!("lost {} of the items", lost(share))));
        remarks.extend(cell.labels.iter().filter(|_| cell.speed().is_some()).map(ToString::to_string));
        if cell.takes_turns() {
            remarks.push("threads took turns to fill and drain the queue, with no contention".into());
        }
        (!remarks.is_empty()).then(|| remarks.join("; "))
    }

    pub fn fields(self, report: &Report, cell: &Cell) -> Fields {
        let mut row = CellRow { report, cell, is_wide: self.width == Width::Wide, fields: Fields::default() };
        row.fields.text("strategy", &cell.strategy);
        if self.leads_with_cost {
            row.lead_with_cost();
        } else {
            row.lead_with_speed();
        }
        row.figure("fair-\nness", cell.fairness.map(|fairness| format!("{fairness:.2}")));
        row.fields
    }
}

/// One cell's row while its columns are being added.
struct CellRow<'a> {
    report: &'a Report,
    cell: &'a Cell,
    is_wide: bool,
    fields: Fields,
}

impl CellRow<'_> {
    fn lead_with_speed(&mut self) {
        let cell = self.cell;
        let game = self.report.plan.game;
        self.speed();
        self.ratio("", cell.vs_baseline, true);
        self.p50(game.main_metric);
        self.p99(game.main_metric);
        if self.is_wide {
            self.ratio("tail", cell.tail_vs_baseline, self.is_wide);
        }
        match game.second_metric {
            Some(metric) => self.p99(metric),
            None => self.latency(game.main_metric, "p99.9", |latency| latency.p999),
        }
        self.longest_wait();
        self.figure(&format!("CPU\n/{}", game.words.a_move), cell.cpu_ns_per_move().map(rounded));
        if self.is_wide {
            self.ratio("CPU", cell.cpu_vs_baseline, self.is_wide);
        }
    }

    fn lead_with_cost(&mut self) {
        let cell = self.cell;
        self.p99(Metric::EndToEnd);
        self.ratio("tail", cell.tail_vs_baseline, self.is_wide);
        self.p99(self.report.plan.game.main_metric);
        self.figure("cores\nused", cell.cores_busy().map(factor));
        self.ratio("CPU", cell.cpu_vs_baseline, self.is_wide);
        if self.is_wide {
            self.p50(Metric::EndToEnd);
        }
        self.speed();
        self.longest_wait();
    }

    fn figure(&mut self, heading: &str, figure: Option<String>) {
        self.fields.number(heading, or_missing(figure));
    }

    fn speed(&mut self) {
        self.figure(&speed_unit(self.report), self.cell.speed().map(amount));
    }

    fn longest_wait(&mut self) {
        self.fields.number("longest\nwait", longest_wait(self.cell));
    }

    fn p50(&mut self, metric: Metric) {
        self.latency(metric, "p50", |latency| latency.p50);
    }

    fn p99(&mut self, metric: Metric) {
        self.latency(metric, "p99", |latency| latency.p99);
    }

    fn latency(&mut self, metric: Metric, percentile: &str, pick: fn(&Latency) -> Option<u64>) {
        let ns = self.cell.latency(metric).and_then(pick);
        self.fields.number(&format!("{}\n{percentile}", metric.name()), time(ns));
    }

    /// Adds a ratio to the baseline, perhaps its interval, and its verdict.
    fn ratio(&mut self, of: &str, ratio: Option<Ratio>, with_interval: bool) {
        let (times, verdict) =
            ratio.map(|Ratio { times, verdict }| (times, times.in_words(verdict.name()))).unzip();
        self.figure(&format!("{of}\nratio"), times.map(|times| factor(times.estimate) + "x"));
        if with_interval {
            let ends = times.and_then(|times| times.ends());
            self.figure("95%\ninterval", ends.map(|(low, high)| format!("{}-{}", factor(low), factor(high))));
        }
        let verdict = match verdict {
            _ if self.cell.speed().is_none() => self.cell.status.name(),
            Some(verdict) => verdict,
            None if self.report.is_baseline(self.cell) => "baseline",
            None => MISSING,
        };
        self.fields.word(&format!("{of}\nverdict"), verdict);
    }
}
