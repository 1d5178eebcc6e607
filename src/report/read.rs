//! Opening a saved report, and refusing what no sweep could have written.

use std::io::{
    BufReader, Read, {self},
};

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::{
    FORMAT, Report, VERSION,
    duel::{
        Duel, {self},
    },
    soundness,
};
use crate::{
    spec::limits::REPORT_BYTES,
    text::{decoded, lenient_utf8},
};

const TOO_LARGE: &str = "it is over the limit of 1 GiB";

pub enum Saved {
    Sweep(Box<Report>),
    Duel(Box<Duel>),
}

impl Saved {
    pub fn sweep(self) -> Result<Report> {
        match self {
            Saved::Sweep(report) => Ok(*report),
            Saved::Duel(_) => bail!("it is a duel's report, which only `report` opens; name a sweep's"),
        }
    }
}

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
pub fn read(source: impl Read, size: u64) -> Result<Saved> {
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
    let text = lenient_utf8(&source.kept);
    if format.as_deref() == Some(duel::FORMAT) {
        let mut duel: Box<Duel> = parse(&text)?;
        return duel.vet().map(|()| Saved::Duel(duel));
    }
    let mut report: Box<Report> = parse(&text)?;
    soundness::vet(&mut report).map(|()| Saved::Sweep(report))
}

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
        .map_err(|error| anyhow!("it is damaged at {error}"))
}
