//! Parses the options of `sweep`, and turns them into a plan.

use anyhow::{Error, Result, ensure};
use clap::{
    Args, FromArgMatches,
    builder::{PossibleValuesParser, TypedValueParser},
};

use super::{strategy_options::StrategyArgs, terminal};
use crate::{
    catalog::Catalog,
    measure::usable_cores,
    report::Plan,
    spec::{Flush, Pin, Seed, Shard, Size, Work, duration, limits, list},
    strategy::name::queue_of,
    sweep::{self, CellRunner, DEFAULT_SAMPLE},
    workload::{Axis, Case, Game},
};

const SHORT_GAME: u64 = 100;

/// A `List` is a `Vec` under another name, so that clap parses the whole list as one value.
type List<T> = Vec<T>;

/// `PlanOptions` holds the options that choose a sweep's cases and say how they are measured.
#[derive(clap::Args)]
#[command(next_help_heading = "Cases")]
pub struct PlanOptions {
    /// The game or load to play [default: numbers, or stream if a plug-in can play only that]
    #[arg(long, visible_alias = "workload")]
    #[arg(value_parser = PossibleValuesParser::new(Game::all().map(|game| game.name)).try_map(|name| name.parse::<Game>()))]
    game: Option<Game>,
    /// Players, or a stream's receivers. Lists take 2,4,8 and 2..8 and 2..20+6 and 2..64x2 [default: 2,4,8,16,
    /// and on up to twice the cores; for cards, 3; for a stream, 1,4]
    #[arg(short, long = "receivers", value_name = "LIST")]
    #[arg(value_parser = |text: &str| list::counts(text, |n| Ok(usize::try_from(n).unwrap_or(usize::MAX))))]
    n: Option<List<usize>>,
    /// Numbers, rounds, items or round trips in a game. Counts take 10k, 1M, 1e6 and 1_000
    /// [default: 100,10k; for a stream, 10k; for cards, ping-pong and --rate auto, 100]
    #[arg(short, value_name = "LIST", value_parser = |text: &str| list::counts(text, limits::check_numbers))]
    t: Option<List<u64>>,
    /// Threads that send a stream's items [default: 1,4]
    #[arg(long, value_name = "LIST", value_parser = threads("the number of senders", limits::PLAYERS))]
    senders: Option<List<usize>>,
    /// Items that a load's queue holds: a count, 0 (a rendezvous) or unbounded [default: 1024; for ping-pong, 1]
    #[arg(long, value_name = "LIST", value_parser = capacities)]
    capacity: Option<List<Option<usize>>>,
    /// Bytes in a load's items: 4, 16, 64 or 256 inline, or heap:SIZE, up to heap:1MiB [default: 4]
    #[arg(long, value_name = "LIST", value_parser = each::<Size>)]
    payload: Option<List<Size>>,
    /// While holding a number x, or an item with x from 1 to 40: 0, 2us (busy), sleep (1 + x ms) or
    /// sleep:10us (1 + x of that unit)
    #[arg(long, value_name = "LIST", default_value = "0", value_parser = each::<Work>)]
    work: List<Work>,
    /// The same as --work 0
    #[arg(long, conflicts_with = "work")]
    zero_sleep: bool,
    /// A stream's receiver waits for one item, and then takes up to this many in all. Senders hand over
    /// up to this many at once [default: 1]
    #[arg(long, value_name = "LIST", value_parser = threads("a batch", limits::BATCH))]
    batch: Option<List<usize>>,
    /// Done by a stream's receiver once for each batch: 0, 200us (busy) or sleep:200us [default: 0]
    #[arg(long, value_name = "LIST", value_parser = each::<Flush>)]
    flush: Option<List<Flush>>,
    /// Keep to a schedule of so many numbers, items or round trips a second, over all senders and tables.
    /// `auto` finds the highest rate that meets --p99
    #[arg(long, value_name = "LIST", default_value = "none", value_parser = rates)]
    rate: List<Option<u64>>,
    /// With --rate auto, the limit on the 99th percentile of the time from when an item is due until it arrives
    #[arg(long, value_name = "D", value_parser = latency_target)]
    p99: Option<u64>,
    /// Under --rate, a load's sender sends this many back to back [default: 1]
    #[arg(long, value_name = "LIST")]
    #[arg(value_parser = |text: &str| list::counts(text, |burst| limits::within("a burst", burst, limits::NUMBERS)))]
    burst: Option<List<u64>>,
    /// none, spread (a core for each thread in turn) or dealer (the dealer, or the senders, on cores of their own)
    #[arg(long, value_name = "LIST", default_value = "none", value_parser = each::<Pin>)]
    pin: List<Pin>,
    /// Seeded games played at once
    #[arg(long, value_name = "LIST", default_value = "1", value_parser = threads("the number of tables", limits::THREADS))]
    tables: List<usize>,
    /// Threads that only burn CPU beside each trial, as other programs would
    #[arg(long, value_name = "LIST", default_value = "0")]
    #[arg(value_parser = |text: &str| list::counts(text, |busy| at_most("the number of busy threads", busy, limits::PLAYERS)))]
    busy: List<usize>,
    /// Run the I-th of K shares of the cases, counting from 0; `merge` joins them
    #[arg(long, value_name = "I/K", requires_all = ["seed", "output"])]
    shard: Option<Shard>,

