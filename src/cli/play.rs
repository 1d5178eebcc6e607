use anyhow::{Error, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Exit, game_exit, terminal};
use crate::{
    catalog::{Catalog, DEFAULT_STRATEGY},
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
    #[arg(long, default_value = "sample", value_parser = PossibleValuesParser::new(["sample", "statement"])
        .map(|name| if name == "sample" { Wording::Sample } else { Wording::Statement }))]
    wording: Wording,
    /// Print only the header and the results
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(args: Args, catalog: &Catalog) -> Result<Exit> {
    let Options { seed, strategy, work, zero_sleep, wording, quiet } = args.options;
    let strategy = catalog.find(&strategy).map_err(Error::msg)?;
    let options = faithful::Options {
        players: args.n,
        numbers: args.t,
        seed: seed.unwrap_or_else(Seed::random),
        work: if zero_sleep { Work::None } else { work },
        wording: (!quiet).then_some(wording),
    };
    terminal::announce(options.seed);
    terminal::warn_of_spinning(std::slice::from_ref(&strategy.name), args.n + 1, measure::cores());
    game_exit(unwound(|| {
        faithful::play(&options, &*(strategy.open)(&[rules::setup(args.n)]), &mut std::io::stdout())
    }))
}
