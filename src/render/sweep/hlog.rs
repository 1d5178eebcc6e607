//! HdrHistogram's interval log: a tagged line for each histogram of each cell, in nanoseconds.

use std::time::Duration;

use anyhow::{Error, Result};
use croupier_core::measure::{Metric, empty_histogram};
use hdrhistogram::serialization::{
    V2DeflateSerializer,
    interval_log::{IntervalLogWriterBuilder, Tag},
};

use crate::report::Report;

/// The format's own tools expect the maximum in milliseconds.
const NS_PER_MILLISECOND: f64 = 1e6;

pub fn render(report: &Report, only: Option<Metric>) -> Result<String> {
    let mut out = Vec::new();
    let mut serializer = V2DeflateSerializer::new();
    let mut log = IntervalLogWriterBuilder::new()
        .add_comment("[Histogram log format version 1.3]")
        .with_max_value_divisor(NS_PER_MILLISECOND)
        .begin_log_with(&mut out, &mut serializer)?;
    // A cell's trials were spread over the whole sweep; here the cells are laid end to end.
    let mut start = Duration::ZERO;
    for cell in &report.cells {
        let length: Duration = cell.trials.iter().map(|trial| Duration::from_nanos(trial.wall_ns)).sum();
        for metric in Metric::ALL.into_iter().filter(|&metric| only.is_none_or(|only| only == metric)) {
            let Some(latency) = cell.latency(metric).filter(|latency| !latency.buckets.is_empty()) else {
                continue;
            };
            let mut histogram = empty_histogram();
            latency.buckets.iter().try_for_each(|&(value, count)| histogram.record_n(value, count))?;
            let name = format!("{} {} {}", cell.strategy, cell.case, metric.name());
            let tag = name.replace(|character: char| character == ',' || !character.is_ascii_graphic(), ";");
            // Java's tools pass over tagged lines unless asked, so a lone histogram goes untagged.
            let tag = Tag::new(&tag).filter(|_| only.is_none() || report.cells.len() > 1);
            log.write_histogram(&histogram, start, length, tag)
                .map_err(|error| Error::msg(error.to_string()))?;
        }
        start += length;
    }
    Ok(String::from_utf8(out)?)
}
