//! `croupier play` plays one number game, and prints it as it runs.

use anyhow::Result;
use croupier_core::{
    os,
    spec::{Seed, Work, limits},
    strategy::name::DEFAULT_STRATEGY,
    threads::catch_panic,
    workload::{
        Case, Game,
        numbers::{faithful, wording::Wording},
    },
};

use super::{Exit, Program, choice, game_exit, terminal};
use crate::sweep::open_for_one_game;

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
    options: GameOptions,
}

/// The options that `play` and `tournament` share.
#[derive(clap::Args)]
pub struct GameOptions {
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

pub fn run(args: Args, program: &Program) -> Result<Exit> {
    args.options.play(args.n, args.t, &[], program)
}

impl GameOptions {
    /// Plays one game, or a tournament if there are `entrants`.
    pub fn play(self, players: usize, numbers: u64, entrants: &[&str], program: &Program) -> Result<Exit> {
        let Program { catalog, console, .. } = *program;
        let strategy = choose(program, &self.strategy, players)?;
        let options = faithful::Options {
            players,
            numbers,
            seed: self.seed.unwrap_or_else(Seed::random),
            work: if self.zero_sleep { Work::None } else { self.work },
            wording: (!self.quiet).then_some(self.wording),
        };
        terminal::announce(console, options.seed);
        game_exit(
            console,
            catch_panic(&mut || {
                let lanes = open_for_one_game(catalog, strategy, Case::new(Game::NUMBERS, players, 1))?;
                faithful::play(&options, entrants, &lanes, &mut console.out())
            }),
        )
    }
}

/// Finds the strategy for `play`, `tournament` or `cards`, and warns if it would spin on too few cores.
pub fn choose<'a>(program: &Program<'a>, name: &str, players: usize) -> Result<&'a String> {
    let strategy = &program.catalog.find(name)?.name;
    terminal::warn_of_spinning(program.console, std::slice::from_ref(strategy), players + 1, os::cores());
    Ok(strategy)
}
