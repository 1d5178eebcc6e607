//! `croupier report` shows or exports a saved report.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use croupier_core::measure::Metric;

use super::{Exit, choice};
use crate::{
    console::Console,
    files::{self, OutputFile, spare_inputs},
    render::{self, Format},
    report::{SavedReport, Selection},
};

const CUTTING: &str = "Cutting a sweep's report";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  croupier report run.json
  croupier report run.json --where n=8,t=10k --baseline array/adaptive
  croupier report run.json --histogram take --strategy mutex/condvar
  croupier report run.json --format csv -o run.csv")]
pub struct Args {
    /// A report that `sweep`, `merge` or `duel` saved; - is standard input
    file: PathBuf,
    /// [default: by the ending of -o, else table]
    #[arg(long, value_parser = choice([
        ("table", Format::Table), ("html", Format::Html), ("markdown", Format::Markdown),
        ("csv", Format::Csv), ("hlog", Format::Hlog), ("github", Format::Github),
    ]))]
    format: Option<Format>,
    /// Draw this latency histogram of every cell, or put only this one in an hlog
    #[arg(long, value_name = "NAME", value_parser = choice(Metric::ALL.map(|metric| (metric.name(), metric))))]
    histogram: Option<Metric>,
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Overwrite an existing file
    #[arg(long)]
    force: bool,
    /// Only the cases with these values, named as the sweep's options are: n=8,t=10k or n=2,4
    #[arg(help_heading = CUTTING, long = "where", value_name = "AXIS=VALUE,...", value_delimiter = ',')]
    conditions: Vec<String>,
    /// Only these strategies; array/all and all/park expand
    #[arg(help_heading = CUTTING, long, value_name = "LIST", value_delimiter = ',')]
    strategy: Vec<String>,
    /// Take the ratios against this strategy [default: the sweep's if it is shown, else the first]
    #[arg(help_heading = CUTTING, long, value_name = "NAME")]
    baseline: Option<String>,
}

pub fn run(args: Args, console: &dyn Console) -> Result<Exit> {
    let (mut saved, source) = files::open::saved(&args.file, console)?;
    let selection =
        Selection { conditions: args.conditions, strategy: args.strategy, baseline: args.baseline };
    let path = args.output.filter(|path| path != Path::new("-"));
    path.as_ref().map_or(Ok(()), |path| spare_inputs(path, &[&source]))?;
    let output = path.as_ref().map(|path| OutputFile::claim(path, args.force)).transpose()?;
    let format = args.format.or(path.as_deref().and_then(Format::of_file)).unwrap_or(Format::Table);
    let text = match &mut saved {
        SavedReport::Duel(_) if args.histogram.is_some() => {
            bail!("a duel keeps no histograms; leave out --histogram")
        }
        SavedReport::Duel(_) if !selection.is_everything() => {
            bail!(
                "a duel's verdict is on all of its results at once, so it cannot be cut; leave out --where, --strategy and --baseline"
            )
        }
        SavedReport::Duel(duel) => render::duel::export(duel, format)?,
        SavedReport::Sweep(report) => {
            selection.apply(report)?;
            if matches!(format, Format::Hlog | Format::Github) && (report.has_failures() || !report.complete)
            {
                console.warn("this format leaves out the cells that failed or have not run");
            }
            render::export(report, format, args.histogram)?
        }
    };
    match output {
        Some(output) => output.replace(|out| out.write_all(text.as_bytes()))?,
        None => console.print(&text)?,
    }
    Ok(Exit::Success)
}
