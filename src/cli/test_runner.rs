//! When `cargo test` or nextest runs a `harness = false` target, each plugged-in queue's audit is a test.

use std::{env, ffi::OsString, path::Path, sync::atomic::AtomicBool, time::Duration};

use clap::{Arg, ArgAction, CommandFactory, Parser};
use croupier_audit::{Audit, Invocation, SearchOptions};
use croupier_core::{adapter::Order, catalog::Catalog, spec::Seed};
use libtest_mimic::{Arguments, Trial};

use super::{Command, Exit, audit::audited, terminal::Terminal, workers::warn_of_no_worker};

/// Each queue is searched for this long.
const TIME: Duration = Duration::from_secs(1);

/// libtest takes these too, and libtest-mimic does not. None changes anything here.
const OTHER_SWITCHES: [&str; 7] = [
    "no-capture",
    "exclude-should-panic",
    "force-run-in-process",
    "fail-fast",
    "report-time",
    "ensure-time",
    "shuffle",
];

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
#[command(args = OTHER_SWITCHES.map(|name| Arg::new(name).long(name).action(ArgAction::SetTrue)))]
#[command(arg = Arg::new("shuffle-seed").long("shuffle-seed"))]
pub struct Args {
    #[command(flatten)]
    libtest: Arguments,
    more_filters: Vec<String>,
}

/// Returns the test runner's arguments, if a test runner started this process.
pub fn request(args: &[OsString]) -> Option<Args> {
    let by_cargo = ["CARGO", "CARGO_MANIFEST_DIR", "NEXTEST"].iter().any(|name| env::var_os(name).is_some());
    (by_cargo && is_test_target(&env::current_exe().ok()?)).then(|| unless_a_command(args))?
}

/// Tells a test executable by its path. `cargo run` sets the same variables, but runs a copy that lies
/// outside `deps` and has no hash in its name.
fn is_test_target(program: &Path) -> bool {
    let suffix = program.file_stem().and_then(|stem| stem.to_str()?.rsplit_once('-'));
    suffix.is_some_and(|(_, hash)| hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
        || program.parent().is_some_and(|folder| folder.ends_with("deps"))
}

/// `cargo test -- play 4 10` means the command, and `cargo test play` a filter.
fn unless_a_command(args: &[OsString]) -> Option<Args> {
    let asked = Args::try_parse_from(args).ok().filter(|asked| !asked.libtest.bench)?;
    let names_one = args.first().is_some_and(|first| Command::command().find_subcommand(first).is_some());
    let is_command = names_one && (!asked.more_filters.is_empty() || super::parse(args).is_ok());
    (!is_command).then_some(asked)
}

pub fn run(Args { libtest, more_filters }: Args, catalog: &Catalog) -> Exit {
    let relaxed = env::var(Invocation::ALLOW_REORDER).unwrap_or_default();
    let test = |name: &String| {
        let is_relaxed = relaxed.split(',').any(|relaxed| relaxed.trim() == name);
        let options =
            SearchOptions::new(Seed::random(), TIME, if is_relaxed { Order::BySender } else { Order::Total });
        let audit = Audit::with_options(name, audited(catalog, name), options);
        Trial::test(format!("audit::{name}"), move || {
            let no_worker = |cause: String| {
                warn_of_no_worker(&Terminal, &cause);
                Ok(())
            };
            let report = audit.run_as(Invocation::BenchAsTest, &AtomicBool::new(false), &no_worker)?;
            if report.faults().is_empty() { Ok(()) } else { Err(report.into()) }
        })
    };
    let mut tests: Vec<_> = catalog.outline().plugged_in.iter().map(test).collect();
    let filters: Vec<_> = libtest.filter.iter().chain(&more_filters).cloned().collect();
    let with = |filter| Arguments { filter, test_threads: Some(1), logfile: None, ..libtest.clone() };
    tests.retain(|test| {
        filters.is_empty() || filters.iter().any(|filter| !with(Some(filter.clone())).is_filtered_out(test))
    });
    if libtest_mimic::run(&with(None), tests).has_failed() { Exit::Finding } else { Exit::Success }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_not_taken_for_a_filter() {
        let asked =
            |args: &str| unless_a_command(&args.split_whitespace().map(OsString::from).collect::<Vec<_>>());
        for command in ["--bench", "--help", "strategies", "play 4 10", "play 1 10", "swep -n 2"] {
            assert!(asked(command).is_none(), "{command}");
        }
        for filter in ["play", "report --nocapture", "sweep --exact", "one two", "--shuffle --no-capture"] {
            assert!(asked(filter).is_some(), "{filter}");
        }
    }
}
