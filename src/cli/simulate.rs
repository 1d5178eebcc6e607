//! `croupier simulate` plays many number games on a virtual clock, and prints each seat's chances.

use anyhow::Result;
use croupier_core::{
    os,
    spec::{Seed, limits},
    workload::numbers::simulate::Simulation,
};

use super::{Exit, terminal};
use crate::{console::Console, render::odds::Odds};

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  croupier simulate 4 10 --games 1M
  croupier simulate 8 100 --seed 7 --json"
)]
pub struct Args {
    /// Players, 2 to 1,024
    #[arg(value_parser = limits::players)]
    n: usize,
    /// Numbers dealt in a game
    #[arg(value_parser = limits::numbers)]
    t: u64,
    /// Games to play
    #[arg(long, value_name = "G", default_value = "100k")]
    #[arg(value_parser = limits::counter("the number of games", limits::GAMES))]
    games: u64,
    /// Fixes every deal and every race, and so the output [default: random, printed]
    #[arg(long)]
    seed: Option<Seed>,
    /// Threads to use; the output does not depend on it [default: one for each core]
    #[arg(long, short, value_parser = limits::counter("the number of jobs", limits::THREADS))]
    jobs: Option<u64>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, console: &dyn Console) -> Result<Exit> {
    let seed = args.seed.unwrap_or_else(Seed::random);
    let simulation = Simulation { players: args.n, numbers: args.t, games: args.games, seed };
    terminal::announce(console, seed);
    let bar = terminal::progress_bar("games");
    bar.set_length(args.games);
    let results =
        simulation.run(args.jobs.map_or_else(os::cores, |jobs| jobs as usize), &|games| bar.inc(games));
    bar.finish_and_clear();
    let odds = Odds::new(&simulation, &results?);
    console.print(&if args.json { serde_json::to_string_pretty(&odds)? + "\n" } else { odds.table() })?;
    Ok(Exit::Success)
}
