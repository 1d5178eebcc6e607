//! This module writes the table that `compare` prints.

use croupier_core::text::{counted, paragraph};

use super::{
    figures::{MISSING, change, change_interval},
    table::{Column, Table},
};
use crate::report::{
    Interval,
    compare::{CellChange, ChangeOutcome, Comparison},
};

/// `baseline` is what each run's speeds were taken against, unless they are raw.
pub fn render(comparison: &Comparison, baseline: Option<&str>) -> String {
    let speed = baseline.map_or("raw".into(), |baseline| format!("the ratio to {baseline} within each run"));
    let judged = counted(comparison.judged, "cell");
    let method = format!(
        "Change from old to new. Speed is {speed}; p99 is raw. Intervals hold at 95% for {judged} at once."
    );
    format!("{}\n{}{}", paragraph("", &method), table(comparison, baseline).to_text(), remedy(comparison))
}

/// What would settle the wide intervals, where there is no gate to say so.
fn remedy(comparison: &Comparison) -> String {
    let needed =
        comparison.rows.iter().filter(|row| row.outcome == ChangeOutcome::Judged).filter_map(|row| {
            row.speed
                .filter(Interval::is_unsettled)?
                .trials_to_settle(row.old.trials.len().min(row.new?.trials.len()))
        });
    needed.max().map_or(String::new(), |trials| {
        let remedy = format!("sweep both again with more --trials (about {trials}, if the estimates hold)");
        paragraph("", &format!("An unsettled speed may or may not have changed. To settle it, {remedy}."))
    })
}

fn table(comparison: &Comparison, baseline: Option<&str>) -> Table {
    let columns = vec![
        Column::text("strategy"),
        Column::number("speed"),
        Column::number("interval"),
        Column::number("p99"),
        Column::number("interval"),
        Column::word("verdict"),
    ];
    let mut table = Table::grouped_by("case", columns);
    for rows in comparison.rows.chunk_by(|a, b| a.old.case == b.old.case) {
        table.start_group(case_title(&rows[0], baseline));
        for row in rows {
            table.push(vec![
                row.old.strategy.clone(),
                change(row.speed),
                change_interval(row.speed),
                change(row.p99),
                change_interval(row.p99),
                verdict(row),
            ]);
        }
    }
    table
}

fn case_title(row: &CellChange, baseline: Option<&str>) -> String {
    let stand_in = match row.baseline {
        Some(name) if row.baseline != baseline => format!("; {name} stands in as the baseline"),
        _ => String::new(),
    };
    format!("{} (p99 of {}{stand_in})", row.old.case, row.old.case.tail_metric().name())
}

/// The verdict for people. What fails the gate is in capitals.
fn verdict(row: &CellChange) -> String {
    match row.outcome {
        ChangeOutcome::Judged => {
            row.speed.map_or(MISSING, |speed| speed.in_words(speed.verdict().name())).into()
        }
        ChangeOutcome::Passed => "passed".into(),
        ChangeOutcome::Unsettled => "unsettled".into(),
        ChangeOutcome::Regressed => "REGRESSED".into(),
        ChangeOutcome::Missing => "MISSING".into(),
        ChangeOutcome::Broke => row.new.map_or(MISSING, |new| new.status.name()).to_uppercase(),
        ChangeOutcome::NoEvidence => "no evidence".into(),
        ChangeOutcome::UnlikeLoad => "load differed".into(),
        ChangeOutcome::CoresMoved => "cores moved".into(),
        ChangeOutcome::Baseline => "baseline".into(),
        ChangeOutcome::FailedBefore => format!("was {}", row.old.status.name()),
    }
}
