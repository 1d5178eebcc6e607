//! Tabulates where each cell's time went, and what its slowest waits were doing.

use std::collections::{BTreeMap, BTreeSet};

use croupier_core::{spec::number::factor, strategy::name::WaitKind, text::listed, workload::Case};

use crate::{
    render::{
        figures::or_missing,
        table::{Fields, Table},
    },
    report::{Cell, Report},
};

pub const TITLE: &str = "Where the threads' time went";

/// The case whose threads compete hardest, among those that have the figures.
pub fn most_contended(report: &Report) -> Option<Case> {
    report
        .cells
        .iter()
        .filter(|cell| cell.time_shares().is_some())
        .map(|cell| cell.case)
        .max_by_key(Case::contention)
}

/// A row for each cell of the cases that `shows` accepts. `None` if no cell has any of the figures.
pub fn table(report: &Report, shows: impl Fn(&Case) -> bool) -> Option<Table> {
    // The probes of a search have few cases in common, so there is nothing to set side by side.
    most_contended(report).filter(|_| !report.plan.searches())?;
    let mut table = Table::grouped_by("case", fields(&Cell::blank(report.plan.game)).columns);
    for (case, cells) in report.by_case().into_iter().filter(|(case, _)| shows(case)) {
        table.start_group(case.to_string());
        cells.iter().filter(|cell| cell.why.is_some()).for_each(|cell| table.push(fields(cell).values));
    }
    Some(table)
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn fields(cell: &Cell) -> Fields {
    let a_move = cell.case.game.words.a_move;
    let time = cell.time_shares();
    let tail = cell.tail_shares();
    let mut row = Fields::default();
    row.text("strategy", &cell.strategy);
    for (heading, share) in [
        ("own\ncode", time.and_then(|time| time.user)),
        ("in the\nkernel", time.and_then(|time| time.kernel)),
        ("awaiting\na core", time.map(|time| time.ready)),
        ("\nasleep", time.map(|time| time.asleep)),
    ] {
        row.number(heading, or_missing(share.map(percent)));
    }
    let tail = tail.map(|tail| {
        [tail.on_core, tail.descheduled, tail.slept].map(|share| format!("{:>4}", percent(share))).join(" ")
    });
    row.number("slowest waits:\nspun, no core, slept", or_missing(tail));
    let per_thousand = |count: Option<f64>| {
        or_missing(count.map(|count| if count > 0.0 { factor(1e3 * count) } else { "0".into() }))
    };
    row.number(&format!("switches\n/1k {a_move}s"), per_thousand(cell.switches_per_move()));
    row.number(
        &format!("failed polls\n/1k {a_move}s"),
        per_thousand(cell.failed_polls_per_move().filter(|_| polls_are_seen(cell))),
    );
    row
}

/// In a load, a channel's own calls do their polling out of sight.
fn polls_are_seen(cell: &Cell) -> bool {
    cell.case.layouts()[0].is_shared()
        || !WaitKind::of(&cell.strategy).is_some_and(WaitKind::is_the_channels_own)
}

/// A sentence for each figure that is left out, with its reason.
pub fn omissions(report: &Report) -> Vec<String> {
    let mut lacking: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for cell in &report.cells {
        for missing in cell.why.iter().flat_map(|why| &why.missing) {
            lacking.entry(missing).or_default().insert(&cell.strategy);
        }
    }
    let sentence = |((figure, reason), names): ((&String, &String), BTreeSet<_>)| {
        let figure = match figure.as_str() {
            "tail" => "The causes of the slowest waits are",
            "memory" => "The memory is",
            "kernel" => "The kernel's share of the time is",
            _ => "The shares of the threads' time are",
        };
        format!("{figure} left out for {}. That is because {reason}.", listed(names, 3))
    };
    lacking.into_iter().map(sentence).collect()
}
