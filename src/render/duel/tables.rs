//! This module chooses the columns of a duel's table: for a terminal, for a page, and for a script.

use croupier_core::spec::number::amount;

use crate::{
    render::{
        figures::{MISSING, change, change_interval, exact, or_missing, push_exact_interval},
        table::{Fields, Table},
    },
    report::{
        Cell, Interval,
        duel::{CellPair, CellVerdict, Duel},
    },
};

/// The table for a terminal. To save width, each case is a title and the intervals are a note.
pub fn narrow(duel: &Duel) -> Table {
    let mut table = Table::grouped_by("case", narrow_fields(duel, &blank(duel)).columns);
    for cells in duel.cells.chunk_by(|a, b| a.old.case == b.old.case) {
        table.start_group(cells[0].old.case.to_string());
        for cell in cells {
            let intervals = changes(cell).map(|(name, times)| format!("{name} {}", change_interval(times)));
            table.push_with_note(narrow_fields(duel, cell).values, Some(intervals.join("; ")));
        }
    }
    table
}

/// The table for Markdown and the page, with a column for everything.
pub fn wide(duel: &Duel) -> Table {
    ungrouped(duel, wide_fields)
}

/// The table for CSV.
pub fn unrounded(duel: &Duel) -> Table {
    ungrouped(duel, |_, cell| unrounded_fields(cell))
}

fn ungrouped(duel: &Duel, fields: fn(&Duel, &CellPair) -> Fields) -> Table {
    let mut table = Table::new(fields(duel, &blank(duel)).columns);
    for cell in &duel.cells {
        table.push(fields(duel, cell).values);
    }
    table
}

fn blank(duel: &Duel) -> CellPair {
    CellPair::new(Cell::blank(duel.plan.game))
}

fn narrow_fields(duel: &Duel, cell: &CellPair) -> Fields {
    let mut row = Fields::default();
    push_strategy_and_speeds(&mut row, cell);
    for (name, times) in changes(cell) {
        row.number(name, change(times));
    }
    row.number("pairs", cell.starts.len().to_string());
    row.word("verdict", &verdict(duel, cell));
    row
}

fn wide_fields(duel: &Duel, cell: &CellPair) -> Fields {
    let mut row = Fields::default();
    row.text("case", &cell.old.case.to_string());
    push_strategy_and_speeds(&mut row, cell);
    for (name, times) in changes(cell) {
        row.number(name, change(times));
        row.number("interval", change_interval(times));
    }
    row.number("pairs", cell.starts.len().to_string());
    row.text("verdict", &verdict(duel, cell));
    row
}

/// Scripts count columns, so a new one goes at the end.
fn unrounded_fields(cell: &CellPair) -> Fields {
    let mut row = Fields::default();
    row.text("case", &cell.old.case.to_string());
    row.text("strategy", &cell.old.strategy);
    row.text("outcome", cell.outcome.name());
    row.number("pairs", cell.starts.len().to_string());
    row.number("old_moves_per_second", exact(cell.old.speed()));
    row.number("new_moves_per_second", exact(cell.new.speed()));
    push_exact_interval(&mut row, "speed_ratio", cell.speed);
    push_exact_interval(&mut row, "tail_ratio", cell.tail);
    push_exact_interval(&mut row, "cpu_ratio", cell.cpu);
    row
}

fn push_strategy_and_speeds(row: &mut Fields, cell: &CellPair) {
    row.text("strategy", &cell.old.strategy);
    row.number("old", or_missing(cell.old.speed().map(amount)));
    row.number("new", or_missing(cell.new.speed().map(amount)));
}

/// Each figure's name, and its ratio of new to old.
fn changes(cell: &CellPair) -> [(&'static str, Option<Interval>); 3] {
    [("speed", cell.speed), ("p99", cell.tail), ("CPU", cell.cpu)]
}

/// The verdict for people. What fails the duel is in capitals.
fn verdict(duel: &Duel, cell: &CellPair) -> String {
    match cell.outcome {
        CellVerdict::Regressed => "REGRESSED".into(),
        CellVerdict::Broke => cell.new.status.name().to_uppercase(),
        CellVerdict::FailedBefore => format!("was {}", cell.old.status.name()),
        CellVerdict::Passed => "passed".into(),
        CellVerdict::Open if duel.tolerance.is_some() => "unsettled".into(),
        CellVerdict::Open => {
            cell.speed.map_or(MISSING, |speed| speed.in_words(speed.verdict().name())).into()
        }
    }
}
