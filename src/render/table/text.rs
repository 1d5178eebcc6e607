//! This writer lays a table out in columns of text that fit a terminal.

use croupier_core::text::{WIDTH, paragraph, printable};
use unicode_width::UnicodeWidthStr;

use super::{Alignment, Column, Table};

const ROW_INDENT: &str = "  ";
const NOTE_INDENT: &str = "    ";

/// Either values to align, or wrapped text that ignores the columns.
enum OutputLine {
    Aligned(Vec<String>),
    Wrapped(String),
}

/// Gives each column its width, and says how many spaces lie between two columns.
struct ColumnWidths<'a> {
    columns: &'a [Column],
    widths: Vec<usize>,
    gap: usize,
}

impl Table {
    pub fn to_text(&self) -> String {
        let lines = self.lines();
        let layout = ColumnWidths::fit(&self.columns, &lines);
        let mut out = String::new();
        for line in &lines {
            match line {
                OutputLine::Aligned(values) => out += &layout.align(values),
                OutputLine::Wrapped(text) => out += text,
            }
        }
        out
    }

    fn lines(&self) -> Vec<OutputLine> {
        let mut upper = Vec::new();
        let mut lower = Vec::new();
        for Column { heading, .. } in &self.columns {
            let (first, second) = heading.split_once('\n').unwrap_or(("", heading));
            upper.push(printable(first));
            lower.push(printable(second));
        }
        let headings = [upper, lower].into_iter().filter(|line| line.iter().any(|words| !words.is_empty()));
        let mut lines: Vec<_> = headings.map(OutputLine::Aligned).collect();
        for group in &self.groups {
            lines.extend(group.title.as_ref().map(|title| OutputLine::Wrapped(paragraph("", title))));
            for row in &group.rows {
                let mut values: Vec<_> = row.values.iter().map(|value| printable(value)).collect();
                if group.title.is_some() {
                    values[0].insert_str(0, ROW_INDENT);
                }
                lines.push(OutputLine::Aligned(values));
                lines.extend(row.note.as_ref().map(|note| OutputLine::Wrapped(paragraph(NOTE_INDENT, note))));
            }
        }
        lines
    }
}

impl<'a> ColumnWidths<'a> {
    /// To fit the terminal, this narrows the gaps first, and then the first column.
    fn fit(columns: &'a [Column], lines: &[OutputLine]) -> ColumnWidths<'a> {
        let mut widths = vec![0; columns.len()];
        for line in lines {
            let OutputLine::Aligned(values) = line else { continue };
            for (width, value) in widths.iter_mut().zip(values) {
                *width = value.width().max(*width);
            }
        }
        let after_first = |gap: usize| widths[1..].iter().map(|width| width + gap).sum::<usize>();
        let gap = if widths[0] + after_first(2) <= WIDTH { 2 } else { 1 };
        widths[0] = widths[0].min(WIDTH.saturating_sub(after_first(gap)));
        ColumnWidths { columns, widths, gap }
    }

    fn align(&self, values: &[String]) -> String {
        let mut line = String::new();
        for ((value, column), &width) in values.iter().zip(self.columns).zip(&self.widths) {
            match (width.checked_sub(value.width()), column.alignment) {
                (Some(spare), Alignment::Left) => line.extend([value, &*" ".repeat(spare)]),
                (Some(spare), Alignment::Right) => line.extend([&*" ".repeat(spare), value]),
                // Only the first column can be too narrow. Its value then gets a line to itself.
                (None, _) => line.extend([paragraph("", value), " ".repeat(width)]),
            }
            line += &" ".repeat(self.gap);
        }
        line.trim_end().to_owned() + "\n"
    }
}
