//! The columns of the tables of cells: led by speed, or under a rate by tail and CPU.

use super::figures::{MISSING, amount, longest_wait, schedule, speed_unit, time};
use crate::{
    catalog::label,
    measure::{Latency, Metric},
    report::{Cell, CostRatio, Interval, Report, findings::TAKING_TURNS},
    spec::duration::{factor, rounded},
    workload::Case,
};

#[derive(Clone, Copy, Default)]
pub struct Columns {
    by_cost: bool,
    /// With every verdict and interval, where there is more room than in a terminal.
    wide: bool,
}

/// The two lines of a heading, and a cell's figure under it.
type Column = ([String; 2], String);

fn column(top: &str, bottom: &str, figure: Option<String>) -> Column {
    ([top.into(), bottom.into()], figure.unwrap_or(MISSING.into()))
}

type Groups<'a> = Vec<(Case, Vec<&'a Cell>)>;

/// The report's cases as one table or two: those under a rate come first.
pub fn tables(report: &Report, has_room: bool) -> Vec<(Columns, Groups<'_>)> {
    let judges_costs = report.judges_costs();
    let wide = has_room && judges_costs;
    let (rated, others): (Vec<_>, Vec<_>) =
        report.by_case().into_iter().partition(|(case, _)| judges_costs && case.rate.is_some());
    let others =
        (!others.is_empty() || rated.is_empty()).then_some((Columns { by_cost: false, wide }, others));
    (!rated.is_empty())
        .then_some((Columns { by_cost: true, wide }, rated))
        .into_iter()
        .chain(others)
        .collect()
}

pub fn one_line([top, bottom]: [String; 2]) -> String {
    top.strip_suffix('-').map_or(format!("{top} {bottom}").trim().into(), |start| format!("{start}{bottom}"))
}

impl Columns {
    pub fn headings(self, report: &Report) -> Vec<[String; 2]> {
        let blank = Cell::new(Case::new(report.plan.game, 1, 1), String::new());
        self.of(report, &blank).into_iter().map(|(heading, _)| heading).collect()
    }

    pub fn row(self, report: &Report, cell: &Cell) -> Vec<String> {
        self.of(report, cell).into_iter().map(|(_, figure)| figure).collect()
    }

    /// What the columns cannot hold: why the cell failed, how it kept its schedule, and its labels.
    pub fn remark(self, cell: &Cell) -> Option<String> {
        let schedule = schedule(cell).filter(|_| !self.by_cost || cell.has_label(label::SATURATED));
        let turns = cell.takes_turns().then(|| TAKING_TURNS.to_owned());
        let remarks: Vec<_> =
            cell.reason.iter().chain(&schedule).chain(&cell.labels).chain(&turns).cloned().collect();
        (!remarks.is_empty()).then(|| remarks.join("; "))
    }

    fn of(self, report: &Report, cell: &Cell) -> Vec<Column> {
        let game = report.plan.game;
        let latency = |metric: Metric, name, pick: fn(&Latency) -> Option<u64>| {
            column(metric.name(), name, Some(time(cell.latency(metric).and_then(pick))))
        };
        let p50 = |metric| latency(metric, "p50", |latency| latency.p50);
        let p99 = |metric| latency(metric, "p99", |latency| latency.p99);
        let is_baseline = report.is_baseline(cell);
        let judged = |top, ratio: Option<(Interval, &'static str)>, with_interval: bool| {
            let verdict = match ratio {
                _ if cell.speed().is_none() => Some(cell.status.name()),
                Some((_, verdict)) => Some(verdict),
                None => is_baseline.then_some("baseline"),
            };
            let ends = ratio.and_then(|(times, _)| times.ends());
            let ends = ends.map(|(low, high)| format!("{}-{}", factor(low), factor(high)));
            let mut columns =
                vec![column(top, "ratio", ratio.map(|(times, _)| factor(times.estimate) + "x"))];
            columns.extend(with_interval.then(|| column("95%", "interval", ends)));
            columns.push(column(top, "verdict", verdict.map(String::from)));
            columns
        };
        let cost = |top, ratio: Option<CostRatio>| {
            judged(top, ratio.map(|ratio| (ratio.times, ratio.verdict.name())), self.wide)
        };
        let (tail, cpu) = (cost("tail", cell.tail_vs_baseline), cost("CPU", cell.cpu_vs_baseline));
        let speed = column("", &speed_unit(report), cell.speed().map(amount));
        let longest = column("longest", "wait", Some(longest_wait(cell)));
        let mut columns = vec![column("", "strategy", Some(cell.strategy.clone()))];
        if self.by_cost {
            columns.push(p99(Metric::EndToEnd));
            columns.extend(tail);
            columns.push(p99(game.main_metric));
            columns.push(column("cores", "used", cell.cores_busy().map(factor)));
            columns.extend(cpu);
            columns.extend(self.wide.then(|| p50(Metric::EndToEnd)));
            columns.extend([speed, longest]);
        } else {
            columns.push(speed);
            columns.extend(judged(
                "",
                cell.vs_baseline.map(|ratio| (ratio.times, ratio.verdict.name())),
                true,
            ));
            columns.extend([p50(game.main_metric), p99(game.main_metric)]);
            columns.extend(tail.into_iter().filter(|_| self.wide));
            columns.push(
                game.second_metric
                    .map_or_else(|| latency(game.main_metric, "p99.9", |latency| latency.p999), p99),
            );
            columns.push(longest);
            columns.push(column(
                "CPU",
                &format!("/{}", game.words.a_move),
                cell.cpu_ns_per_move().map(rounded),
            ));
            columns.extend(cpu.into_iter().filter(|_| self.wide));
        }
        columns.push(column("fair-", "ness", cell.fairness.map(|fairness| format!("{fairness:.2}"))));
        columns
    }
}
