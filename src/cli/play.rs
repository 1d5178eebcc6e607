use anyhow::{Error, Result};

use super::{Exit, choice, game_exit, terminal};
use crate::{
    catalog::{Catalog, DEFAULT_STRATEGY, Strategy},
    game::{
        numbers::{faithful, rules, wording::Wording},
        threads::unwound,
    },
    measure,
    spec::{Seed, Work, limits},
};

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  croupier play 4 10
  croupier play 8 1k --seed 7 --zero-sleep --strategy mutex/condvar --quiet"
)]
pub struct Args {
    /// Players, 2 to 1,024
    #[arg(value_parser = limits::players)]
    n: usize,
    /// Numbers to deal
    #[arg(value_parser = limits::numbers)]
    t: u64,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Options {
    /// Fixes the deal, though not who takes what [default: random, printed]
    #[arg(long)]
    seed: Option<Seed>,
    /// QUEUE/WAIT
    #[arg(long, default_value = DEFAULT_STRATEGY)]
    strategy: String,
    /// While holding a number x: sleep (1 + x ms), sleep:10us (1 + x of that unit), 2us (busy) or 0
    #[arg(long, default_value = "sleep")]
    work: Work,
    /// The same as --work 0
    #[arg(long, conflicts_with = "work")]
    zero_sleep: bool,
    /// Word the lines as the assignment's sample run does, or as its problem statement does
    #[arg(long, default_value = "sample")]
    #[arg(value_parser = choice([("sample", Wording::Sample), ("statement", Wording::Statement)]))]
    wording: Wording,
    /// Print only the header and the results
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(args: Args, catalog: &Catalog) -> Result<Exit> {
    args.options.play(args.n, args.t, &[], catalog)
}

impl Options {
    /// One game, or a tournament if there are `entrants`.
    pub fn play(self, players: usize, numbers: u64, entrants: &[&str], catalog: &Catalog) -> Result<Exit> {
        let strategy = ready(catalog, &self.strategy, players)?;
        let options = faithful::Options {
            players,
            numbers,
            seed: self.seed.unwrap_or_else(Seed::random),
            work: if self.zero_sleep { Work::None } else { self.work },
            wording: (!self.quiet).then_some(self.wording),
        };
        terminal::announce(options.seed);
        game_exit(unwound(|| {
            let lanes = (strategy.open)(&[rules::setup(players)]);
            faithful::play(&options, entrants, &*lanes, &mut std::io::stdout())
        }))
    }
}

/// The strategy for a game that people watch.
pub fn ready<'a>(catalog: &'a Catalog, name: &str, players: usize) -> Result<&'a Strategy> {
    let strategy = catalog.find(name).map_err(Error::msg)?;
    terminal::warn_of_spinning(std::slice::from_ref(&strategy.name), players + 1, measure::cores());
    Ok(strategy)
}
