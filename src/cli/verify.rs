//! `croupier verify` checks that game logs follow the rules.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use croupier_core::{
    spec::limits,
    text::printable,
    verify::{self, ExpectedGame, LogError, LogErrorKind},
};

use super::Exit;
use crate::{console::Console, files};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  croupier verify cards.log
  croupier play 4 10 | croupier verify -
  croupier verify --rounds 3 --players 3 --strict handed-in/*.log

Exit codes: 0 legal, 1 illegal or cut short, 2 not understood. Of several logs, the highest.")]
pub struct Args {
    /// Logs of a number game, a tournament or a card game; - is standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Require this many rounds of a card game, or games of a tournament
    #[arg(long, value_name = "K", value_parser = limits::counter("the number of rounds", limits::NUMBERS))]
    rounds: Option<u64>,
    /// Require this many players
    #[arg(long, value_name = "K", value_parser = limits::players)]
    players: Option<usize>,
    /// Require every card player to report every round completed
    #[arg(long)]
    strict: bool,
}

pub fn run(args: Args, console: &dyn Console) -> Result<Exit> {
    let expected = ExpectedGame { rounds: args.rounds, players: args.players, strict: args.strict };
    let mut worst = Exit::Success;
    for path in &args.logs {
        let (verdict, exit) = match judge(path, expected) {
            // With several logs, one that cannot be read or understood gets its line, and the others are
            // still checked.
            Err(error) if args.logs.len() > 1 => (format!("{error:#}"), Exit::BadInput),
            judged => judged?,
        };
        console.print(&(printable(&verdict) + "\n"))?;
        worst = std::cmp::max_by_key(worst, exit, |&exit| exit as u8);
    }
    Ok(worst)
}

fn judge(path: &Path, expected: ExpectedGame) -> Result<(String, Exit)> {
    let (source, name) = files::open::source(path)?;
    match verify::verify(source, expected) {
        Ok(facts) => Ok((format!("{name}: legal: {facts}"), Exit::Success)),
        Err(LogError { line, kind: kind @ LogErrorKind::NotUnderstood(_) }) => bail!("{name}:{line}: {kind}"),
        Err(LogError { line, kind }) => Ok((format!("{name}:{line}: {kind}"), Exit::Finding)),
    }
}
