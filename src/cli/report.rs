use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Exit, choice, terminal};
use crate::{measure::Metric, render, report};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  croupier report run.json
  croupier report run.json --histogram take")]
pub struct Args {
    /// A report that `sweep` saved
    file: PathBuf,
    /// Draw this latency histogram of every cell
    #[arg(long, value_name = "NAME", value_parser = choice(Metric::ALL.map(|metric| (metric.name(), metric))))]
    histogram: Option<Metric>,
}

pub fn run(args: Args) -> Result<Exit> {
    let report = report::read(&args.file)?;
    let text = match args.histogram {
        Some(metric) => render::histogram::render(&report, metric).with_context(|| {
            format!("no cell of {} has a `{}` histogram", args.file.display(), metric.name())
        })?,
        None => render::table::render(&report),
    };
    terminal::print(&text)?;
    Ok(Exit::Success)
}
