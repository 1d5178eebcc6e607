//! Lays out a search for the highest rate: its findings, each search's answer, and the probes behind them.

use croupier_core::{
    measure::Metric,
    spec::{
        duration::rounded,
        number::{amount, factor},
    },
    workload::Axis,
};

use super::findings::Passages;
use crate::{
    render::{
        blocks::{Block, titled},
        figures::{meaning, or_missing},
        table::{Fields, Table},
    },
    report::{
        Cell, Label, Report,
        findings::{
            sizing::{self, Sizing},
            source,
        },
        regions::{label, swept},
        search::{Probe, Search},
    },
};

/// With more cases than this, a grid gives each one's answer in a line.
const MOST_IN_FULL: usize = 3;

pub fn findings(report: &Report) -> Passages {
    let searches = report.searches();
    let sizings = sizing::all(report, &searches);
    let mut axes = swept(&sizings.iter().map(|sizing| sizing.case).collect::<Vec<_>>());
    axes.retain(|&axis| axis != Axis::Capacity);
    let has_kinds = sizings.iter().any(|sizing| sizing.callers() != sizings[0].callers());
    let name = |sizing: &Sizing| {
        format!("{} {}", if has_kinds { sizing.callers().title() } else { "" }, label(&sizing.case, &axes))
            .trim()
            .to_owned()
    };
    let has_one_ranking = !(2..=MOST_IN_FULL).contains(&sizings.len());
    let mut passages = Passages { has_one_ranking, ..Passages::default() };
    let Passages { answer, ranking, details, .. } = &mut passages;
    if sizings.len() > MOST_IN_FULL {
        answer.push(Block::Answer("The answer differs by case, so the grid gives each one's.".into()));
        ranking.push(Block::Table(table(
            sizings.iter().map(|sizing| grid_fields(report, sizing, &name(sizing))),
        )));
    } else {
        for sizing in &sizings {
            let heading = || (sizings.len() > 1).then(|| Block::Heading(name(sizing)));
            answer.extend(heading());
            answer.push(Block::Answer(sizing.answer(report).join(" ")));
            ranking.extend(heading());
            ranking.push(Block::Table(table(
                sizing.ranked.iter().map(|search| ranked_fields(report, sizing, search)),
            )));
        }
    }
    match sizings.is_empty() {
        true => answer.push(Block::Answer("No strategy is advised: nothing has been measured yet.".into())),
        false => ranking.push(Block::Note(format!(
            "Latency is the time {}; 99% were under the p99. Leave headroom below these rates: each is the edge of what this machine held.",
            meaning(report, Metric::EndToEnd)
        ))),
    }
    details.extend(titled("Known faults", sizing::known_faults(report, &sizings)));
    details.extend(titled("How to use it", sizing::recipes(report, &sizings)));
    passages
}

fn table(rows: impl Iterator<Item = Fields>) -> Table {
    let mut rows = rows.peekable();
    let mut table = Table::new(rows.peek().map(|row| row.columns.clone()).unwrap_or_default());
    rows.for_each(|row| table.push(row.values));
    table
}

fn push_capacity(row: &mut Fields, report: &Report, search: Option<&Search>) {
    if Axis::Capacity.is_of(report.plan.game) {
        row.number("capacity", or_missing(search.map(|search| Axis::Capacity.value(&search.case))));
    }
}

fn push_rate(row: &mut Fields, heading: &str, probe: Option<&Probe>) {
    row.number(heading, or_missing(probe.map(|probe| amount(probe.rate as f64) + "/s")));
}

fn push_costs(row: &mut Fields, probe: Option<&Probe>) {
    row.number("p99\nthere", or_missing(probe.and_then(|probe| probe.p99_ns).map(rounded)));
    row.number("cores\nused", or_missing(probe.and_then(|probe| probe.cell.cores_busy()).map(factor)));
}

fn push_batch(row: &mut Fields, report: &Report, probe: Option<&Probe>) {
    if !report.plan.batch.is_empty() {
        row.number("mean\nbatch", or_missing(probe.and_then(|probe| probe.cell.mean_batch()).map(factor)));
    }
}

