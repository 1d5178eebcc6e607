//! Opens the files that are named on the command line, where `-` is standard input.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::destination::json_for;
use crate::{
    console::Console,
    report::{self, Report, SavedReport},
};

/// Returns a reader for `path`, and the name to use for it in messages.
pub fn source(path: &Path) -> Result<(Box<dyn Read>, String)> {
    if path == Path::new("-") {
        return Ok((Box::new(std::io::stdin()), "<stdin>".into()));
    }
    let name = path.display().to_string();
    ensure!(!path.is_dir(), "{name} is a folder; name a file");
    Ok((Box::new(File::open(path).with_context(|| format!("cannot open {name}"))?), name))
}

pub fn report(path: &Path, console: &dyn Console) -> Result<Report> {
    saved(path, console)?.0.sweep().with_context(|| format!("cannot use {}", path.display()))
}

/// Reads a report. If `path` is an export, such as `run.csv`, it reads the JSON that was saved beside it.
/// Also gives the file that it read.
pub fn saved(path: &Path, console: &dyn Console) -> Result<(SavedReport, PathBuf)> {
    let json = json_for(path);
    match read_report(path) {
        Err(_) if json != path && json.is_file() => {
            console.note(format_args!("reading {}, the report behind {}", json.display(), path.display()));
            Ok((read_report(&json)?, json))
        }
        read => Ok((read?, path.into())),
    }
}

fn read_report(path: &Path) -> Result<SavedReport> {
    let (source, name) = source(path)?;
    let size = path.metadata().map_or(0, |file| file.len());
    report::read(source, size).with_context(|| format!("cannot read the report {name}"))
}
