//! Writes to standard output and standard error, and never panics if either is closed.

use std::{
    fmt::Display,
    io::{self, ErrorKind, Write},
};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    spec::Seed,
    sweep::forecast::spins_on_too_few_cores,
    text::{counted, printable},
};

/// Writes to standard output. A closed pipe, as with `| head`, is not an error.
pub fn write(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::stdout().lock();
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn print(text: &str) -> Result<()> {
    write(|out| out.write_all(text.as_bytes()))
}

/// Writes text that is already safe for a terminal to standard error.
pub fn aside(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn note(line: impl Display) {
    aside(&(printable(&line.to_string()) + "\n"));
}

pub fn warn(line: impl Display) {
    note(format_args!("warning: {line}"));
}

pub fn error(line: impl Display) {
    note(format_args!("error: {line}"));
}

pub fn announce(seed: Seed) {
    note(format_args!("seed: {seed}"));
}

/// Makes a progress bar, which is hidden unless standard error is a terminal. It has no thread of its own, so
/// it draws only when it is moved.
pub fn progress_bar(unit: &str) -> ProgressBar {
    let template = format!("{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left");
    ProgressBar::no_length()
        .with_style(ProgressStyle::with_template(&template).unwrap_or(ProgressStyle::default_bar()))
}

pub fn warn_of_spinning(strategies: &[String], threads: usize, cores: usize) {
    if strategies.iter().any(|strategy| spins_on_too_few_cores(strategy, threads, cores)) {
        warn(format_args!(
            "`spin` never gives up a core, and {threads} threads will share {}: expect it to crawl",
            counted(cores, "core")
        ));
    }
}
