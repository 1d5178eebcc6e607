//! This folder turns results into text, for people and for tools.
//!
//! Each kind of result chooses its columns and sentences. `table` then writes any table in any format.

mod blocks;
pub mod comparison;
pub mod dry_run;
pub mod duel;
mod export;
pub mod figures;
pub mod html;
mod markdown;
pub mod odds;
pub mod sweep;
pub mod table;

use std::path::Path;

pub use export::export;

/// A report can be exported in any of these formats.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Table,
    Html,
    Markdown,
    Csv,
    Hlog,
    Github,
}

impl Format {
    /// The one that a file's ending promises.
    pub fn of_file(path: &Path) -> Option<Format> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "html" | "htm" => Some(Format::Html),
            "md" | "markdown" => Some(Format::Markdown),
            "csv" => Some(Format::Csv),
            "hlog" => Some(Format::Hlog),
            _ => None,
        }
    }
}
