//! The library's way to tell its user something. The command line decides where that goes.

use std::{
    fmt::Display,
    io::{self, ErrorKind, Write},
};

use anyhow::{Context, Result};
use croupier_core::text::printable;

/// Standard output and standard error, or stand-ins for them.
pub trait Console: Sync {
    /// Standard output.
    fn out(&self) -> Box<dyn Write + Send + '_>;

    /// Writes text that is already safe for a terminal to standard error.
    fn aside(&self, text: &str);

    /// Whether these are the process's own streams, to which a library may write directly.
    fn is_terminal(&self) -> bool {
        false
    }
}

impl dyn Console + '_ {
    /// Writes to standard output. A closed pipe, as with `| head`, is not an error.
    pub(crate) fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut out = self.out();
        match write(&mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write to standard output"),
        }
    }

    pub(crate) fn print(&self, text: &str) -> Result<()> {
        self.write(|out| out.write_all(text.as_bytes()))
    }

    pub(crate) fn note(&self, line: impl Display) {
        self.aside(&(printable(&line.to_string()) + "\n"));
    }

    pub(crate) fn warn(&self, line: impl Display) {
        self.note(format_args!("warning: {line}"));
    }

    pub(crate) fn error(&self, line: impl Display) {
        self.note(format_args!("error: {line}"));
    }
}
