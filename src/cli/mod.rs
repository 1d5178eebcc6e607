//! Parses the command line and runs the command. Each command has a file here, and no other folder uses clap
//! or the terminal.

mod audit;
mod cards;
mod compare;
mod destination;
mod duel;
mod exports;
mod input;
mod interrupt;
mod merge;
mod play;
mod report;
mod selection;
mod simulate;
mod strategies;
mod strategy_options;
mod sweep;
mod sweep_options;
mod terminal;
mod test_runner;
mod tournament;
mod verify;
mod workers;

use std::{ffi::OsString, io::ErrorKind, process::ExitCode};

use anyhow::{Result, bail};
use clap::{
    CommandFactory, Parser,
    builder::{PossibleValuesParser, TypedValueParser},
};

use workers::Program;

use crate::{catalog::Catalog, threads::ThreadError, worker};

/// Which queue, and which way of waiting? Plays audited games on each and compares them.
#[derive(Parser)]
#[command(name = "croupier", version, max_term_width = 100, after_help = AFTER_HELP)]
enum Command {
    /// Compare strategies over a range of cases: the main job
    Sweep(Box<sweep::Args>),
    /// Search a queue for lost items, missed wake-ups, wrong closes and bad drops
    Audit(audit::Args),
    /// Play two builds against each other, and say whether the newer is slower
    Duel(duel::Args),
    /// Play one number game on real threads, printed as it runs
    Play(play::Args),
    /// Play a series of number games, in which each winner makes way for the next entrant
    Tournament(tournament::Args),
    /// Play Card Matching Fight
    Cards(cards::Args),
    /// Play many seeded number games on a virtual clock, for each seat's chances
    Simulate(simulate::Args),
    /// Referee the log of any of the games
    Verify(verify::Args),
    /// Show or export a saved report
    Report(report::Args),
    /// Show what changed between two reports, or gate a build on it
    Compare(compare::Args),
    /// Join the reports of a sweep's shards
    Merge(merge::Args),
    /// List the strategies, with what each trades
    #[command(after_help = "Example:\n  croupier strategies")]
    Strategies,
    /// Print a script that completes this program's commands in a shell
    #[command(after_help = "Example:\n  source <(croupier completions bash)")]
    Completions {
        /// The shell to write for
        shell: clap_complete::Shell,
    },
}

const AFTER_HELP: &str = "\
Examples:
  croupier sweep
  croupier play 4 10

Exit codes: 0 success, 1 a finding, 2 bad input or an I/O error, 130 interrupted.";

/// An `Exit` is the program's exit code.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Success = 0,
    Finding = 1,
    BadInput = 2,
    Interrupted = 130,
}

/// Runs the program on the process's own arguments, which may be a worker's or a test runner's. Unlike `run`,
/// it may start workers, because starting this executable again is known to lead back to the same harness.
pub fn main(catalog: Result<Catalog, String>, args: Vec<OsString>) -> ExitCode {
    if let Some(socket) = worker::worker_socket(&args) {
        worker::serve(socket, catalog, workers::JOBS);
    }
    let program = catalog.map(|catalog| Program { catalog, can_restart: true });
    match test_runner::request(&args) {
        Some(tests) => conclude(|| test_runner::run(&tests, &program.map_err(anyhow::Error::msg)?)),
        None => command(program, args),
    }
}

pub fn run(catalog: Result<Catalog, String>, args: Vec<OsString>) -> ExitCode {
    command(catalog.map(|catalog| Program { catalog, can_restart: false }), args)
}

fn command(program: Result<Program, String>, mut args: Vec<OsString>) -> ExitCode {
    // `cargo bench` appends this, and with no arguments of the user's it should still measure.
    if args == ["--bench"] {
        args.push("sweep".into());
    }
    args.retain(|arg| arg != "--bench");
    conclude(|| match parse(&args) {
        Ok(command) => dispatch(command, &program.map_err(anyhow::Error::msg)?),
        Err(usage) => show_usage(&usage),
    })
}

/// Prints a mistake on the command line, or the help that was asked for.
fn show_usage(usage: &clap::Error) -> Result<Exit> {
    if usage.use_stderr() {
        let _ = usage.print();
        return Ok(Exit::BadInput);
    }
    terminal::write(|_| usage.print()).map(|()| Exit::Success)
}

fn parse(args: &[OsString]) -> Result<Command, clap::Error> {
    Command::try_parse_from(std::iter::once("croupier".into()).chain(args.iter().cloned()))
}

fn conclude(job: impl FnOnce() -> Result<Exit>) -> ExitCode {
    interrupt::survive_the_file_size_limit();
    let exit = job().unwrap_or_else(|error| {
        terminal::error(format_args!("{error:#}"));
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}

fn dispatch(command: Command, program: &Program) -> Result<Exit> {
    let catalog = &program.catalog;
    match command {
        Command::Sweep(args) => sweep::run(*args, program),
        Command::Audit(args) => audit::run(args, program),
        Command::Duel(args) => duel::run(args),
        Command::Play(args) => play::run(args, catalog),
        Command::Tournament(args) => tournament::run(args, catalog),
        Command::Cards(args) => cards::run(args, catalog),
        Command::Simulate(args) => simulate::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Report(args) => report::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Strategies => strategies::run(catalog),
        Command::Merge(args) => merge::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "croupier", &mut script);
            terminal::write(|out| out.write_all(&script)).map(|()| Exit::Success)
        }
    }
}

/// Makes a parser for one of a few named values, so that their type need not depend on clap.
fn choice<T: Copy + Send + Sync + 'static, const K: usize>(
    named: [(&'static str, T); K],
) -> impl TypedValueParser<Value = T> {
    let value_of = move |given: String| {
        named.iter().find(|(name, _)| *name == given).map(|&(_, value)| value).ok_or("unknown")
    };
    PossibleValuesParser::new(named.map(|(name, _)| name)).try_map(value_of)
}

/// Chooses the exit code of `play`, `tournament` and `cards`.
fn game_exit(result: Result<(), ThreadError>) -> Result<Exit> {
    match result {
        // A closed pipe, as with `| head`, is not an error.
        Ok(()) | Err(ThreadError::Closed | ThreadError::Output(ErrorKind::BrokenPipe, _)) => {
            Ok(Exit::Success)
        }
        Err(ThreadError::Fault(cause)) => {
            terminal::error(format_args!("the game failed its audit: {cause}"));
            Ok(Exit::Finding)
        }
        Err(ThreadError::Refused(cause)) => bail!(cause),
        Err(ThreadError::Output(_, cause)) => bail!("cannot write the game's output: {cause}"),
    }
}
