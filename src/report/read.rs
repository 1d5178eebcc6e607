//! Opening a saved report, and refusing what no sweep could have written.

use std::{
    collections::HashSet,
    io::{self, BufReader, Read},
};

use anyhow::{Error, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::{Cell, FORMAT, Interval, Report, VERSION};
use crate::{
    spec::limits::REPORT_BYTES,
    text::{decoded, lenient_utf8},
};

const TOO_LARGE: &str = "it is over the limit of 1 GiB";

/// Enough to tell a report from other JSON, and a newer one from a damaged one.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Heading {
    format: Option<String>,
    version: Option<u64>,
}

/// Keeps what is read through it, so that the first pass can stop at the first wrong byte.
struct Keeping<R> {
    source: R,
    kept: Vec<u8>,
}

impl<R: Read> Read for Keeping<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        if (self.kept.len() + count) as u64 > REPORT_BYTES {
            return Err(io::Error::other(TOO_LARGE));
        }
        self.kept.extend(&buffer[..count]);
        Ok(count)
    }
}

/// `size` is that of the file, or 0 if it is not known.
pub fn read(source: impl Read, size: u64) -> Result<Report> {
    ensure!(size <= REPORT_BYTES, TOO_LARGE);
    let mut source = Keeping { source: decoded(source)?, kept: Vec::new() };
    let heading = serde_json::from_reader(BufReader::with_capacity(1 << 16, &mut source));
    let Heading { format, version } = heading.map_err(|error| match error.classify() {
        serde_json::error::Category::Io => error.into(),
        serde_json::error::Category::Eof => anyhow!("it is empty or cut short ({error})"),
        serde_json::error::Category::Syntax => anyhow!("it is not valid JSON ({error})"),
        serde_json::error::Category::Data => anyhow!("it is JSON, but not a sweep's report ({error})"),
    })?;
    ensure!(
        format.as_deref() == Some(FORMAT),
        "it is JSON, but not a sweep's report: its `format` is not `{FORMAT}`"
    );
    match version {
        Some(VERSION) => {}
        Some(newer) if newer > VERSION => {
            bail!("it has version {newer}, newer than this build's {VERSION}; update croupier")
        }
        _ => bail!("it has no valid `version`"),
    }
    let text = lenient_utf8(&source.kept);
    let report = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text));
    let report: Report = report.map_err(|error| anyhow!("it is damaged at {error}"))?;
    ensure!(!report.hosts.is_empty(), "it names no host");
    let mut seen = HashSet::new();
    for (index, cell) in report.cells.iter().enumerate() {
        let checked = match seen.insert((cell.case, &cell.strategy)) {
            true => check(cell, report.hosts.len()),
            false => Err(anyhow!("{} at {} appears twice", cell.strategy, cell.case)),
        };
        checked.map_err(|error| error.context(format!("it is damaged at cells[{index}]")))?;
    }
    Ok(report)
}

fn check(cell: &Cell, hosts: usize) -> Result<()> {
    let case = &cell.case;
    ensure!(cell.host < hosts, "there is no host {}", cell.host);
    ensure!(case.n > 0 && case.t > 0 && case.tables > 0 && case.rate != Some(0), "its case has a count of 0");
    ensure!(
        cell.trials.iter().all(|trial| trial.games > 0 && trial.moves > 0 && trial.wall_ns > 0),
        "a trial has no games, moves or time"
    );
    ensure!(
        cell.trials.is_sorted_by(|a, b| a.repetition < b.repetition),
        "its trials repeat, or are out of order"
    );
    let intervals =
        [cell.moves_per_second, cell.numbers_per_second, cell.vs_baseline.map(|ratio| ratio.times)];
    let is_possible = |Interval { estimate, low, high }| {
        [Some(estimate), low, high].iter().flatten().all(|value| (1e-30..1e30).contains(value))
    };
    ensure!(
        intervals.into_iter().flatten().all(is_possible),
        "a speed or a ratio is 0, negative or enormous"
    );
    cell.latency_ns.iter().try_for_each(|(name, latency)| {
        latency.check().map_err(|cause| Error::msg(format!("{name}: {cause}")))
    })
}
