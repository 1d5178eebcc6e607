//! Writes a sweep's report in the format that was asked for.

use anyhow::{Result, bail, ensure};
use croupier_core::{measure::Metric, text::listed};

use super::{
    Format, html,
    sweep::{csv, github, histogram, hlog, markdown, terminal},
};
use crate::report::Report;

/// With `histogram`, the terminal gets drawings of that histogram instead of the table, and an hlog
/// holds no other.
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
        (Format::Table, None) => terminal::render(report),
        (Format::Html, None) => html::render(report),
        (Format::Markdown, None) => markdown::render(report),
        (Format::Csv, None) => csv::render(report)?,
        (Format::Github, None) => github::render(report)?,
    })
}
