//! `croupier audit` searches queues for faults.

use std::time::Duration;

use anyhow::{Result, ensure};
use croupier_audit::{Audit, AuditError, AuditedQueue, Invocation, Kind, Part, Replay, SearchOptions};
use croupier_core::{adapter::Order, catalog::Catalog, spec::Seed, strategy::name::queue_of};
use serde_json::json;

use super::{
    Exit, Program, choice,
    interrupt::Interrupt,
    sweep_options::time_limit,
    terminal,
    workers::{WorkerOptions, warn_of_no_worker},
};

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
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = clap::value_parser!(u8).range(..=SearchOptions::MOST_PREEMPTIONS as i64))]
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
    for strategy in catalog.expand(names)? {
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

pub fn audited(catalog: &Catalog, queue: &str) -> AuditedQueue {
    AuditedQueue { flavours: catalog.queue(queue).map_or(Vec::new(), |queue| queue.erased_flavours.clone()) }
}

/// Reads a schedule, and refuses one that this build cannot play or that is of another queue than was named.
fn read_replay(text: &str, named: &[String]) -> Result<Replay> {
    let replay: Replay = text.parse()?;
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
    let Program { catalog, console, .. } = *program;
    let named = queues(catalog, &args.names)?;
    let replay = args.replay.as_deref().map(|text| read_replay(text, &named)).transpose()?;
    let chosen = match &replay {
        Some(replay) => vec![replay.queue.clone()],
        None if named.is_empty() => queues(catalog, &default_names(catalog))?,
        None => named,
    };
    let relaxed = queues(catalog, &args.allow_reorder)?;
    let seed = args.seed.unwrap_or_else(Seed::random);
    let interrupt = Interrupt::catch();
    if replay.is_none() {
        terminal::announce(console, seed);
    }

    let mut results = Vec::new();
    let mut exit = Exit::Success;
    let mut untested = None;
    for queue in &chosen {
        let order = if relaxed.contains(queue) { Order::BySender } else { Order::Total };
        let options = SearchOptions {
            scenarios: args.scenarios,
            until: args.until.clone().leak(),
            only: args.only,
            preemptions: args.preemptions.into(),
            must_be_lock_free: args.lock_free,
            ..SearchOptions::new(seed, Duration::from_nanos(args.time), order)
        };
        let audit = args
            .replay
            .iter()
            .fold(Audit::with_options(queue, audited(catalog, queue), options), Audit::replay);
        let audit = if args.workers.has_processes(program) { audit } else { audit.in_process() };
        let no_worker = |cause: String| {
            warn_of_no_worker(console, &cause);
            Ok(())
        };
        let report = match audit.run_as(Invocation::Command, interrupt.flag(), &no_worker) {
            Err(AuditError::Interrupted) => {
                exit = Exit::Interrupted;
                break;
            }
            made => made?,
        };
        if !report.faults().is_empty() {
            exit = Exit::Finding;
        }
        if !args.json {
            console.print(&format!("{report}{}", if replay.is_some() { "" } else { "\n" }))?;
        }
        untested = report.untested.or(untested);
        results.push(report.json);
    }
    let whole = json!({
        "format": "croupier-audit",
        "version": 1,
        "complete": exit != Exit::Interrupted,
        "seed": seed,
        "queues": results,
    });
    match (args.json, exit) {
        (true, _) => console.print(&format!("{whole:#}\n"))?,
        (false, Exit::Success) if replay.is_none() => console.print(
            "A pass proves nothing: a race may need more time, more cores or weaker memory ordering than this.\n",
        )?,
        _ => {}
    }
    untested.filter(|_| exit == Exit::Success).map_or(Ok(exit), |cause| Err(cause.into()))
}
