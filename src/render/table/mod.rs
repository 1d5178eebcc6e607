//! A table is one plain value, and each file here writes it in one format.
//!
//! Values are stored as they are. Each writer escapes them as its own format needs.

mod csv;
mod html;
mod markdown;
#[cfg(test)]
mod tests;
mod text;

/// Columns, and rows that may be gathered under titles.
pub struct Table {
    columns: Vec<Column>,
    /// What the groups' titles are, such as "case". `None` if the rows are not grouped.
    grouped_by: Option<&'static str>,
    groups: Vec<RowGroup>,
}

/// A column has a heading, holds text or numbers, and is aligned to one side.
#[derive(Clone)]
pub struct Column {
    /// It may hold one line break, which only a terminal keeps. A hyphen before the break goes with it.
    heading: String,
    content: Content,
    alignment: Alignment,
}

/// A column holds either text, which may come from a user, or numbers that croupier wrote.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Text,
    Number,
}

/// The side of its column that a value keeps to.
#[derive(Clone, Copy, PartialEq)]
enum Alignment {
    Left,
    Right,
}

/// A group is a run of rows under one title. An ungrouped table has a single group, with no title.
struct RowGroup {
    title: Option<String>,
    rows: Vec<Row>,
}

/// A row has a value for each column, and may have a note that is too long for any of them.
struct Row {
    values: Vec<String>,
    note: Option<String>,
}

/// A row is built here together with its columns, so that each heading is written beside its value.
#[derive(Default)]
pub struct Fields {
    pub columns: Vec<Column>,
    pub values: Vec<String>,
}

impl Table {
    pub fn new(columns: Vec<Column>) -> Table {
        Table { columns, grouped_by: None, groups: vec![RowGroup { title: None, rows: Vec::new() }] }
    }

    /// A table whose rows follow calls to `start_group`. `heading` says what the titles are.
    pub fn grouped_by(heading: &'static str, columns: Vec<Column>) -> Table {
        Table { grouped_by: Some(heading), ..Table::new(columns) }
    }

    pub fn start_group(&mut self, title: String) {
        self.groups.push(RowGroup { title: Some(title), rows: Vec::new() });
    }

    pub fn push(&mut self, values: Vec<String>) {
        self.push_with_note(values, None);
    }

    pub fn push_with_note(&mut self, values: Vec<String>, note: Option<String>) {
        assert_eq!(values.len(), self.columns.len(), "a row needs a value for each column");
        let group = self.groups.last_mut().expect("a table starts with a group");
        group.rows.push(Row { values, note });
    }

    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.groups.iter().flat_map(|group| &group.rows)
    }

    /// The columns and rows for a format in which nothing can span columns: titles become the first
    /// column, and notes the last. A grouped table always gets both, so its shape is predictable.
    fn flattened(&self) -> (Vec<Column>, Vec<Vec<&str>>) {
        let has_notes = self.grouped_by.is_some() || self.rows().any(|row| row.note.is_some());
        let mut columns = Vec::from_iter(self.grouped_by.map(Column::text));
        columns.extend_from_slice(&self.columns);
        columns.extend(has_notes.then(|| Column::text("notes")));
        let mut rows = Vec::new();
        for group in &self.groups {
            for row in &group.rows {
                let mut values = Vec::new();
                values.extend(self.grouped_by.map(|_| group.title.as_deref().unwrap_or_default()));
                values.extend(row.values.iter().map(String::as_str));
                values.extend(has_notes.then(|| row.note.as_deref().unwrap_or_default()));
                rows.push(values);
            }
        }
        (columns, rows)
    }
}

impl Column {
    /// A column of text, aligned left.
    pub fn text(heading: &str) -> Column {
        Column { heading: heading.into(), content: Content::Text, alignment: Alignment::Left }
    }

    /// A column of short text that stands among numbers, and so is aligned right as they are.
    pub fn word(heading: &str) -> Column {
        Column { alignment: Alignment::Right, ..Column::text(heading) }
    }

    /// A column of numbers, aligned right.
    pub fn number(heading: &str) -> Column {
        Column { content: Content::Number, ..Column::word(heading) }
    }

    pub fn heading_on_one_line(&self) -> String {
        self.heading.replace("-\n", "").replace('\n', " ").trim().into()
    }
}

impl Fields {
    pub fn text(&mut self, heading: &str, value: &str) {
        self.push(Column::text(heading), value.into());
    }

    pub fn word(&mut self, heading: &str, value: &str) {
        self.push(Column::word(heading), value.into());
    }

    pub fn number(&mut self, heading: &str, value: String) {
        self.push(Column::number(heading), value);
    }

    fn push(&mut self, column: Column, value: String) {
        self.columns.push(column);
        self.values.push(value);
    }
}
