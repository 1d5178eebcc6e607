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
    audit::{Order, output, search::Search},
    catalog::Catalog,
    spec::{Seed, duration},
    strategy::name::queue_of,
    text::shell_quoted,
    worker::JobError,
};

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
    #[command(flatten)]
    workers: WorkerOptions,
}

/// The queues that `names` mean, each once.
fn queues(catalog: &Catalog, names: &[String]) -> Result<Vec<String>> {
    let mut queues = Vec::new();
    for strategy in catalog.expand(names).map_err(Error::msg)? {
        let queue = queue_of(&strategy).to_owned();
        queues.extend((!queues.contains(&queue)).then_some(queue));
    }
    Ok(queues)
}

pub fn run(args: Args, program: &Program) -> Result<Exit> {
    let plugged_in = Some(program.catalog.outline().plugged_in).filter(|names| !names.is_empty());
    let names =
        Some(args.names).filter(|names| !names.is_empty()).or(plugged_in).unwrap_or(vec!["all".into()]);
    let (names, relaxed) =
        (queues(&program.catalog, &names)?, queues(&program.catalog, &args.allow_reorder)?);
    let (seed, interrupt) = (args.seed.unwrap_or_else(Seed::random), Interrupt::catch());
    let mut workers = args.workers.start(program, interrupt.flag());
    terminal::announce(seed);

    let (mut results, mut exit) = (Vec::new(), Exit::Success);
    for queue in &names {
        let (order, flag) =
            if relaxed.contains(queue) { (Order::BySender, " --allow-reorder") } else { (Order::Total, "") };
        let audit = match (Search {
            workers: &mut workers,
            queue,
            seed,
            time: Duration::from_nanos(args.time),
            order,
        })
        .run()
        {
            Ok(audit) => audit,
            Err(JobError::Refused(cause) | JobError::Queue { reason: cause, .. }) => bail!(cause),
            Err(JobError::Interrupted) => {
                exit = Exit::Interrupted;
                break;
            }
        };
        let program =
            std::env::args_os().next().map_or("croupier".into(), |path| path.to_string_lossy().into_owned());
        let again = format!(
            "{} audit {} --seed {seed} --for {}{flag}",
            shell_quoted(&program),
            shell_quoted(queue),
            duration::spell(args.time)
        );
        exit = if audit.findings.is_empty() { exit } else { Exit::Finding };
        match args.json {
            true => results.push(output::json(&audit, &again)),
            false => terminal::print(&(output::text(&audit, &again) + "\n"))?,
        }
    }
    let whole = json!({"format": "croupier-audit", "version": 1, "complete": exit != Exit::Interrupted, "seed": seed, "queues": results});
    match (args.json, exit) {
        (true, _) => terminal::print(&format!("{whole:#}\n"))?,
        (false, Exit::Success) => terminal::print(
            "A pass proves nothing: a race may need more time, more cores or weaker memory ordering than this.\n",
        )?,
        _ => {}
    }
    Ok(exit)
}
