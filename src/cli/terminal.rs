//! Where the program's output goes.

use std::io::{self, Write};

use croupier_core::{spec::Seed, text::counted};
use indicatif::{ProgressBar, ProgressStyle};

use crate::{console::Console, sweep::forecast::spins_on_too_few_cores};

/// The process's own streams. Unlike `print!`, it never panics if either is closed.
pub struct Terminal;

impl Console for Terminal {
    fn out(&self) -> Box<dyn Write + Send> {
        Box::new(io::stdout())
    }

    fn aside(&self, text: &str) {
        let _ = io::stderr().write_all(text.as_bytes());
    }

    fn is_terminal(&self) -> bool {
        true
    }
}

/// The same through `print!`, which is all that a test runner captures.
pub struct TestOutput;

impl Console for TestOutput {
    fn out(&self) -> Box<dyn Write + Send> {
        Box::new(TestOutput)
    }

    fn aside(&self, text: &str) {
        eprint!("{text}");
    }
}

impl Write for TestOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        print!("{}", String::from_utf8_lossy(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn announce(console: &dyn Console, seed: Seed) {
    console.note(format_args!("seed: {seed}"));
}

/// Makes a progress bar, which is hidden unless standard error is a terminal. It has no thread of its own, so
/// it draws only when it is moved.
pub fn progress_bar(unit: &str) -> ProgressBar {
    let template = format!("{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left");
    ProgressBar::no_length()
        .with_style(ProgressStyle::with_template(&template).unwrap_or(ProgressStyle::default_bar()))
}

pub fn warn_of_spinning(console: &dyn Console, strategies: &[String], threads: usize, cores: usize) {
    if strategies.iter().any(|strategy| spins_on_too_few_cores(strategy, threads, cores)) {
        console.warn(format_args!(
            "`spin` never gives up a core, and {threads} threads will share {}: expect it to crawl",
            counted(cores, "core")
        ));
    }
}