    #[command(flatten)]
    pub strategies: StrategyArgs,

    /// Trials a cell; an interval needs 6. A probe of --rate auto takes 2 to 7, and no more than this
    #[arg(long, value_name = "K", default_value = "30", help_heading = "Measuring")]
    #[arg(value_parser = limits::counter("the number of trials", limits::TRIALS))]
    trials: u64,
    /// Games a trial [default: enough to fill 20 ms]
    #[arg(long, value_name = "G", help_heading = "Measuring")]
    #[arg(value_parser = limits::counter("the number of games", limits::GAMES))]
    games: Option<u64>,
    /// Fixes every deal [default: random, printed]
    #[arg(long, value_name = "S", help_heading = "Measuring")]
    seed: Option<Seed>,
    /// Time about one move in K, chosen at random. At the default, a slow cell is timed more
    /// densely, so that each trial has a p99, and a fast one less
    #[arg(long, value_name = "K", default_value_t = DEFAULT_SAMPLE, help_heading = "Measuring")]
    #[arg(value_parser = limits::counter("the sampling interval", limits::SAMPLE))]
    sample: u64,
    /// The longest that one trial may take
    #[arg(long, value_name = "D", default_value = "60s", value_parser = time_limit, help_heading = "Measuring")]
    timeout: u64,
}

fn each<T: std::str::FromStr<Err = String> + PartialEq>(text: &str) -> Result<Vec<T>, String> {
    list::expanded(text, |item| Ok(vec![item.parse()?]))
}

fn threads(what: &'static str, most: u64) -> impl Fn(&str) -> Result<Vec<usize>, String> + Clone {
    move |text| list::counts(text, |count| limits::within(what, count, most).map(|count| count as usize))
}

fn at_most(what: &str, count: u64, most: u64) -> Result<usize, String> {
    limits::within(what, count.max(1), most).map(|_| count as usize)
}

/// Parses a list of counts and ranges, in which the word `without` stands for `None`.
fn counts_or<T: PartialEq>(
    text: &str,
    without: &str,
    check: impl Fn(u64) -> Result<T, String>,
) -> Result<Vec<Option<T>>, String> {
    list::expanded(text, |item| match item.trim_end_matches("/s") {
        word if word == without => Ok(vec![None]),
        range => {
            let counts = list::range(range).map_err(|cause| format!("{cause}, or write {without}"))?;
            counts.into_iter().map(|count| check(count).map(Some)).collect()
        }
    })
}

/// `auto` gives an empty list.
fn rates(text: &str) -> Result<Vec<Option<u64>>, String> {
    match text.split(',').filter(|item| item.trim().eq_ignore_ascii_case("auto")).count() {
        0 => counts_or(text, "none", |rate| limits::within("the rate", rate, limits::RATE)),
        _ if text.contains(',') => {
            Err("`auto` chooses the rates itself, so it cannot be in a list; give it alone".into())
        }
        _ => Ok(Vec::new()),
    }
}

