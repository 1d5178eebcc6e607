//! `croupier duel` plays two builds against each other, and says whether the newer is slower.

use std::{
    ffi::OsString,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use clap::{CommandFactory, FromArgMatches};
use croupier_core::{spec::Seed, worker::JobError};

use super::{
    Exit, choice,
    compare::share,
    interrupt::Interrupt,
    sweep_options::{PlanOptions, time_limit},
    terminal,
};
use crate::{
    console::Console,
    files::Destination,
    render::{self, Format},
    report::duel::{CellPair, CellVerdict, DuelVerdict},
    sweep::{self, PlanRequest},
};

/// The default for `--trials` under `--fail-if-slower`. Fewer pairs can seldom give a few cells a verdict.
const GATE_PAIRS: u32 = 10;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  croupier duel ./old ./new --fail-if-slower 10%
  croupier duel ./old ./new --format markdown -o duel.json -- --game stream --strategy mine/recv

Exit codes: 0 passed, 1 a cell regressed or broke, 2 not settled in time, or bad input.")]
pub struct Args {
    /// An executable built on croupier, or a script that execs one
    old: PathBuf,
    /// The one to judge against it
    new: PathBuf,
    /// Play on until a slowdown this large is shown (exit 1) or ruled out (exit 0)
    #[arg(long, value_name = "PERCENT", value_parser = share, allow_hyphen_values = true)]
    fail_if_slower: Option<f64>,
    /// The longest to play
    #[arg(long = "for", value_name = "D", default_value = "60s", value_parser = time_limit)]
    limit: u64,
    /// Fixes the deals and the order of the trials [default: random, printed]
    #[arg(long, value_name = "S")]
    seed: Option<Seed>,
    /// The form of the result on standard output
    #[arg(long, default_value = "table", value_parser = choice([("table", Format::Table), ("markdown", Format::Markdown)]))]
    format: Format,
    /// Save a report, which `report` renders; - is standard output. A FILE that ends in .md, .csv
    /// or .html gets that format, and the report goes to FILE.json
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Overwrite an existing file
    #[arg(long)]
    force: bool,
    /// The cases and strategies, as for `sweep` [default: the plug-ins, if there are any]
    #[arg(last = true, value_name = "SWEEP OPTIONS")]
    options: Vec<OsString>,
}

/// These options choose the cases and strategies of a duel, as they do for `sweep`.
#[derive(clap::Parser)]
#[command(name = "croupier duel OLD NEW --", no_binary_name = true, allow_negative_numbers = true)]
struct SweepOptions {
    #[command(flatten)]
    plan: PlanOptions,
    #[arg(short, long, hide = true)]
    output: Option<OsString>,
}

pub fn run(mut args: Args, console: &dyn Console) -> Result<Exit> {
    let began = Instant::now();
    args.options.extend(args.seed.map(|seed| format!("--seed={seed}").into()));
    ensure!(
        !args.options.iter().any(|option| option.to_string_lossy().starts_with("--shard")),
        "a duel has no shards; leave out --shard"
    );
    let matches = match SweepOptions::command()
        .mut_arg("shard", |shard| shard.hide(true))
        .try_get_matches_from(&args.options)
    {
        Ok(matches) => matches,
        Err(usage) => return super::show_usage(&usage, console),
    };
    let SweepOptions { plan, output } = SweepOptions::from_arg_matches(&matches)?;
    let mut request = PlanRequest::from(plan);
    request.trials = request.trials.or(args.fail_if_slower.map(|_| GATE_PAIRS));
    ensure!(output.is_none(), "a duel's -o goes before the --");
    ensure!(
        !request.searches(),
        "a duel plays both builds at the same rates, so it cannot search; find the rate with `sweep --rate auto`, and then duel at that --rate"
    );
    let programs = [&*args.old, &args.new];
    let destination = args
        .output
        .as_deref()
        .map(|path| Destination::for_a_duel(path, args.force, &programs))
        .transpose()?;
    let interrupt = Interrupt::catch();
    let Some((mut duel, mut sides)) =
        sweep::duel_cells::lay_out(programs, request, interrupt.flag(), console)?
    else {
        return Ok(Exit::Interrupted);
    };
    duel.tolerance = args.fail_if_slower;
    sweep::duel::check_time(&duel, args.limit)?;

    terminal::announce(console, duel.plan.seed);
    let bar = terminal::progress_bar("seconds at most");
    let limit = Duration::from_nanos(args.limit);
    bar.set_length(limit.as_secs());
    let result = sweep::duel::run(&mut duel, &mut sides, began + limit, &mut |_| {
        bar.set_position(began.elapsed().as_secs())
    });
    bar.finish_and_clear();
    duel.complete = result.is_ok();
    if let Err(JobError::Refused(cause)) = &result {
        duel.error = Some(cause.clone());
    }
    duel.elapsed_ns = began.elapsed().as_nanos() as u64;
    duel.summarise();
    let text = render::duel::export(&duel, args.format)?;
    match destination {
        Some(destination) => destination.deliver_duel(&duel, &text, console)?,
        None => console.print(&text)?,
    }

    let any = |test: fn(&CellPair) -> bool| duel.cells.iter().any(test);
    match (result, duel.tolerance, duel.verdict) {
        (Err(JobError::Refused(cause)), ..) => bail!(cause),
        (Err(_), ..) => Ok(Exit::Interrupted),
        (_, _, DuelVerdict::Failed) => Ok(Exit::Finding),
        (_, Some(_), DuelVerdict::Unsettled) => bail!(render::duel::headline(&duel)),
        (_, None, _) if any(|pair| pair.outcome == CellVerdict::FailedBefore) => Ok(Exit::Finding),
        (_, None, _) if any(|pair| pair.speed.is_none()) => {
            bail!("the time ran out before every cell had played; give it longer with --for")
        }
        _ => Ok(Exit::Success),
    }
}
