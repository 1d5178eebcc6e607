//! `croupier cards` plays the card game, and writes its log.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};
use croupier_core::{
    spec::{Seed, limits, number::count},
    strategy::name::DEFAULT_STRATEGY,
    threads::catch_panic,
    workload::{Case, Game, cards::faithful},
};

use super::{Exit, Program, game_exit, play};
use crate::sweep::open_for_one_game;

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    group = clap::ArgGroup::new("the_seed").required(true),
    after_help = "\
Examples:
  croupier cards 1
  croupier cards --seed 42 --players 5 --rounds 10 --log five.log"
)]
pub struct Args {
    /// Fixes the shuffles and the discards, and so both outputs
    #[arg(group = "the_seed")]
    seed: Option<Seed>,
    /// The same as SEED
    #[arg(long = "seed", value_name = "SEED", group = "the_seed")]
    seed_option: Option<Seed>,
    /// Where every action is recorded; an existing file is replaced
    #[arg(long, value_name = "FILE", default_value = "cards.log")]
    log: PathBuf,
    /// 2 to 51
    #[arg(long, default_value = "3", value_parser = |text: &str| limits::check_card_players(count(text)?))]
    players: usize,
    /// Rounds to play
    #[arg(long, default_value = "3", value_parser = limits::counter("the number of rounds", limits::NUMBERS))]
    rounds: u64,
    /// QUEUE/WAIT, for the deck and for handing on the turn
    #[arg(long, default_value = DEFAULT_STRATEGY)]
    strategy: String,
}

pub fn run(args: Args, program: &Program) -> Result<Exit> {
    let Program { catalog, console, .. } = *program;
    let seed = args.seed.or(args.seed_option).context("give a seed, as in `cards 1`")?;
    let strategy = play::choose(program, &args.strategy, args.players)?;
    let unwritable =
        || format!("cannot write the log {}; choose another path with --log", args.log.display());
    let mut log = BufWriter::new(File::create(&args.log).with_context(unwritable)?);
    let result = catch_panic(&mut || {
        let lanes = open_for_one_game(catalog, strategy, Case::new(Game::CARDS, args.players, 1))?;
        faithful::play(seed, args.players, args.rounds, &lanes, &mut log, &mut console.out())
    });
    log.flush().with_context(unwritable)?;
    game_exit(console, result)
}
