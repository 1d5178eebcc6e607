//! The options that say where a sweep's report is saved.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files::{Destination, Resumed};

#[derive(clap::Args)]
pub struct DestinationOptions {
    /// Where the JSON report goes, with its page beside it; - is standard output. A FILE that ends
    /// in .csv, .md, .hlog or .html gets that format, and the report goes to FILE.json
    /// [default: reports/sweep-TIME.json]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Overwrite an existing report, page or trace
    #[arg(long)]
    force: bool,
}

impl DestinationOptions {
    pub fn claim(&self, resumed: Option<Resumed>, trace: Option<&Path>) -> Result<Destination> {
        let destination = Destination::for_a_sweep(self.output.as_deref(), self.force, resumed)?;
        destination.with_trace(trace, self.force, resumed.map(|(saved, _)| saved))
    }
}
