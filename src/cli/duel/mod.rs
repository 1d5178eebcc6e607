//! `croupier duel` plays two builds against each other, and says whether the newer is slower.

mod cells;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Error, Result, bail, ensure};
use clap::{CommandFactory, FromArgMatches, parser::ValueSource};

use super::{
    Exit, choice,
    compare::share,
    destination::json_for,
    interrupt::Interrupt,
    sweep_options::{PlanOptions, time_limit},
    terminal,
};
use crate::{
    render::{self, Format},
    report::{
        duel::{CellPair, CellVerdict, Duel, DuelVerdict},
        store::{self, OutputFile},
        write_json,
    },
    spec::Seed,
    sweep::{self, CellRunner},
    worker::{JobError, NoReply, Workers},
};

/// The default for `--trials` under `--fail-if-slower`. Fewer pairs can seldom give a few cells a verdict.
const GATE_PAIRS: u32 = 10;

/// These are the arguments of `croupier duel`.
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

pub fn run(mut args: Args) -> Result<Exit> {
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
        Err(usage) => return super::show_usage(&usage),
    };
    let SweepOptions { plan: options, output } = SweepOptions::from_arg_matches(&matches)?;
    ensure!(output.is_none(), "a duel's -o goes before the --");
    ensure!(
        !options.searches(),
        "a duel plays both builds at the same rates, so it cannot search; find the rate with `sweep --rate auto`, and then duel at that --rate"
    );
    let files = claim(&args)?;
    let interrupt = Interrupt::catch();
    let start = |program: &Path| match Workers::start(Some(prefer_local_file(program)), interrupt.flag())
        .map_err(NoReply::cause)
    {
        Ok(started) => Ok(Some(started)),
        Err(None) => Ok(None),
        Err(Some(cause)) => bail!(
            "{} {cause}; each side must be a program that calls croupier's Harness::main, from a release that has `duel`, or a script that execs one",
            program.display()
        ),
    };
    let Some((old, old_host, old_outline)) = start(&args.old)? else { return Ok(Exit::Interrupted) };
    let Some((new, new_host, new_outline)) = start(&args.new)? else { return Ok(Exit::Interrupted) };
    let mut sides = [old, new].map(CellRunner::new);
    let Some(mut duel) =
        cells::lay_out(&args, options, &mut sides[0], [old_host, new_host], [old_outline, new_outline])?
    else {
        return Ok(Exit::Interrupted);
    };
    if args.fail_if_slower.is_some() && matches.value_source("trials") == Some(ValueSource::DefaultValue) {
        duel.plan.trials = GATE_PAIRS;
    }

    sweep::duel::check_time(&duel, args.limit).map_err(Error::msg)?;

    terminal::announce(duel.plan.seed);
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
    deliver(&duel, &args, &files)?;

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

/// Makes a bare name mean the file in the current folder if there is one, rather than a program on the PATH.
fn prefer_local_file(program: &Path) -> PathBuf {
    if program.is_file() { Path::new(".").join(program) } else { program.into() }
}

/// Locks each file that `-o` asks for. Each comes with its format, or with `None` for the JSON.
fn claim(args: &Args) -> Result<Vec<(OutputFile, Option<Format>)>> {
    let Some(path) = args.output.as_deref().filter(|path| *path != Path::new("-")) else {
        return Ok(Vec::new());
    };
    let format = Format::of_file(path);
    ensure!(format != Some(Format::Hlog), "a duel keeps no histograms; end -o in .json, .md, .csv or .html");
    let files =
        std::iter::once((json_for(path), None)).chain(format.map(|format| (path.into(), Some(format))));
    let claim = |(path, format): (PathBuf, _)| {
        store::spare_inputs(&path, &[&args.old, &args.new])?;
        Ok((OutputFile::claim(&path, args.force)?, format))
    };
    files.map(claim).collect()
}

/// Prints the result and saves the files. It prints first, so that a failed write does not lose the result.
fn deliver(duel: &Duel, args: &Args, files: &[(OutputFile, Option<Format>)]) -> Result<()> {
    let result = render::duel::export(duel, args.format)?;
    if args.output.as_deref() == Some(Path::new("-")) {
        terminal::aside(&result);
        return terminal::write(|out| write_json(duel, out));
    }
    let printed = terminal::print(&result);
    for (file, format) in files {
        let text = format.map(|format| render::duel::export(duel, format)).transpose()?;
        if file.was_changed() {
            terminal::warn(format_args!(
                "{} was changed during the duel, so it is left as it is",
                file.path.display()
            ));
            continue;
        }
        file.replace(|out| match text {
            Some(text) => out.write_all(text.as_bytes()),
            None => write_json(duel, out),
        })?;
        terminal::note(format_args!("saved: {}", file.path.display()));
    }
    printed
}
