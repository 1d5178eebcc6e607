//! `croupier audit` searches queues for faults.

use std::time::Duration;

use anyhow::{Error, Result, bail, ensure};
use serde_json::json;

use super::{
    Exit, choice,
    interrupt::Interrupt,
    sweep_options::time_limit,
    terminal,
    workers::{Program, WorkerOptions},
};
use crate::{
    audit::{
        Kind, Order, Part, Replay, Search, SearchOptions, Verdict,
        output::{self, Commands},
    },
    catalog::Catalog,
    spec::{Seed, duration},
    strategy::name::queue_of,
    text::shell_quoted,
    worker::JobError,
};

/// These are the arguments of `croupier audit`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  croupier audit
  croupier audit flume std --for 1min --json
  croupier audit ring --lock-free

Exit codes: 0 no fault found, 1 a fault, 2 bad input, or --lock-free could not be tested.")]
pub struct Args {
    /// Queues to audit [default: the plug-ins, or with none every built-in queue]
    #[arg(value_name = "NAME", value_delimiter = ',')]
    names: Vec<String>,
    /// How long to search each queue. Shrinking what is found may take up to twice as long again
    #[arg(long = "for", value_name = "D", default_value = "10s", value_parser = time_limit)]
    time: u64,
    /// Fixes the scenarios, though not how their threads interleave [default: random, printed]
    #[arg(long, value_name = "S")]
    seed: Option<Seed>,
    /// Queues that need keep order only for each sender [default, if given alone: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', num_args = 0..=1, default_missing_value = "all")]
    allow_reorder: Vec<String>,
    /// Make it a fault if a thread that is stopped inside a try_ call can hold another's up
    #[arg(long)]
    lock_free: bool,
    /// Play the small tests in every schedule with up to this many preemptions, as far as the time allows
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = clap::value_parser!(u8).range(..=9))]
    preemptions: u8,
    /// Play again exactly the schedule that a fault's story gives. It must be from this same build
    #[arg(long, value_name = "SCHEDULE", conflicts_with = "lock_free")]
    replay: Option<String>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// For tests: play this many scenarios, each a fixed number of times, however long that takes
    #[arg(long, value_name = "N", hide = true)]
    scenarios: Option<u64>,
    /// For tests: stop at the first fault or note of one of these kinds
    #[arg(long, value_name = "KINDS", hide = true, value_delimiter = ',')]
    until: Vec<Kind>,
    /// For tests: do only this part of the search
    #[arg(long, value_name = "PART", hide = true, value_parser = choice([
        ("experiments", Part::Experiments), ("wraps", Part::Wraps), ("one-thread", Part::OneThread),
        ("progress", Part::Progress), ("schedules", Part::Schedules), ("threads", Part::Threads),
    ]))]
    only: Option<Part>,
    #[command(flatten)]
    workers: WorkerOptions,
}

/// The queues that `names` mean, each once.
fn queues(catalog: &Catalog, names: &[String]) -> Result<Vec<String>> {
    let mut queues = Vec::new();
    for strategy in catalog.expand(names).map_err(Error::msg)? {
        let queue = queue_of(&strategy).to_owned();
        if !queues.contains(&queue) {
            queues.push(queue);
        }
    }
    Ok(queues)
}

/// The queues that are audited when none is named.
fn default_names(catalog: &Catalog) -> Vec<String> {
    let plugged_in = catalog.outline().plugged_in;
    if plugged_in.is_empty() { vec!["all".into()] } else { plugged_in }
}

/// How this program was started, quoted for a shell.
pub fn program_name() -> String {
    shell_quoted(&std::env::args_os().next().unwrap_or("croupier".into()).to_string_lossy())
}

