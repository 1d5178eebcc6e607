//! This export gives each cell's speed, or each search's highest rate, in github-action-benchmark's `customBiggerIsBetter` format.

use croupier_core::text::printable;
use serde_json::{Value, json};

use super::columns::ColumnSet;
use crate::{
    render::figures,
    report::{Cell, Report, search::MaxRate},
};

pub fn render(report: &Report) -> serde_json::Result<String> {
    let entries = Value::Array(match report.plan.searches() {
        true => report.max_rates.iter().filter_map(highest_rate).collect(),
        false => report.cells.iter().filter_map(|cell| entry(report, cell)).collect(),
    });
    Ok(serde_json::to_string_pretty(&entries)? + "\n")
}

/// `None` for a search that held no rate.
fn highest_rate(MaxRate { case, strategy, held, .. }: &MaxRate) -> Option<Value> {
    let name = printable(&format!("{strategy} {case} rate=auto"));
    Some(json!({"name": name, "unit": format!("{}s/s", case.game.words.unit), "value": (*held)?}))
}

/// `None` for a cell that has no speed.
fn entry(report: &Report, cell: &Cell) -> Option<Value> {
    let speed = cell.speed()?;
    let range = match cell.moves_per_second?.ends() {
        Some((low, high)) => format!("± {:.0}", (high - speed).max(speed - low)),
        None => "no interval".into(),
    };
    let fields = ColumnSet::BRIEF.fields(report, cell);
    // The first two columns are the strategy and its speed, which the entry already gives.
    let others = fields.columns.iter().zip(&fields.values).skip(2);
    let lines = others.map(|(column, value)| format!("{}: {value}", column.heading_on_one_line()));
    let extra: Vec<_> = lines.chain(ColumnSet::BRIEF.note(cell)).map(|line| printable(&line)).collect();
    Some(json!({
        "name": printable(&format!("{} {}", cell.strategy, cell.case)),
        "unit": figures::speed_unit(report),
        "value": speed,
        "range": range,
        "extra": extra.join("\n"),
    }))
}
