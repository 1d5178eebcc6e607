//! Tabulates the memory that each cell's queue took.

use croupier_core::{
    spec::number::{grouped, in_bytes},
    trial::Memory,
};

use crate::{
    render::table::{Column, Table},
    report::Report,
};

pub const TITLE: &str = "Memory that the queue and its items allocate";

/// `None` if no cell has it.
pub fn table(report: &Report) -> Option<Table> {
    report.cells.iter().find_map(|cell| cell.memory)?;
    let figures = ["when empty", "at the peak", "afterwards", "items at the peak"].map(Column::number);
    let mut table =
        Table::grouped_by("case", [Column::text("strategy")].into_iter().chain(figures).collect());
    for (case, cells) in
        report.by_case().into_iter().filter(|(_, cells)| cells.iter().any(|cell| cell.memory.is_some()))
    {
        table.start_group(case.to_string());
        for cell in cells {
            let Some(Memory { empty_bytes, peak_bytes, kept_bytes, peak_len }) = cell.memory else {
                continue;
            };
            table.push(vec![
                cell.strategy.clone(),
                in_bytes(empty_bytes),
                in_bytes(peak_bytes),
                in_bytes(kept_bytes),
                grouped(peak_len),
            ]);
        }
    }
    Some(table)
}
