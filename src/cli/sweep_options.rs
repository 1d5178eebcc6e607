//! The options that `sweep` and `duel` share.

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use croupier_core::{
    spec::{Seed, Shard, duration, limits},
    workload::{Axis, Game},
};

use crate::{
    report::axis_values::AxisValues,
    sweep::{DEFAULT_SAMPLE, PlanRequest, StrategyRequest},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Cases")]
pub struct PlanOptions {
    /// The game or load to play [default: numbers, or stream if a plug-in can play only that]
    #[arg(long, visible_alias = "workload")]
    #[arg(value_parser = PossibleValuesParser::new(Game::all().map(|game| game.name)).try_map(|name| name.parse::<Game>()))]
    game: Option<Game>,
    /// Players, or a stream's receivers. Lists take 2,4,8 and 2..8 and 2..20+6 and 2..64x2 [default: 2,4,8,16,
    /// and on up to twice the cores; for cards, 3; for a stream, 1,4]
    #[arg(short, long = "receivers", value_name = "LIST", value_parser = axis(Axis::N))]
    n: Option<AxisValues>,
    /// Numbers, rounds, items or round trips in a game. Counts take 10k, 1M, 1e6 and 1_000
    /// [default: 100,10k; for a stream and oneshot, 10k; for cards, ping-pong and --rate auto, 100]
    #[arg(short, value_name = "LIST", value_parser = axis(Axis::T))]
    t: Option<AxisValues>,
    /// Threads that send a stream's items [default: 1,4]
    #[arg(long, value_name = "LIST", value_parser = axis(Axis::Senders))]
    senders: Option<AxisValues>,
    /// Items that a load's queue holds: a count, 0 (a rendezvous) or unbounded [default: 1024; for ping-pong and oneshot, 1]
    #[arg(long, value_name = "LIST", value_parser = axis(Axis::Capacity))]
    capacity: Option<AxisValues>,
    /// Bytes in a load's items: 4, 16, 64 or 256 inline, or heap:SIZE, up to heap:1MiB [default: 4]
    #[arg(long, value_name = "LIST", value_parser = axis(Axis::Payload))]
    payload: Option<AxisValues>,
    /// While holding a number x, or an item with x from 1 to 40: 0, 2us (busy), sleep (1 + x ms) or
    /// sleep:10us (1 + x of that unit)
    #[arg(long, value_name = "LIST", default_value = "0", value_parser = axis(Axis::Work))]
    work: Option<AxisValues>,
    /// Busy work that a stream's sender does for each item before it sends it, like 100ns [default: 0]
    #[arg(long, value_name = "LIST", value_parser = axis(Axis::SendWork))]
    send_work: Option<AxisValues>,
    /// The same as --work 0
    #[arg(long, conflicts_with = "work")]
    zero_sleep: bool,
    /// A stream's receiver waits for one item, and then takes up to this many in all. Senders hand over
    /// up to this many at once [default: 1]
    #[arg(long, value_name = "LIST", value_parser = axis(Axis::Batch))]
    batch: Option<AxisValues>,
    /// Done by a stream's receiver once for each batch: 0, 200us (busy) or sleep:200us [default: 0]
    #[arg(long, value_name = "LIST", value_parser = axis(Axis::Flush))]
    flush: Option<AxisValues>,
    /// What a stream's sender does if the queue is full: wait, or drop (try once, and count the item as lost) [default: wait]
    #[arg(long, value_name = "LIST", value_parser = axis(Axis::WhenFull))]
    when_full: Option<AxisValues>,
    /// own, or cloned: a stream's sender clones its end for each item, and drops the clone after it [default: own]
    #[arg(long, value_name = "LIST", value_parser = axis(Axis::Ends))]
    ends: Option<AxisValues>,
    /// tokio's worker threads, for strategies with tasks; 1 is its current-thread runtime. With it, --strategy defaults
    /// to all/async [default: cores]
    #[arg(long, value_name = "LIST", value_parser = axis(Axis::RuntimeThreads))]
    runtime_threads: Option<AxisValues>,
    /// Keep to a schedule of so many numbers, items or round trips a second, over all senders and tables.
    /// `auto` finds the highest rate that meets --p99
    #[arg(long, value_name = "LIST", default_value = "none", value_parser = axis(Axis::Rate))]
    rate: Option<AxisValues>,
    /// With --rate auto, the limit on the 99th percentile of the time from when an item is due until it arrives
    #[arg(long, value_name = "D", value_parser = latency_target)]
    p99: Option<u64>,
    /// Under --rate, a load's sender sends this many back to back [default: 1]
    #[arg(long, value_name = "LIST", value_parser = axis(Axis::Burst))]
    burst: Option<AxisValues>,
    /// none, spread (a core for each thread in turn) or dealer (the dealer, or the senders, on cores of their own)
    #[arg(long, value_name = "LIST", default_value = "none", value_parser = axis(Axis::Pin))]
    pin: Option<AxisValues>,
    /// Seeded games played at once
    #[arg(long, value_name = "LIST", default_value = "1", value_parser = axis(Axis::Tables))]
    tables: Option<AxisValues>,
    /// Threads that only burn CPU beside each trial, as other programs would
    #[arg(long, value_name = "LIST", default_value = "0", value_parser = axis(Axis::Busy))]
    busy: Option<AxisValues>,
    /// Run the I-th of K shares of the cases, counting from 0; `merge` joins them
    #[arg(long, value_name = "I/K", requires_all = ["seed", "output"])]
    shard: Option<Shard>,

    /// QUEUE/WAIT. `array` means array/adaptive; array/all, all/park and all expand; a name given
    /// twice runs twice [default: any plug-ins, and array,mutex,mutex/condvar for the games, with
    /// croupier/recv,channel/recv for numbers; else array,mutex/condvar,std/recv,channel/recv,flume/recv,croupier/recv.
    /// With --features crates, the strongest of those crates play too]
    #[arg(long, help_heading = "Strategies", value_name = "LIST", value_delimiter = ',')]
    strategy: Vec<String>,
    /// What ratios are taken against [default: mutex/condvar if listed, else the first]
    #[arg(long, help_heading = "Strategies", value_name = "NAME")]
    baseline: Option<String>,
    /// Queues to measure, and label, though they are not FIFO
    #[arg(long, help_heading = "Strategies", value_name = "LIST", value_delimiter = ',')]
    allow_reorder: Vec<String>,

    /// Trials a cell; an interval needs 6. A probe of --rate auto takes 2 to 7, and no more than this [default: 20]
    #[arg(long, value_name = "K", help_heading = "Measuring")]
    #[arg(value_parser = limits::counter("the number of trials", limits::TRIALS))]
    trials: Option<u64>,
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

fn axis(axis: Axis) -> impl Fn(&str) -> Result<AxisValues> + Clone {
    move |text| AxisValues::parse(axis, text)
}

fn latency_target(text: &str) -> Result<u64> {
    match duration::parse(text)? {
        0 => bail!("no latency is as low as 0; give a limit like 2ms"),
        ns => Ok(ns),
    }
}

pub fn time_limit(text: &str) -> Result<u64> {
    match duration::parse(text)? {
        0 => bail!("nothing fits in a timeout of 0; use a longer one, like 60s"),
        ns => Ok(ns),
    }
}

impl From<PlanOptions> for PlanRequest {
    fn from(options: PlanOptions) -> PlanRequest {
        let axes = [
            options.n,
            options.t,
            options.senders,
            options.capacity,
            options.payload,
            options.work,
            options.send_work,
            options.batch,
            options.flush,
            options.rate,
            options.burst,
            options.pin,
            options.tables,
            options.busy,
            options.when_full,
            options.ends,
            options.runtime_threads,
        ];
        let trimmed = |names: Vec<String>| names.iter().map(|name| name.trim().into()).collect();
        PlanRequest {
            game: options.game,
            axes: axes.into_iter().flatten().collect(),
            p99_ns: options.p99,
            shard: options.shard,
            strategies: StrategyRequest {
                strategy: trimmed(options.strategy),
                baseline: options.baseline,
                allow_reorder: trimmed(options.allow_reorder),
            },
            trials: options.trials.map(|trials| trials as u32),
            games: options.games,
            seed: options.seed,
            sample: options.sample,
            timeout_ns: options.timeout,
            resumed: None,
        }
    }
}
