//! `croupier play` plays one number game, and prints it as it runs.

use std::sync::atomic::AtomicBool;

use anyhow::{Error, Result};

use super::{Exit, choice, game_exit, terminal};
use crate::{
    audit::CheckJob,
    catalog::{Catalog, DEFAULT_STRATEGY, Strategy},
    measure,
    spec::{Seed, Work, limits},
    threads::{ThreadError, catch_panic},
    trial::{self, CellSpec},
    worker::{Context, Job, JobError},
    workload::{
        Case, Lanes, Workload,
        numbers::{self, faithful, wording::Wording},
    },
};

/// These are the arguments of `croupier play`.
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

/// `GameOptions` holds the options that `play` and `tournament` share.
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

pub fn run(args: Args, catalog: &Catalog) -> Result<Exit> {
    args.options.play(args.n, args.t, &[], catalog)
}

impl GameOptions {
    /// Plays one game, or a tournament if there are `entrants`.
    pub fn play(self, players: usize, numbers: u64, entrants: &[&str], catalog: &Catalog) -> Result<Exit> {
        let strategy = choose(catalog, &self.strategy, players)?;
        let options = faithful::Options {
            players,
            numbers,
            seed: self.seed.unwrap_or_else(Seed::random),
            work: if self.zero_sleep { Work::None } else { self.work },
            wording: (!self.quiet).then_some(self.wording),
        };
        terminal::announce(options.seed);
        game_exit(catch_panic(&mut || {
            let lanes = open(catalog, strategy, &numbers::WORKLOAD, players)?;
            faithful::play(&options, entrants, &lanes, &mut std::io::stdout())
        }))
    }
}

/// Finds the strategy for `play`, `tournament` or `cards`, and warns if it would spin on too few cores.
pub fn choose<'a>(catalog: &'a Catalog, name: &str, players: usize) -> Result<&'a Strategy> {
    let strategy = catalog.find(name).map_err(Error::msg)?;
    terminal::warn_of_spinning(std::slice::from_ref(&strategy.name), players + 1, measure::cores());
    Ok(strategy)
}

/// Opens the queues of such a game. No supervisor watches it, so a plugged-in queue is checked first: a lost
/// number would hang the game.
pub fn open(
    catalog: &Catalog,
    strategy: &Strategy,
    game: &Workload,
    players: usize,
) -> Result<Lanes, ThreadError> {
    let case = Case::new(game.name.parse().map_err(ThreadError::Refused)?, players, 1);
    let spec = CellSpec { strategy: strategy.name.clone(), case, may_reorder: true };
    let never = AtomicBool::new(false);
    let mut context = Context::new(catalog, &never);
    let is_plugged_in = catalog.queue(&strategy.name).is_some_and(|queue| queue.is_plugged_in());
    let checked = if is_plugged_in { CheckJob(spec.clone()).run(&mut context).map(drop) } else { Ok(()) };
    match checked.and_then(|()| trial::fit(&mut context, &spec)) {
        Ok(fit) => fit.open(&case),
        Err(JobError::Queue { reason, .. }) => Err(ThreadError::Fault(reason)),
        Err(JobError::Refused(cause)) => Err(ThreadError::Refused(cause)),
        Err(JobError::Interrupted) => Err(ThreadError::Closed),
    }
}
