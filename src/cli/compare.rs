//! `croupier compare` shows what changed between two reports, and can fail on a slowdown.

use std::path::PathBuf;

use anyhow::{Error, Result, ensure};

use super::{Exit, input, terminal};
use crate::{
    render::comparison,
    report::{
        compare::{CompareOptions, compare},
        duel::percent,
    },
    text::counted,
};

/// These are the arguments of `croupier compare`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  croupier compare old.json new.json
  croupier compare old.json new.json --strategy array/adaptive --fail-if-slower 10%

Exit codes: 0 a slowdown is ruled out, 1 failed the gate, 2 not settled, or bad input.")]
pub struct Args {
    /// The report to compare against
    old: PathBuf,
    /// The report to judge
    new: PathBuf,
    /// Exit 0 only if a slowdown this large is ruled out; 1 if it is shown, or a cell is missing or no longer ok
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
    let Some(tolerance) = args.fail_if_slower else {
        comparison.unlike_load.iter().for_each(terminal::warn);
        return Ok(Exit::Success);
    };
    if let failed @ 1.. = comparison.rows.iter().filter(|row| row.outcome.fails_the_gate()).count() {
        comparison.unlike_load.iter().for_each(terminal::warn);
        terminal::print(&format!(
            "\nFailed: {} regressed, went missing or stopped being ok.\n",
            counted(failed, "cell")
        ))?;
        return Ok(Exit::Finding);
    }
    ensure!(comparison.doubts.is_empty(), "not settled: {}", comparison.doubts.join(". Also, "));
    terminal::print(&format!(
        "\nPassed: a slowdown of more than {} is ruled out in {}.\n",
        percent(tolerance),
        counted(comparison.judged, "cell")
    ))?;
    Ok(Exit::Success)
}
