//! `croupier report` shows or exports a saved report.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{Exit, choice, input, selection::Selection, terminal};
use crate::{
    measure::Metric,
    render::{self, Format},
    report::{
        SavedReport,
        store::{self, OutputFile},
    },
};

/// These are the arguments of `croupier report`.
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
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> Result<Exit> {
    let (mut saved, source) = input::saved(&args.file)?;
    let path = args.output.filter(|path| path != Path::new("-"));
    path.as_ref().map_or(Ok(()), |path| store::spare_inputs(path, &[&source]))?;
    let output = path.as_ref().map(|path| OutputFile::claim(path, args.force)).transpose()?;
    let format = args.format.or(path.as_deref().and_then(Format::of_file)).unwrap_or(Format::Table);
    let text = match &mut saved {
        SavedReport::Duel(_) if args.histogram.is_some() => {
            bail!("a duel keeps no histograms; leave out --histogram")
        }
        SavedReport::Duel(_) if !args.selection.is_everything() => {
            bail!(
                "a duel's verdict is on all of its results at once, so it cannot be cut; leave out --where, --strategy and --baseline"
            )
        }
        SavedReport::Duel(duel) => render::duel::export(duel, format)?,
        SavedReport::Sweep(report) => {
            args.selection.apply(report)?;
            if matches!(format, Format::Hlog | Format::Github) && (report.has_failures() || !report.complete)
            {
                terminal::warn("this format leaves out the cells that failed or have not run");
            }
            render::export(report, format, args.histogram)?
        }
    };
    match output {
        Some(output) => output.replace(|out| out.write_all(text.as_bytes()))?,
        None => terminal::print(&text)?,
    }
    Ok(Exit::Success)
}
