//! This writer gives a table as HTML. The page's style sheet aligns a column right unless it is text.

use maud::{Markup, html};

use super::{Alignment, Column, Table};

impl Table {
    pub fn to_html(&self) -> Markup {
        let span = self.columns.len();
        let class = |column: &Column| (column.alignment == Alignment::Left).then_some("text");
        html! {
            .scroll { table.cells {
                tr { @for column in &self.columns { th class=[class(column)] { (column.heading_on_one_line()) } } }
                @for group in &self.groups {
                    @if let Some(title) = &group.title { tr { th.case colspan=(span) { (title) } } }
                    @for row in &group.rows {
                        tr { @for (value, column) in row.values.iter().zip(&self.columns) { td class=[class(column)] { (value) } } }
                        @if let Some(note) = &row.note { tr { td.remark colspan=(span) { (note) } } }
                    }
                }
            } }
        }
    }
}
