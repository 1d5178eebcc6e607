use std::{ffi::OsString, process::ExitCode};

use crate::catalog::Catalog;

/// The `croupier` program.
#[must_use]
pub struct Harness {
    catalog: Catalog,
}

impl Harness {
    /// A harness with the built-in queues.
    pub fn new() -> Harness {
        Harness { catalog: Catalog::built_in() }
    }

    /// Runs the command on this process's command line.
    pub fn main(self) -> ExitCode {
        self.run(std::env::args_os().skip(1))
    }

    /// Runs the command in `args`, which do not include the program's name.
    pub fn run(self, args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        crate::cli::run(&self.catalog, args.into_iter().map(Into::into).collect())
    }
}

impl Default for Harness {
    fn default() -> Harness {
        Harness::new()
    }
}
