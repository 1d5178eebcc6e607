use std::path::PathBuf;

use anyhow::{Result, bail};

use super::{Exit, input, terminal};
use crate::{
    referee::log::{self, Flaw, Objection},
    text::printable,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  croupier verify cards.log
  croupier play 4 10 | croupier verify -

Exit codes: 0 legal, 1 illegal or cut short, 2 not understood.")]
pub struct Args {
    /// The log of a number game, a tournament or a card game; - is standard input
    log: PathBuf,
}

pub fn run(args: Args) -> Result<Exit> {
    let (source, name) = input::open(&args.log)?;
    let (verdict, exit) = match log::verify(source) {
        Ok(facts) => (format!("{name}: legal: {facts}"), Exit::Success),
        Err(Objection { line, flaw: flaw @ Flaw::NotUnderstood(_) }) => bail!("{name}:{line}: {flaw}"),
        Err(Objection { line, flaw }) => (format!("{name}:{line}: {flaw}"), Exit::Finding),
    };
    terminal::print(&(printable(&verdict) + "\n"))?;
    Ok(exit)
}
