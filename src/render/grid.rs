//! Columns of text for a terminal, with free lines allowed between the rows.

use unicode_width::UnicodeWidthStr;

use crate::text::{WIDTH, paragraph, printable};

enum Line {
    Row(Vec<String>),
    Free(String),
}

/// The first column is aligned left, and the others right.
#[derive(Default)]
pub struct Grid(Vec<Line>);

impl Grid {
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.0.push(Line::Row(cells.into_iter().map(|cell| printable(cell.as_ref())).collect()));
    }

    /// Wrapped text that takes no part in the columns.
    pub fn note(&mut self, lead: &str, text: &str) {
        self.0.push(Line::Free(paragraph(lead, text)));
    }

    pub fn finish(self) -> String {
        let mut widths = Vec::new();
        for line in &self.0 {
            let Line::Row(cells) = line else { continue };
            widths.resize(widths.len().max(cells.len()), 0);
            widths.iter_mut().zip(cells).for_each(|(width, cell)| *width = cell.width().max(*width));
        }
        let Some((&names, figures)) = widths.split_first() else { return String::new() };
        let spanned = |gap: usize| figures.iter().map(|width| width + gap).sum::<usize>();
        let gap = if names + spanned(2) <= WIDTH { 2 } else { 1 };
        let names = names.min(WIDTH.saturating_sub(spanned(gap)));
        let mut out = String::new();
        for line in self.0 {
            let cells = match line {
                Line::Row(cells) => cells,
                Line::Free(text) => {
                    out += &text;
                    continue;
                }
            };
            // A name too long for its column gets a line to itself.
            let (mut row, used) = match cells[0].width() {
                width if width > names => (paragraph("", &cells[0]), 0),
                width => (cells[0].clone(), width),
            };
            row += &" ".repeat(names - used);
            for (cell, width) in cells[1..].iter().zip(figures) {
                row += &" ".repeat(gap + width - cell.width());
                row += cell;
            }
            out += row.trim_end();
            out.push('\n');
        }
        out
    }
}
