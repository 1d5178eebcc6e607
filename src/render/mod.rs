//! A report for people and for tools, a file for each form.

mod columns;
pub mod comparison;
mod csv;
pub mod duel;
pub mod figures;
mod github;
pub mod grid;
pub mod histogram;
mod hlog;
pub mod html;
mod markdown;
pub mod odds;
pub mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::{measure::Metric, report::Report, text::listed};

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

/// With `histogram`, the table gives way to drawings of it, and an hlog holds only it.
pub fn export(report: &Report, format: Format, histogram: Option<Metric>) -> Result<String> {
    if let Some(metric) = histogram {
        let has = |metric: Metric| report.cells.iter().any(|cell| cell.latency(metric).is_some());
        let names = listed(Metric::ALL.into_iter().filter(|&metric| has(metric)).map(Metric::name), 9);
        ensure!(has(metric), "no cell has a `{}` histogram; this report has [{names}]", metric.name());
    }
    Ok(match (format, histogram) {
        (Format::Hlog, _) => hlog::render(report, histogram)?,
        (Format::Table, Some(metric)) => histogram::render(report, metric),
        (_, Some(_)) => bail!("--histogram goes with the table and hlog formats; leave it out"),
        (Format::Table, None) => table::render(report),
        (Format::Html, None) => html::render(report),
        (Format::Markdown, None) => markdown::render(report),
        (Format::Csv, None) => csv::render(report)?,
        (Format::Github, None) => github::render(report)?,
    })
}
