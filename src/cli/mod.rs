//! Parses the command line and runs the command. Each command has a file here, and no other folder uses clap
//! or the terminal.

mod audit;
mod cards;
mod compare;
mod destination;
mod duel;
mod interrupt;
mod merge;
mod play;
mod report;
mod simulate;
mod strategies;
mod sweep;
mod sweep_options;
mod terminal;
mod test_runner;
mod tournament;
mod verify;
mod workers;

use std::{
    ffi::OsString,
    io::{ErrorKind, Write},
};

use anyhow::{Result, bail};
use clap::{
    CommandFactory, Parser,
    builder::{PossibleValuesParser, TypedValueParser},
};
use croupier_audit::Assignment;
use croupier_core::{
    catalog::Catalog,
    threads::{ThreadError, test_name},
    worker::{self, Parent},
};

use self::terminal::{Terminal, TestOutput};
use crate::console::Console;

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

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Success = 0,
    Finding = 1,
    BadInput = 2,
    Interrupted = 130,
}

/// The running executable.
#[derive(Clone, Copy)]
struct Program<'a> {
    catalog: &'a Catalog,
    console: &'a dyn Console,
    /// Starting it again would give a worker with the same queues.
    can_restart: bool,
}

/// Runs the program on the process's own arguments, which may be a worker's or a test runner's. Unlike `run`,
/// it may start workers, because starting this executable again is known to lead back to the same harness.
pub fn main(catalog: Result<Catalog>, args: Vec<OsString>) -> u8 {
    let is_a_worker = args == [worker::ARGUMENT] || std::env::var_os(worker::VARIABLE).is_some();
    let (parent, tests) = (Parent::connect().filter(|_| is_a_worker), test_runner::request(&args));
    if parent.is_none() && tests.is_none() {
        return command(catalog, args, &Terminal, true);
    }
    conclude(&Terminal, || match (catalog?, Assignment::of_this_process(), parent) {
        (catalog, Some(assignment), _) => assignment.serve(&audit::audited(&catalog, &assignment.queue)),
        (catalog, _, Some(parent)) => parent.serve(&catalog, crate::sweep::JOBS),
        (catalog, ..) => Ok(tests.map_or(Exit::Success, |tests| test_runner::run(tests, &catalog))),
    })
}

pub fn run(catalog: Result<Catalog>, args: Vec<OsString>, console: Option<&dyn Console>) -> u8 {
    let usual: &dyn Console = if test_name().is_some() { &TestOutput } else { &Terminal };
    command(catalog, args, console.unwrap_or(usual), false)
}

fn command(
    catalog: Result<Catalog>,
    mut args: Vec<OsString>,
    console: &dyn Console,
    can_restart: bool,
) -> u8 {
    // `cargo bench` appends this, and with no arguments of the user's it should still measure.
    if args == ["--bench"] {
        args.push("sweep".into());
    }
    args.retain(|arg| arg != "--bench");
    conclude(console, || match parse(&args) {
        Ok(command) => dispatch(command, &Program { catalog: &catalog?, console, can_restart }),
        Err(usage) => show_usage(&usage, console),
    })
}

/// Prints a mistake on the command line, or the help that was asked for.
fn show_usage(usage: &clap::Error, console: &dyn Console) -> Result<Exit> {
    // Only clap itself prints in colour.
    let print =
        |out: &mut dyn Write| if console.is_terminal() { usage.print() } else { write!(out, "{usage}") };
    if usage.use_stderr() {
        let mut text = Vec::new();
        let _ = print(&mut text);
        console.aside(&String::from_utf8_lossy(&text));
        return Ok(Exit::BadInput);
    }
    console.write(print).map(|()| Exit::Success)
}

fn parse(args: &[OsString]) -> Result<Command, clap::Error> {
    Command::try_parse_from(std::iter::once("croupier".into()).chain(args.iter().cloned()))
}

fn conclude(console: &dyn Console, job: impl FnOnce() -> Result<Exit>) -> u8 {
    interrupt::survive_the_file_size_limit();
    let exit = job().unwrap_or_else(|error| {
        console.error(format_args!("{error:#}"));
        Exit::BadInput
    });
    exit as u8
}

fn dispatch(command: Command, program: &Program) -> Result<Exit> {
    let console = program.console;
    match command {
        Command::Sweep(args) => sweep::run(*args, program),
        Command::Audit(args) => audit::run(args, program),
        Command::Duel(args) => duel::run(args, console),
        Command::Play(args) => play::run(args, program),
        Command::Tournament(args) => tournament::run(args, program),
        Command::Cards(args) => cards::run(args, program),
        Command::Simulate(args) => simulate::run(args, console),
        Command::Verify(args) => verify::run(args, console),
        Command::Report(args) => report::run(args, console),
        Command::Compare(args) => compare::run(args, console),
        Command::Strategies => strategies::run(program.catalog, console),
        Command::Merge(args) => merge::run(args, console),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "croupier", &mut script);
            console.write(|out| out.write_all(&script)).map(|()| Exit::Success)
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
fn game_exit(console: &dyn Console, result: Result<(), ThreadError>) -> Result<Exit> {
    match result {
        // A closed pipe, as with `| head`, is not an error.
        Ok(()) | Err(ThreadError::Closed | ThreadError::Output(ErrorKind::BrokenPipe, _)) => {
            Ok(Exit::Success)
        }
        Err(ThreadError::Fault(cause)) => {
            console.error(format_args!("the game failed its audit: {cause}"));
            Ok(Exit::Finding)
        }
        Err(ThreadError::Refused(cause)) => bail!(cause),
        Err(ThreadError::Output(_, cause)) => bail!("cannot write the game's output: {cause}"),
    }
}
