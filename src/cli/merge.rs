//! `croupier merge` joins the reports of a sweep's shards.

use std::path::PathBuf;

use anyhow::{Error, Result, bail};

use super::{Exit, destination::DestinationOptions, input, terminal};
use crate::report::merge::{merge, of_different_builds};

/// These are the arguments of `croupier merge`.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  croupier merge shard-0.json shard-1.json -o all.json

Exits 1, having saved what there is, if a shard is missing or unfinished or a cell failed.")]
pub struct Args {
    /// Reports from `sweep --shard`
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Join shards even if different builds played their plugged-in queues
    #[arg(long)]
    mix_builds: bool,
    #[command(flatten)]
    destination: DestinationOptions,
}

pub fn run(args: Args) -> Result<Exit> {
    let named = |path: &PathBuf| Ok((path.display().to_string(), input::report(path)?));
    let parts: Vec<_> = args.files.iter().map(named).collect::<Result<_>>()?;
    if let Some([one, other]) = of_different_builds(&parts).filter(|_| !args.mix_builds) {
        bail!(
            "{one} and {other} are from different builds, so a plugged-in queue may differ between them; play every shard with one executable, or add --mix-builds"
        );
    }
    let (mut report, gaps) = merge(parts).map_err(Error::msg)?;
    let destination = args.destination.claim(None)?;
    gaps.iter().for_each(terminal::warn);
    destination.deliver(&mut report)?;
    Ok(if report.complete && !report.has_failures() { Exit::Success } else { Exit::Finding })
}
