//! `croupier audit` searches queues for faults.

use std::time::Duration;

use anyhow::{Error, Result, bail};
use serde_json::json;

use super::{
    Exit,
    interrupt::Interrupt,
    sweep_options::time_limit,
    terminal,
    workers::{Program, WorkerOptions},
};
use crate::{
    audit::{FaultKind, Order, Search, SearchOptions, output},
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

Exit codes: 0 no fault found, 1 a fault, 2 bad input.")]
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
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// For tests: play this many scenarios, each a fixed number of times, however long that takes
    #[arg(long, value_name = "N", hide = true)]
    scenarios: Option<u64>,
    /// For tests: stop at the first fault of this kind
    #[arg(long, value_name = "KIND", hide = true)]
    until: Option<FaultKind>,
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

/// The command that runs the same search again.
fn command_line(queue: &str, seed: Seed, time_ns: u64, order: Order) -> String {
    let program = std::env::args_os().next().unwrap_or("croupier".into());
    format!(
        "{} audit {} --seed {seed} --for {}{}",
        shell_quoted(&program.to_string_lossy()),
        shell_quoted(queue),
        duration::spell(time_ns),
        if order == Order::Total { "" } else { " --allow-reorder" }
    )
}

pub fn run(args: Args, program: &Program) -> Result<Exit> {
    let names = if args.names.is_empty() { default_names(&program.catalog) } else { args.names };
    let audited = queues(&program.catalog, &names)?;
    let relaxed = queues(&program.catalog, &args.allow_reorder)?;
    let seed = args.seed.unwrap_or_else(Seed::random);
    let interrupt = Interrupt::catch();
    let mut workers = args.workers.start(program, interrupt.flag());
    terminal::announce(seed);

    let mut results = Vec::new();
    let mut exit = Exit::Success;
    for queue in &audited {
        let is_relaxed = relaxed.contains(queue) || program.catalog.promises_order_by_sender(queue);
        let order = if is_relaxed { Order::BySender } else { Order::Total };
        let options = SearchOptions {
            scenarios: args.scenarios,
            until: args.until,
            ..SearchOptions::new(seed, Duration::from_nanos(args.time), order)
        };
        let result = match Search::run(&mut workers, queue, options) {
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
        let again = command_line(queue, seed, args.time, order);
        if args.json {
            results.push(output::json(&result, &again));
        } else {
            terminal::print(&(output::text(&result, &again) + "\n"))?;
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
        (false, Exit::Success) => terminal::print(
            "A pass proves nothing: a race may need more time, more cores or weaker memory ordering than this.\n",
        )?,
        _ => {}
    }
    Ok(exit)
}
