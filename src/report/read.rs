//! This module opens a saved report, and says why if it cannot.

use std::io::Read;

use anyhow::{Error, Result, anyhow, bail, ensure};
use croupier_core::{
    input::{decoded, lenient_utf8},
    spec::limits::REPORT_BYTES,
};
use serde::Deserialize;
use serde_json::error::Category;

use super::{
    FORMAT, Report, VERSION,
    duel::{self, Duel},
    validation,
};

const TOO_LARGE: &str = "it is over the limit of 1 GiB";
/// This much is checked before the rest is read, so that an endless stream of junk is refused at once.
const FIRST_BYTES: u64 = 1 << 16;

/// A saved file holds the report of either a sweep or a duel.
pub enum SavedReport {
    Sweep(Box<Report>),
    Duel(Box<Duel>),
}

impl SavedReport {
    pub fn sweep(self) -> Result<Report> {
        match self {
            SavedReport::Sweep(report) => Ok(*report),
            SavedReport::Duel(_) => bail!("it is a duel's report, which only `report` opens; name a sweep's"),
        }
    }
}

/// These two fields tell a report from other JSON, and a newer report from a damaged one.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct FormatAndVersion {
    format: Option<String>,
    version: Option<u64>,
}

/// `size` is that of the file, or 0 if it is not known.
pub fn read(source: impl Read, size: u64) -> Result<SavedReport> {
    ensure!(size <= REPORT_BYTES, TOO_LARGE);
    let mut source = decoded(source).take(REPORT_BYTES + 1);
    let mut bytes = Vec::new();
    source.by_ref().take(FIRST_BYTES).read_to_end(&mut bytes)?;
    check_beginning(&lenient_utf8(&bytes))?;
    source.read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= REPORT_BYTES, TOO_LARGE);
    parse(&lenient_utf8(&bytes))
}

/// Fails if no report could begin with this text.
fn check_beginning(text: &str) -> Result<()> {
    ensure!(
        !text.starts_with("{\0") && !text.starts_with("\0{"),
        "it is UTF-16 with no byte-order mark; save it as UTF-8"
    );
    // A number that is cut off after one of these would count as bad syntax, and not as cut short.
    let text = text.trim_end_matches(['-', '+', '.', 'e', 'E']);
    match serde_json::from_str::<FormatAndVersion>(text) {
        Err(error) if !error.is_eof() => Err(not_a_report(error)),
        _ => Ok(()),
    }
}

fn parse(text: &str) -> Result<SavedReport> {
    let FormatAndVersion { format, version } = serde_json::from_str(text).map_err(not_a_report)?;
    ensure!(
        matches!(format.as_deref(), Some(FORMAT | duel::FORMAT)),
        "it is JSON, but not a sweep's report: its `format` is not `{FORMAT}`"
    );
    match version {
        Some(VERSION) => {}
        Some(newer) if newer > VERSION => {
            bail!("it has version {newer}, newer than this build's {VERSION}; update croupier")
        }
        _ => bail!("it has no valid `version`"),
    }
    if format.as_deref() == Some(duel::FORMAT) {
        let mut duel: Duel = whole(text)?;
        duel.validate()?;
        return Ok(SavedReport::Duel(Box::new(duel)));
    }
    let mut report = whole(text)?;
    validation::validate(&mut report)?;
    Ok(SavedReport::Sweep(Box::new(report)))
}

fn not_a_report(error: serde_json::Error) -> Error {
    match error.classify() {
        Category::Io => error.into(),
        Category::Eof => anyhow!("it is empty or cut short ({error})"),
        Category::Syntax => anyhow!("it is not valid JSON ({error})"),
        Category::Data => anyhow!("it is JSON, but not a sweep's report ({error})"),
    }
}

fn whole<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(|error| {
        let place = error.path().iter().next().map_or(String::new(), |_| format!(" at {}", error.path()));
        anyhow!("it is damaged{place}: {}", error.inner())
    })
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    #[test]
    fn the_first_check_accepts_good_json_wherever_it_is_cut() {
        let json =
            r#"{"a": [-1.5e-7, 2E+3, true, false, null], "é\u00e9\n": {}, "format": "x", "version": 1}"#;
        for end in 0..=json.len() {
            check_beginning(&lenient_utf8(&json.as_bytes()[..end])).unwrap();
        }
    }

    #[test]
    fn endless_junk_is_refused_from_its_beginning() {
        let error = read(io::repeat(b'x'), 0).err().unwrap();
        assert!(error.to_string().contains("not valid JSON"), "{error}");
    }
}
