//! This writer gives a table as CSV that is safe to open in a spreadsheet.

use anyhow::Result;
use croupier_core::text::printable;

use super::{Column, Content, Table};

impl Table {
    pub fn to_csv(&self) -> Result<String> {
        let (columns, rows) = self.flattened();
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(columns.iter().map(Column::heading_on_one_line))?;
        for values in rows {
            writer.write_record(columns.iter().zip(values).map(|(column, value)| match column.content {
                Content::Text => never_a_formula(value),
                Content::Number => value.into(),
            }))?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?)
    }
}

/// A spreadsheet would run text that begins like a formula, so such text gets a leading `'`.
fn never_a_formula(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
