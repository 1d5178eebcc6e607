//! From the options of `sweep` to a plan.

use anyhow::{Error, Result, bail};

use super::choice;
use crate::{
    catalog::{Catalog, DEFAULT_BASELINE, DEFAULT_STRATEGY},
    spec::{Game, Pin, Plan, Seed, Shard, Work, duration, limits, list, queue_of},
};

/// An alias, so that clap takes the whole list as one value.
type List<T> = Vec<T>;

#[derive(clap::Args)]
pub struct PlanOptions {
    /// The game to play
    #[arg(long, default_value = "numbers", help_heading = "Cases")]
    #[arg(value_parser = choice([Game::Numbers, Game::Cards].map(|game| (game.name(), game))))]
    game: Game,
    /// Players. Lists take 2,4,8 and 2..8 and 2..64x2 [default: 2,4,8,16; for cards, 3]
    #[arg(short, value_name = "LIST", help_heading = "Cases")]
    #[arg(value_parser = |text: &str| list::counts(text, |n| Ok(usize::try_from(n).unwrap_or(usize::MAX))))]
    n: Option<List<usize>>,
    /// Numbers dealt in a game, or rounds of cards. Counts take 10k, 1M, 1e6 and 1_000 [default: 100,10k; for cards, 100]
    #[arg(short, value_name = "LIST", help_heading = "Cases")]
    #[arg(value_parser = |text: &str| list::counts(text, limits::check_numbers))]
    t: Option<List<u64>>,
    /// While holding a number x: 0, 2us (busy), sleep (1 + x ms) or sleep:10us (1 + x of that unit)
    #[arg(long, value_name = "LIST", default_value = "0", value_parser = each::<Work>, help_heading = "Cases")]
    work: List<Work>,
    /// The same as --work 0
    #[arg(long, conflicts_with = "work", help_heading = "Cases")]
    zero_sleep: bool,
    /// Deal on a fixed schedule, in numbers a second over all tables
    #[arg(long, value_name = "LIST", default_value = "none", value_parser = rates, help_heading = "Cases")]
    rate: List<Option<u64>>,
    /// none, spread (a core for each thread in turn) or dealer (the dealer gets a core to itself)
    #[arg(long, value_name = "LIST", default_value = "none", value_parser = each::<Pin>, help_heading = "Cases")]
    pin: List<Pin>,
    /// Seeded games played at once
    #[arg(long, value_name = "LIST", default_value = "1", help_heading = "Cases")]
    #[arg(value_parser = |text: &str| list::counts(text, |tables| limits::within("the number of tables", tables, limits::THREADS).map(|tables| tables as usize)))]
    tables: List<usize>,

    /// QUEUE/WAIT. `array` means array/adaptive; array/all, all/park and all expand; a name given
    /// twice runs twice [default: array/adaptive,mutex/adaptive,mutex/condvar and any plugged-in queues]
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Strategies")]
    strategy: Vec<String>,
    /// What ratios are taken against [default: mutex/condvar if listed, else the first]
    #[arg(long, value_name = "NAME", help_heading = "Strategies")]
    baseline: Option<String>,
    /// Queues to measure, and label, though they are not FIFO
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Strategies")]
    allow_reorder: Vec<String>,

    /// Trials a cell; an interval needs 6
    #[arg(long, value_name = "K", default_value = "30", help_heading = "Measuring")]
    #[arg(value_parser = limits::counter("the number of trials", limits::TRIALS))]
    trials: u64,
    /// Games a trial [default: enough to fill 20 ms]
    #[arg(long, value_name = "G", help_heading = "Measuring")]
    #[arg(value_parser = limits::counter("the number of games", limits::GAMES))]
    games: Option<u64>,
    /// Fixes every deal [default: random, printed]
    #[arg(long, value_name = "S", help_heading = "Measuring")]
    pub seed: Option<Seed>,
    /// Time about one move in K, chosen at random
    #[arg(long, value_name = "K", default_value = "64", help_heading = "Measuring")]
    #[arg(value_parser = limits::counter("the sampling interval", limits::SAMPLE))]
    sample: u64,
    /// The longest that one trial may take
    #[arg(long, value_name = "D", default_value = "60s", value_parser = timeout, help_heading = "Measuring")]
    timeout: u64,
    /// Run the I-th of K shares of the cases, counting from 0; `merge` joins them
    #[arg(long, value_name = "I/K", requires_all = ["seed", "output"], help_heading = "Cases")]
    shard: Option<Shard>,
}

fn each<T: std::str::FromStr<Err = String> + PartialEq>(text: &str) -> Result<Vec<T>, String> {
    list::expanded(text, |item| Ok(vec![item.parse()?]))
}

fn rates(text: &str) -> Result<Vec<Option<u64>>, String> {
    list::expanded(text, |item| match item.trim_end_matches("/s") {
        "none" => Ok(vec![None]),
        range => list::range(range)?
            .into_iter()
            .map(|rate| limits::within("the rate", rate, limits::RATE).map(Some))
            .collect(),
    })
}

fn timeout(text: &str) -> Result<u64, String> {
    match duration::parse(text)? {
        0 => Err("no trial fits in a timeout of 0; use a longer one, like 60s".into()),
        ns => Ok(ns),
    }
}

impl PlanOptions {
    pub fn plan(self, catalog: &Catalog) -> Result<Plan> {
        let trimmed =
            |names: &[String]| -> Vec<String> { names.iter().map(|name| name.trim().into()).collect() };
        let mut names = trimmed(&self.strategy);
        if names.is_empty() {
            names = [DEFAULT_STRATEGY, "mutex/adaptive", DEFAULT_BASELINE].map(String::from).into();
            names.extend(
                catalog.queues.iter().filter(|queue| queue.plugged_in).map(|queue| queue.name.clone()),
            );
        }
        let strategies = catalog.expand(&names).map_err(Error::msg)?;
        let listed = |name: &str| strategies.iter().find(|listed| *listed == name).cloned();
        let baseline = match &self.baseline {
            Some(name) => match listed(name).or(listed(&catalog.find(name).map_err(Error::msg)?.name)) {
                Some(baseline) => baseline,
                None => bail!("the baseline {name} is not among the strategies; add it to --strategy"),
            },
            None => listed(DEFAULT_BASELINE).unwrap_or(strategies[0].clone()),
        };
        let relaxed = catalog.expand(&trimmed(&self.allow_reorder)).map_err(Error::msg)?;
        let mut allow_reorder: Vec<_> = relaxed.iter().map(|name| queue_of(name).to_owned()).collect();
        allow_reorder.sort();
        allow_reorder.dedup();
        let (default_n, default_t) = match self.game {
            Game::Numbers => (vec![2, 4, 8, 16], vec![100, 10_000]),
            Game::Cards => (vec![3], vec![100]),
        };
        Ok(Plan {
            seed: self.seed.unwrap_or_else(Seed::random),
            game: self.game,
            n: self.n.unwrap_or(default_n),
            t: self.t.unwrap_or(default_t),
            work: self.work,
            rate: self.rate,
            pin: self.pin,
            tables: self.tables,
            strategies,
            baseline,
            allow_reorder,
            trials: self.trials as u32,
            games: self.games,
            sample: self.sample,
            timeout_ns: self.timeout,
            shard: self.shard,
        })
    }
}
