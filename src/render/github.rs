//! github-action-benchmark's `customBiggerIsBetter`.

use serde_json::json;

use super::{
    columns::{Columns, one_line},
    figures,
};
use crate::{
    report::{Cell, Report},
    text::printable,
};

pub fn render(report: &Report) -> serde_json::Result<String> {
    let columns = Columns::default();
    let entry = |cell: &Cell| {
        let speed = cell.speed()?;
        let ends = cell.moves_per_second?.ends();
        let named = columns.headings(report).into_iter().map(one_line).zip(columns.row(report, cell));
        let extra =
            named.skip(2).map(|(heading, figure)| format!("{heading}: {figure}")).chain(columns.remark(cell));
        Some(json!({
            "name": printable(&format!("{} {}", cell.strategy, cell.case)),
            "unit": figures::speed_unit(report),
            "value": speed,
            "range": ends.map_or("no interval".into(), |(low, high)| format!("± {:.0}", (high - speed).max(speed - low))),
            "extra": extra.map(|line| printable(&line)).collect::<Vec<_>>().join("\n"),
        }))
    };
    Ok(serde_json::to_string_pretty(&report.cells.iter().filter_map(entry).collect::<Vec<_>>())? + "\n")
}
