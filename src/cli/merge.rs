//! `croupier merge` joins the reports of a sweep's shards.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::{Exit, destination::DestinationOptions};
use crate::{
    console::Console,
    files,
    report::merge::{merge, of_different_builds},
};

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

pub fn run(args: Args, console: &dyn Console) -> Result<Exit> {
    let named = |path: &PathBuf| Ok((path.display().to_string(), files::open::report(path, console)?));
    let parts: Vec<_> = args.files.iter().map(named).collect::<Result<_>>()?;
    if let Some([one, other]) = of_different_builds(&parts).filter(|_| !args.mix_builds) {
        bail!(
            "{one} and {other} are from different builds, so a plugged-in queue may differ between them; play every shard with one executable, or add --mix-builds"
        );
    }
    let (mut report, gaps) = merge(parts)?;
    let destination = args.destination.claim(None, None)?;
    gaps.iter().for_each(|warning| console.warn(warning));
    destination.deliver_sweep(&mut report, None, console)?;
    Ok(if report.complete && !report.has_failures() { Exit::Success } else { Exit::Finding })
}
