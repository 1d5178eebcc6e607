//! This writer gives a table as HTML. The page's style sheet aligns the columns.

use maud::{Markup, html};

use super::Table;

impl Table {
    pub fn to_html(&self) -> Markup {
        let span = self.columns.len();
        html! {
            .scroll { table.cells {
                tr { @for column in &self.columns { th { (column.heading_on_one_line()) } } }
                @for group in &self.groups {
                    @if let Some(title) = &group.title { tr { th.case colspan=(span) { (title) } } }
                    @for row in &group.rows {
                        tr { @for value in &row.values { td { (value) } } }
                        @if let Some(note) = &row.note { tr { td.remark colspan=(span) { (note) } } }
                    }
                }
            } }
        }
    }
}