fn latency_target(text: &str) -> Result<u64, String> {
    match duration::parse(text)? {
        0 => Err("no latency is as low as 0; give a limit like 2ms".into()),
        ns => Ok(ns),
    }
}

/// A plan leaves out an axis that has only its default, so that it equals the plan of a release that lacked the axis.
fn unless_only<T: PartialEq>(values: Vec<T>, default: T) -> Vec<T> {
    if values == [default] { Vec::new() } else { values }
}

fn capacities(text: &str) -> Result<Vec<Option<usize>>, String> {
    counts_or(text, "unbounded", |capacity| at_most("the capacity", capacity, limits::CAPACITY))
}

pub fn time_limit(text: &str) -> Result<u64, String> {
    match duration::parse(text)? {
        0 => Err("nothing fits in a timeout of 0; use a longer one, like 60s".into()),
        ns => Ok(ns),
    }
}

/// The values of an axis that only some workloads have.
fn values<T: Clone>(game: Game, axis: Axis, given: &Option<Vec<T>>, default: &[T]) -> Result<Vec<T>> {
    let others = || crate::text::listed(Game::all().filter(|&game| axis.is_of(game)), usize::MAX);
    ensure!(
        given.is_none() || axis.is_of(game),
        "--game {game} has no {}, which is for {}; leave it out",
        axis.option(),
        others()
    );
    Ok(if axis.is_of(game) { given.clone().unwrap_or(default.into()) } else { Vec::new() })
}

/// The default values of N. In the number game they go on doubling, up to twice the cores.
fn default_n(game: Game, cores: usize) -> Vec<usize> {
    let mut values = game.defaults.n.to_vec();
    let most = if game == Game::default() { (2 * cores).min(limits::PLAYERS as usize) } else { 0 };
    while let Some(&last) = values.last().filter(|&&last| last < most) {
        values.push(most.min(2 * last));
    }
    values
}

impl PlanOptions {
    pub fn searches(&self) -> bool {
        self.rate.is_empty()
    }

    /// Reads `text` as the option for `axis` would. Each value is held in an otherwise default case.
    pub fn values_of(game: Game, axis: Axis, text: &str) -> Result<Vec<Case>> {
        let args = [format!("--game={game}"), format!("{}={text}", axis.option())];
        let command = PlanOptions::augment_args(clap::Command::new("").no_binary_name(true));
        // `--shard` refers to this option of the sweep.
        let command = command.arg(clap::Arg::new("output").long("output"));
        let matches = command.try_get_matches_from(args).map_err(|error| {
            Error::msg(
                std::error::Error::source(&error).map_or("that is no value".into(), ToString::to_string),
            )
        })?;
        let plan = PlanOptions::from_arg_matches(&matches)?.plan(&Catalog::built_in())?;
        let values = plan.axes().into_iter().filter(|(of, _)| *of == axis).flat_map(|(_, values)| values);
        let values: Vec<_> = values.collect();
        // A plan leaves out an axis that has only its default.
        Ok(if values.is_empty() { vec![Case::new(game, 1, 1)] } else { values })
    }

    /// Takes what was left open from a sweep that is being resumed, where an earlier release's default differs
    /// from today's. Any other difference is left to be refused.
    pub fn keep_the_defaults_of(&mut self, saved: &Plan) {
        self.seed.get_or_insert(saved.seed);
        self.strategies.keep_the_defaults_of(saved);
        if saved.game == Game::default() {
            self.game.get_or_insert(saved.game);
            self.n = self.n.take().or((saved.n == saved.game.defaults.n).then(|| saved.n.clone()));
        }
    }

    /// Chooses a stream, in the shapes that they have, if no game was named and the plug-ins cannot play the
    /// default one. That is so for a channel with a single receiver.
    pub fn suit_the_plug_ins(&mut self, catalog: &Catalog, runner: &mut CellRunner) -> Result<()> {
        let is_open = self.game.is_none() && self.n.is_none() && self.shard.is_none();
        if !is_open || self.cases_for_plug_ins(catalog, runner) != Some(Vec::new()) {
            return Ok(());
        }
        self.game = Some("stream".parse().map_err(Error::msg)?);
        let cases = self.cases_for_plug_ins(catalog, runner).unwrap_or_default();
        if cases.is_empty() {
            self.game = None;
            return Ok(());
        }
        terminal::note(
            "no plug-in can play the number game, in which every thread sends and receives, so this plays --game stream",
        );
        self.n = Some(Axis::N.stops(&cases).iter().map(|case| case.n).collect());
        self.senders = Some(Axis::Senders.stops(&cases).iter().filter_map(|case| case.senders).collect());
        Ok(())
    }

