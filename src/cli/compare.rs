//! `croupier compare` shows what changed between two reports, and can fail on a slowdown.

use std::path::PathBuf;

use anyhow::{Error, Result, bail, ensure};

use super::{Exit, input, terminal};
use crate::{
    render::comparison,
    report::compare::{ChangeOutcome, CompareOptions, compare},
    text::counted,
};

/// These are the arguments of `croupier compare`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  croupier compare old.json new.json
  croupier compare old.json new.json --strategy array/adaptive --fail-if-slower 10%

Exit codes: 0 passed, 1 failed the gate, 2 too little evidence to judge, or the machine's load differed.")]
pub struct Args {
    /// The report to compare against
    old: PathBuf,
    /// The report to judge
    new: PathBuf,
    /// Exit 1 if a cell's whole interval is slower than this, or a cell is missing or no longer ok
    #[arg(long, value_name = "PERCENT", value_parser = share, allow_hyphen_values = true)]
    fail_if_slower: Option<f64>,
    /// Judge only these strategies
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    strategy: Vec<String>,
    /// Compare raw speeds, not each run's ratios to its own baseline
    #[arg(long)]
    absolute: bool,
}

/// Parses a percentage such as `10%` as a fraction.
pub fn share(text: &str) -> Result<f64, String> {
    let percent = text.strip_suffix('%').and_then(|digits| digits.trim().parse().ok());
    let percent: Option<f64> = percent.filter(|percent| (0.0..100.0).contains(percent));
    percent
        .map(|percent| percent / 100.0)
        .ok_or("write a percentage from 0% to under 100%, with its sign, like 10%".into())
}

pub fn run(args: Args) -> Result<Exit> {
    let old = input::report(&args.old)?;
    let new = input::report(&args.new)?;
    for (report, path) in [(&old, &args.old), (&new, &args.new)] {
        ensure!(
            !report.plan.searches(),
            "{} is a search (--rate auto), and two searches probe different rates; sweep both at one fixed --rate and compare those, or duel the builds at it",
            path.display()
        );
    }
    let strategies = args.strategy.iter().map(|name| name.trim().into()).collect();
    let options = CompareOptions { absolute: args.absolute, strategies, tolerance: args.fail_if_slower };
    let comparison = compare(&old, &new, &options).map_err(Error::msg)?;
    comparison.warnings.iter().for_each(terminal::warn);
    terminal::print(&comparison::render(&comparison, (!args.absolute).then_some(&old.plan.baseline)))?;
    if args.fail_if_slower.is_none() {
        comparison.unlike_load.iter().for_each(terminal::warn);
        return Ok(Exit::Success);
    }
    let count =
        |test: fn(ChangeOutcome) -> bool| comparison.rows.iter().filter(|row| test(row.outcome)).count();
    if let failed @ 1.. = count(ChangeOutcome::fails_the_gate) {
        comparison.unlike_load.iter().for_each(terminal::warn);
        terminal::print(&format!(
            "\nFailed: {} regressed, went missing or stopped being ok.\n",
            counted(failed, "cell")
        ))?;
        return Ok(Exit::Finding);
    }
    if let Some(how) = &comparison.unlike_load {
        bail!("{how}");
    }
    let unjudged = count(|outcome| outcome == ChangeOutcome::NoEvidence);
    ensure!(
        unjudged == 0,
        "too few trials to judge {}; sweep again with more --trials (the default of 30 is enough) and a baseline that is ok",
        counted(unjudged, "cell")
    );
    terminal::print(&format!(
        "\nPassed: no slowdown beyond the limit shows through the noise in {}.\n",
        counted(comparison.judged, "cell")
    ))?;
    Ok(Exit::Success)
}
