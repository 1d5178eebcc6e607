//! `croupier tournament` plays a series of number games among the entrants of a roster.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use croupier_core::input::Roster;

use super::{Exit, Program, play};
use crate::files;

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  croupier tournament roster.txt
  printf '2 10 3\\nAnn\\nBob\\nCy\\n' | croupier tournament - --quiet"
)]
pub struct Args {
    /// A file with `N T p` on its first line and then p names; - is standard input
    roster: PathBuf,
    #[command(flatten)]
    options: play::GameOptions,
}

pub fn run(args: Args, program: &Program) -> Result<Exit> {
    let (source, name) = files::open::source(&args.roster)?;
    let roster = Roster::read(source).map_err(|(line, cause)| anyhow!("{name}:{line}: {cause}"))?;
    args.options.play(roster.players, roster.numbers, &roster.names(), program)
}