    /// The cases that some plug-in can play. `None` if none takes part, or if the options make no plan.
    fn cases_for_plug_ins(&self, catalog: &Catalog, runner: &mut CellRunner) -> Option<Vec<Case>> {
        let mut plan = self.plan(catalog).ok().filter(|plan| plan.check_limits().is_ok())?;
        plan.strategies.retain(|name| catalog.queue(name).is_some_and(|queue| queue.is_plugged_in()));
        // An error here comes again when the plan is made, and is reported then.
        let unplayable = sweep::find_unplayable(&plan, runner, None).ok()?;
        let mut cases = plan.every_case();
        let refusals = |case: &Case| unplayable.iter().filter(|known| known.cases.contains(case)).count();
        cases.retain(|case| refusals(case) < plan.strategies.len());
        (!plan.strategies.is_empty()).then_some(cases)
    }

    /// Makes the plan, with every strategy that was asked for. `StrategyArgs::drop_unplayable` sets its
    /// baseline.
    pub fn plan(&self, catalog: &Catalog) -> Result<Plan> {
        let game = self.game.unwrap_or_default();
        let defaults = &game.workload().defaults;
        ensure!(
            !self.searches() || self.p99.is_some(),
            "--rate auto needs a target to meet; add one, like --p99 2ms"
        );
        ensure!(
            self.searches() || self.p99.is_none(),
            "--p99 is the target of a search; add --rate auto, or leave it out"
        );
        let relaxed = catalog.expand(&self.strategies.allow_reorder).map_err(Error::msg)?;
        let mut allow_reorder: Vec<_> = relaxed.iter().map(|name| queue_of(name).to_owned()).collect();
        allow_reorder.sort_unstable();
        allow_reorder.dedup();
        Ok(Plan {
            seed: self.seed.unwrap_or_else(Seed::random),
            game,
            // The shards of one sweep may run on machines of different sizes.
            n: self
                .n
                .clone()
                .unwrap_or_else(|| default_n(game, if self.shard.is_some() { 1 } else { usable_cores() })),
            // A probe is whole games, so at a low rate only short ones fit.
            t: self.t.clone().unwrap_or(if self.searches() { vec![SHORT_GAME] } else { defaults.t.into() }),
            work: self.work.clone(),
            rate: self.rate.clone(),
            pin: self.pin.clone(),
            tables: self.tables.clone(),
            senders: values(game, Axis::Senders, &self.senders, &[1, 4])?,
            capacity: values(game, Axis::Capacity, &self.capacity, &[Some(defaults.capacity)])?,
            payload: values(game, Axis::Payload, &self.payload, &[Size::TOKEN])?,
            burst: values(game, Axis::Burst, &self.burst, &[1])?,
            busy: unless_only(self.busy.clone(), 0),
            batch: unless_only(values(game, Axis::Batch, &self.batch, &[1])?, 1),
            flush: unless_only(
                values(game, Axis::Flush, &self.flush, &[Flush::default()])?,
                Flush::default(),
            ),
            p99_ns: self.p99,
            strategies: self.strategies.strategies(game, catalog)?,
            baseline: String::new(),
            allow_reorder,
            trials: self.trials as u32,
            games: self.games,
            sample: self.sample,
            timeout_ns: self.timeout,
            shard: self.shard,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_n_goes_on_to_twice_the_cores() {
        let beyond_16 = |cores| default_n(Game::default(), cores).split_off(4);
        assert_eq!([2, 8, 12, 48].map(beyond_16), [&[][..], &[], &[24], &[32, 64, 96]]);
        assert_eq!(beyond_16(4_096).pop(), Some(1_024));
        assert_eq!(default_n("stream".parse().unwrap(), 64), [1, 4]);
    }
}