fn ranked_fields(report: &Report, sizing: &Sizing, search: &Search) -> Fields {
    let mut row = Fields::default();
    row.text("strategy", search.strategy);
    let is_advised = sizing.advised.is_some_and(|advised| std::ptr::eq(advised, search));
    row.text(
        "advised",
        search.failure.map_or(if is_advised { "yes" } else { "" }, |cell| cell.status.name()),
    );
    push_rate(&mut row, "highest\nrate", search.held());
    push_capacity(&mut row, report, Some(search));
    push_costs(&mut row, search.held());
    row.text("how to get it", &source(report, search.strategy));
    row
}

fn grid_fields(report: &Report, sizing: &Sizing, name: &str) -> Fields {
    let mut row = Fields::default();
    row.text("case", name);
    let none = match sizing.ranked[0].held() {
        _ if sizing.lacks_evidence() => "(too few trials)",
        Some(_) => "(no advice)",
        None => "(none meets the target)",
    };
    row.text("what to use", sizing.advised.map_or(none, |search| search.strategy));
    push_capacity(&mut row, report, sizing.advised);
    push_rate(&mut row, "highest\nrate", sizing.advised.and_then(Search::held));
    push_costs(&mut row, sizing.advised.and_then(Search::held));
    row
}

/// A row for each search.
pub fn answers(report: &Report) -> Table {
    let fields = |search: Option<&Search>| {
        let (held, failed) = (search.and_then(Search::held), search.and_then(Search::failed));
        let mut row = Fields::default();
        row.text("strategy", search.map_or("", |search| search.strategy));
        push_rate(&mut row, "highest\nrate held", held);
        push_costs(&mut row, held);
        push_batch(&mut row, report, held);
        push_rate(&mut row, "next rate\ntried", failed);
        let failure = search.and_then(|search| search.failure).map(|cell| cell.status.name());
        row.text("what happened\nthere", failure.or(failed.map(Probe::outcome)).unwrap_or_default());
        let cell = search.and_then(|search| search.probes.first()).map(|probe| probe.cell);
        row.text("labels", &cell.map_or(String::new(), lasting_labels));
        row
    };
    let mut table = Table::grouped_by("case", fields(None).columns);
    for searches in report.searches().chunk_by(|a, b| a.case == b.case) {
        table.start_group(searches[0].case.to_string());
        for search in searches {
            let best = search.promptest().filter(|_| search.held().is_none() && search.failure.is_none());
            let note = best.map(|best| {
                format!(
                    "no rate met the target; the best p99 was {}, at {}/s",
                    rounded(best.p99_ns.unwrap_or(0.0)),
                    amount(best.rate as f64)
                )
            });
            table.push_with_note(fields(Some(search)).values, note);
        }
    }
    table
}

/// The labels that hold at every rate.
fn lasting_labels(cell: &Cell) -> String {
    let labels = cell.labels.iter().filter(|label| **label != Label::Saturated).map(ToString::to_string);
    labels.collect::<Vec<_>>().join(" ")
}

/// A row for each probe.
pub fn probes(report: &Report) -> Table {
    let fields = |probe: Option<&Probe>| {
        let mut row = Fields::default();
        row.text("strategy", probe.map_or("", |probe| &probe.cell.strategy));
        push_rate(&mut row, "rate", probe);
        push_costs(&mut row, probe);
        push_batch(&mut row, report, probe);
        row.number("trials", probe.map_or(0, |probe| probe.cell.trials.len()).to_string());
        row.text("outcome", probe.map_or("", Probe::outcome));
        row
    };
    let mut table = Table::grouped_by("case", fields(None).columns);
    for searches in report.searches().chunk_by(|a, b| a.case == b.case) {
        table.start_group(searches[0].case.to_string());
        searches
            .iter()
            .flat_map(|search| &search.probes)
            .for_each(|probe| table.push(fields(Some(probe)).values));
    }
    table
}
