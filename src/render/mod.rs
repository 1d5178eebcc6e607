//! A report for people and for tools, a file for each form.

pub mod comparison;
pub mod figures;
pub mod grid;
pub mod histogram;
pub mod odds;
pub mod table;

use crate::text::printable;

/// Terminal output fits this many columns.
pub const WIDTH: usize = 100;

/// `text` wrapped and made safe for a terminal, after `lead` and indented to match.
pub fn paragraph(lead: &str, text: &str) -> String {
    let indent = " ".repeat(lead.len());
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(lead)
        .subsequent_indent(&indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&printable(text), options) + "\n"
}
