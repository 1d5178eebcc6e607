//! `croupier compare` shows what changed between two reports, and can fail on a slowdown.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use croupier_core::text::counted;

use super::Exit;
use crate::{
    console::Console,
    files,
    render::comparison,
    report::{
        compare::{CompareOptions, compare},
        duel::percent,
    },
};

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
pub fn share(text: &str) -> Result<f64> {
    let percent = text.strip_suffix('%').and_then(|digits| digits.trim().parse().ok());
    let percent: Option<f64> = percent.filter(|percent| (0.0..100.0).contains(percent));
    percent
        .map(|percent| percent / 100.0)
        .context("write a percentage from 0% to under 100%, with its sign, like 10%")
}

pub fn run(args: Args, console: &dyn Console) -> Result<Exit> {
    let old = files::open::report(&args.old, console)?;
    let new = files::open::report(&args.new, console)?;
    for (report, path) in [(&old, &args.old), (&new, &args.new)] {
        ensure!(
            !report.plan.searches(),
            "{} is a search (--rate auto), and two searches probe different rates; sweep both at one fixed --rate and compare those, or duel the builds at it",
            path.display()
        );
    }
    let strategies = args.strategy.iter().map(|name| name.trim().into()).collect();
    let options = CompareOptions { absolute: args.absolute, strategies, tolerance: args.fail_if_slower };
    let comparison = compare(&old, &new, &options)?;
    comparison.warnings.iter().for_each(|warning| console.warn(warning));
    console.print(&comparison::render(&comparison, (!args.absolute).then_some(&old.plan.baseline)))?;
    let Some(tolerance) = args.fail_if_slower else {
        comparison.unlike_conditions.iter().for_each(|warning| console.warn(warning));
        return Ok(Exit::Success);
    };
    if let failed @ 1.. = comparison.rows.iter().filter(|row| row.outcome.fails_the_gate()).count() {
        comparison.unlike_conditions.iter().for_each(|warning| console.warn(warning));
        console.print(&format!(
            "\nFailed: {} regressed, went missing or stopped being ok.\n",
            counted(failed, "cell")
        ))?;
        return Ok(Exit::Finding);
    }
    ensure!(comparison.doubts.is_empty(), "not settled: {}", comparison.doubts.join(". Also, "));
    console.print(&format!(
        "\nPassed: a slowdown of more than {} is ruled out in {}.\n",
        percent(tolerance),
        counted(comparison.judged, "cell")
    ))?;
    Ok(Exit::Success)
}
