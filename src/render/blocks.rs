//! A passage of headings, sentences and tables is one list of blocks, which is written here in each format.

use croupier_core::text::{paragraph, printable};
use maud::{Markup, html};

use super::{markdown, table::Table};

/// One part of a passage. Its text is stored as it is, and each writer escapes it.
pub enum Block {
    Heading(String),
    /// What a reader in a hurry must see.
    Answer(String),
    /// How to read the block before it.
    Note(String),
    Bullets(Vec<String>),
    Table(Table),
    /// Lines whose indentation matters.
    Lines(Vec<String>),
}

pub fn to_text(blocks: &[Block]) -> String {
    let laid_out = |line: &String| {
        let text = line.trim_start();
        paragraph(&" ".repeat(2 + (line.len() - text.len()).min(8)), text)
    };
    let block = |block: &Block| match block {
        Block::Heading(text) => format!("\n{}\n", printable(text)),
        Block::Answer(text) | Block::Note(text) => paragraph("", text),
        Block::Bullets(sentences) => sentences.iter().map(|sentence| paragraph("- ", sentence)).collect(),
        Block::Table(table) => format!("\n{}", table.to_text()),
        Block::Lines(lines) => lines.iter().map(laid_out).collect(),
    };
    blocks.iter().map(block).collect()
}

pub fn to_markdown(blocks: &[Block]) -> String {
    let block = |block: &Block| match block {
        Block::Heading(text) => format!("### {}\n", markdown::escaped(text)),
        Block::Answer(text) => format!("**{}**\n", markdown::escaped(text)),
        Block::Note(text) => markdown::escaped(text) + "\n",
        Block::Bullets(sentences) => markdown::bullets(sentences),
        Block::Table(table) => table.to_markdown(),
        // Indented code, which nothing in a line can end.
        Block::Lines(lines) => lines.iter().map(|line| format!("    {}\n", printable(line))).collect(),
    };
    blocks.iter().map(|each| block(each) + "\n").collect()
}

pub fn to_html(blocks: &[Block]) -> Markup {
    html! {
        @for block in blocks {
            @match block {
                Block::Heading(text) => h3 { (text) },
                Block::Answer(text) => p.answer { (text) },
                Block::Note(text) => p.note { (text) },
                Block::Bullets(sentences) => ul { @for sentence in sentences { li { (sentence) } } },
                Block::Table(table) => (table.to_html()),
                Block::Lines(lines) => pre { @for line in lines { (printable(line)) "\n" } },
            }
        }
    }
}

/// A heading over a list of sentences, or nothing if there are none.
pub fn titled(heading: &str, sentences: Vec<String>) -> Vec<Block> {
    if sentences.is_empty() {
        Vec::new()
    } else {
        vec![Block::Heading(heading.into()), Block::Bullets(sentences)]
    }
}