fn commands(queue: &str, options: &SearchOptions) -> Commands {
    let flags = [
        (options.order != Order::Total, " --allow-reorder".into()),
        (options.must_be_lock_free, " --lock-free".into()),
        (options.preemptions != 1, format!(" --preemptions {}", options.preemptions)),
    ];
    let same_search = format!(
        "{} audit {} --seed {} --for {}{}",
        program_name(),
        shell_quoted(queue),
        options.seed,
        duration::spell(options.time.as_nanos() as u64),
        flags.into_iter().filter_map(|(is_given, flag)| is_given.then_some(flag)).collect::<String>()
    );
    Commands { program: program_name(), same_search }
}

/// Reads a schedule, and refuses one that this build cannot play or that is of another queue than was named.
fn read_replay(text: &str, named: &[String]) -> Result<Replay> {
    let replay: Replay = text.parse().map_err(Error::msg)?;
    ensure!(
        replay.is_of_this_build(),
        "that schedule is from another build, where the instructions lie elsewhere; run that same executable, or audit again for a new schedule"
    );
    ensure!(
        named.is_empty() || named == [replay.queue.clone()],
        "that schedule is of {}; name that queue or none",
        replay.queue
    );
    Ok(replay)
}

pub fn run(args: Args, program: &Program) -> Result<Exit> {
    let named = queues(&program.catalog, &args.names)?;
    let replay = args.replay.as_deref().map(|text| read_replay(text, &named)).transpose()?;
    let audited = match &replay {
        Some(replay) => vec![replay.queue.clone()],
        None if named.is_empty() => queues(&program.catalog, &default_names(&program.catalog))?,
        None => named,
    };
    let relaxed = queues(&program.catalog, &args.allow_reorder)?;
    let seed = args.seed.unwrap_or_else(Seed::random);
    let interrupt = Interrupt::catch();
    let mut workers = args.workers.start(program, interrupt.flag());
    if replay.is_none() {
        terminal::announce(seed);
    }

    let mut results = Vec::new();
    let mut exit = Exit::Success;
    let mut untested = None;
    for queue in &audited {
        let is_relaxed = relaxed.contains(queue) || program.catalog.promises_order_by_sender(queue);
        let order = if is_relaxed { Order::BySender } else { Order::Total };
        let options = SearchOptions {
            scenarios: args.scenarios,
            until: args.until.clone().leak(),
            only: args.only,
            preemptions: args.preemptions.into(),
            must_be_lock_free: args.lock_free,
            ..SearchOptions::new(seed, Duration::from_nanos(args.time), order)
        };
        let searched = match &replay {
            Some(replay) => Search::replay(&mut workers, replay, options),
            None => Search::run(&mut workers, queue, options),
        };
        let result = match searched {
            Ok(result) => result,
            Err(JobError::Refused(cause) | JobError::Queue { reason: cause, .. }) => bail!(cause),
            Err(JobError::Interrupted) => {
                exit = Exit::Interrupted;
                break;
            }
        };
        if !result.passed() {
            exit = Exit::Finding;
        }
        if args.lock_free && result.progress.verdict == Verdict::Untested {
            untested = Some(format!(
                "whether {queue} is lock-free could not be tested, because {}",
                result.progress.why.as_deref().unwrap_or_default()
            ));
        }
        let commands = commands(queue, &options);
        match (args.json, &replay) {
            (true, _) => results.push(output::json(&result, &commands)),
            (false, Some(_)) => terminal::print(&output::faults_text(&result, &commands))?,
            (false, None) => terminal::print(&(output::text(&result, &commands) + "\n"))?,
        }
    }
    let whole = json!({
        "format": "croupier-audit",
        "version": 1,
        "complete": exit != Exit::Interrupted,
        "seed": seed,
        "queues": results,
    });
    match (args.json, exit) {
        (true, _) => terminal::print(&format!("{whole:#}\n"))?,
        (false, Exit::Success) if replay.is_none() => terminal::print(
            "A pass proves nothing: a race may need more time, more cores or weaker memory ordering than this.\n",
        )?,
        _ => {}
    }
    untested.filter(|_| exit == Exit::Success).map_or(Ok(exit), |cause| bail!(cause))
}
