//! This writer gives a table in GitHub's Markdown.

use super::{Alignment, Column, Table};
use crate::render::markdown::escaped;

impl Table {
    pub fn to_markdown(&self) -> String {
        let (columns, rows) = self.flattened();
        let headings: Vec<_> = columns.iter().map(Column::heading_on_one_line).collect();
        let mut out = line(&headings.iter().map(String::as_str).collect::<Vec<_>>());
        for column in &columns {
            out += match column.alignment {
                Alignment::Left => "|---",
                Alignment::Right => "|--:",
            };
        }
        out += "|\n";
        out.extend(rows.iter().map(|values| line(values)));
        out
    }
}

fn line(values: &[&str]) -> String {
    let values: Vec<_> = values.iter().map(|value| escaped(value.trim())).collect();
    format!("| {} |\n", values.join(" | "))
}
