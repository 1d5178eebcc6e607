//! When `cargo test` or nextest runs a `harness = false` target, each plugged-in queue's audit is a test.

use std::{env, ffi::OsString, path::Path, sync::atomic::AtomicBool, time::Duration};

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser};

use super::{
    Command, Exit, terminal,
    workers::{Program, WorkerOptions},
};
use crate::{
    audit::{Order, Search, SearchOptions, output},
    catalog::{Catalog, QueueEntry},
    spec::Seed,
    text::{counted, printable, shell_quoted},
    worker::JobError,
};

/// This is a variable and not a flag, since cargo would give a flag to the crate's other tests too.
const ALLOW_REORDER: &str = "CROUPIER_ALLOW_REORDER";

/// Each queue is searched for this long.
const TIME: Duration = Duration::from_secs(1);

/// These flags of libtest's change nothing here. The switches take no value, and the options one.
const IDLE_SWITCHES: [&str; 11] = [
    "nocapture",
    "no-capture",
    "show-output",
    "include-ignored",
    "exclude-should-panic",
    "force-run-in-process",
    "fail-fast",
    "test",
    "report-time",
    "ensure-time",
    "shuffle",
];
const IDLE_OPTIONS: [&str; 5] = ["test-threads", "color", "format", "logfile", "shuffle-seed"];

/// These are libtest's arguments, except for `--bench` and `--help`, which are left to croupier's own parser.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
#[command(args = IDLE_SWITCHES.map(|name| clap::Arg::new(name).long(name).action(clap::ArgAction::SetTrue)))]
#[command(args = IDLE_OPTIONS.map(|name| clap::Arg::new(name).long(name)))]
pub struct Args {
    filters: Vec<String>,
    #[arg(long)]
    skip: Vec<String>,
    #[arg(long)]
    exact: bool,
    #[arg(long)]
    ignored: bool,
    #[arg(long)]
    list: bool,
    #[arg(short = 'q', long = "quiet")]
    _quiet: bool,
    #[arg(short = 'Z')]
    _unstable: Vec<String>,
}

/// Returns the test runner's arguments, if a test runner started this process.
pub fn request(args: &[OsString]) -> Option<Args> {
    let by_cargo = ["CARGO", "CARGO_MANIFEST_DIR", "NEXTEST"].iter().any(|name| env::var_os(name).is_some());
    (by_cargo && is_test_target(&env::current_exe().ok()?)).then(|| Args::unless_a_command(args))?
}

/// Tells a test executable by its path. `cargo run` sets the same variables, but runs a copy that lies
/// outside `deps` and has no hash in its name.
fn is_test_target(program: &Path) -> bool {
    let suffix = program.file_stem().and_then(|stem| stem.to_str()?.rsplit_once('-'));
    suffix.is_some_and(|(_, hash)| hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
        || program.parent().is_some_and(|folder| folder.ends_with("deps"))
}

impl Args {
    /// `cargo test -- play 4 10` means the command, and `cargo test play` a filter.
    fn unless_a_command(args: &[OsString]) -> Option<Args> {
        let asked = Args::try_parse_from(args).ok()?;
        let names_one = args.first().is_some_and(|first| Command::command().find_subcommand(first).is_some());
        let is_command = names_one && (asked.filters.len() > 1 || super::parse(args).is_ok());
        (!is_command).then_some(asked)
    }

    fn chosen<'a>(&self, catalog: &'a Catalog) -> Vec<(String, &'a QueueEntry)> {
        let is_chosen = |name: &str| {
            let matches = |filter: &String| if self.exact { name == filter } else { name.contains(filter) };
            let is_wanted = self.filters.is_empty() || self.filters.iter().any(matches);
            is_wanted && !self.ignored && !self.skip.iter().any(matches)
        };
        let plugged_in = catalog.queues.iter().filter(|queue| queue.is_plugged_in());
        let tests = plugged_in.map(|queue| (format!("audit::{}", queue.name), queue));
        tests.filter(|(name, _)| is_chosen(name)).collect()
    }
}

pub fn run(args: &Args, program: &Program) -> Result<Exit> {
    let relaxed = env::var(ALLOW_REORDER).unwrap_or_default();
    run_tests(args, program, &relaxed, &mut terminal::print)
}

fn run_tests(
    args: &Args,
    program: &Program,
    relaxed: &str,
    print: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<Exit> {
    let tests = args.chosen(&program.catalog);
    if args.list {
        tests.iter().try_for_each(|(name, _)| print(&format!("{name}: test\n")))?;
        return Ok(Exit::Success);
    }
    print(&format!("\nrunning {}\n", counted(tests.len(), "test")))?;
    let seed = Seed::random();
    let never_interrupted = AtomicBool::new(false);
    let mut failed = 0;
    let mut workers = WorkerOptions::default().start(program, &never_interrupted);
    for (name, queue) in &tests {
        let is_relaxed = relaxed.split(',').any(|name| name.trim() == queue.name);
        let order = if is_relaxed { Order::BySender } else { Order::Total };
        let options = SearchOptions::new(seed, TIME, order);
        let outcome = match Search::run(&mut workers, &queue.name, options) {
            Ok(result) if result.passed() => "ok".into(),
            Ok(result) => {
                failed += 1;
                // A schedule is of one executable, which `cargo bench` would not build.
                let again = output::Commands {
                    program: super::audit::program_name(),
                    same_search: format!(
                        "cargo bench -- audit {} --seed {seed}{}",
                        shell_quoted(&queue.name),
                        if is_relaxed { " --allow-reorder" } else { "" }
                    ),
                };
                let would_be_allowed = result.findings.iter().any(|found| found.fault.is_only_across_senders);
                let remedy = format!(
                    "  if it keeps order only for each sender, set {ALLOW_REORDER}={}",
                    printable(&queue.name)
                );
                format!(
                    "FAILED\n{}{}",
                    output::text(&result, &again),
                    if would_be_allowed { &remedy } else { "" }
                )
            }
            Err(JobError::Refused(cause) | JobError::Queue { reason: cause, .. }) => bail!(cause),
            Err(JobError::Interrupted) => return Ok(Exit::Interrupted),
        };
        print(&format!("test {name} ... {outcome}\n"))?;
    }
    let (result, exit) = if failed == 0 { ("ok", Exit::Success) } else { ("FAILED", Exit::Finding) };
    print(&format!("\ntest result: {result}. {} passed; {failed} failed\n\n", tests.len() - failed))?;
    Ok(exit)
}

#[cfg(test)]
mod tests {
    use std::{
        collections::VecDeque,
        sync::{Arc, Mutex},
    };

    use super::*;
    use crate::{Queue, Setup, catalog::Flavour};

    /// Each token is queued with the thread that pushed it.
    type Tokens = VecDeque<(usize, u32)>;
    type Pop = fn(&mut Tokens) -> Option<(usize, u32)>;

    struct Locked(Arc<Mutex<Tokens>>, usize, Pop);

    impl Queue for Locked {
        fn try_push(&mut self, token: u32) -> Result<(), u32> {
            self.0.lock().unwrap().push_back((self.1, token));
            Ok(())
        }

        fn try_pop(&mut self) -> Option<u32> {
            self.2(&mut self.0.lock().unwrap()).map(|(_, token)| token)
        }
    }

    fn pop_of_the_lowest_thread(tokens: &mut Tokens) -> Option<(usize, u32)> {
        tokens.remove((0..tokens.len()).min_by_key(|&place| tokens[place].0)?)
    }

    fn asked(args: &str) -> Option<Args> {
        Args::unless_a_command(&args.split_whitespace().map(OsString::from).collect::<Vec<_>>())
    }

    fn ran(args: &str, relaxed: &str) -> (u8, String) {
        let mut catalog = Catalog::built_in();
        for (name, pop) in [
            ("fifo", VecDeque::pop_front as Pop),
            ("stack", VecDeque::pop_back),
            ("unfair", pop_of_the_lowest_thread),
        ] {
            let queue = Flavour::of_queue(move |_: &Setup| {
                let shared = Arc::<Mutex<_>>::default();
                move |thread| Locked(shared.clone(), thread, pop)
            });
            catalog.plug_in(name, queue.into()).unwrap();
        }
        let mut out = String::new();
        let exit = run_tests(
            &asked(args).unwrap(),
            &Program { catalog, can_restart: false },
            relaxed,
            &mut |text| {
                out += text;
                Ok(())
            },
        );
        (exit.unwrap() as u8, out)
    }

    #[test]
    fn the_audits_pass_or_fail_the_run() {
        let (exit, out) = ran("--skip unfair", "");
        assert_eq!(exit, 1);
        assert!(out.contains("audit::fifo ... ok") && out.contains("audit::stack ... FAILED"), "{out}");
    }

    #[test]
    fn a_queue_that_may_reorder_must_still_keep_each_sender_s_order() {
        let (exit, out) = ran("--skip fifo --nocapture", "unfair, stack");
        assert_eq!(exit, 1);
        for words in ["audit::unfair ... ok", "audit::stack ... FAILED", "reordered", " --allow-reorder"] {
            assert!(out.contains(words), "{out}");
        }
        assert!(!out.contains(ALLOW_REORDER), "it is set already: {out}");
    }

    #[test]
    fn filters_choose_as_libtest_s_do() {
        for (args, listing) in [
            ("--format terse", "audit::fifo: test\naudit::stack: test\naudit::unfair: test\n"),
            ("--format terse --ignored", ""),
            ("fif -q --test-threads=1 --include-ignored", "audit::fifo: test\n"),
            ("--skip fif --skip unfair -Z unstable-options", "audit::stack: test\n"),
            ("--exact fifo", ""),
        ] {
            assert_eq!(ran(&format!("--list {args}"), ""), (0, listing.into()), "{args}");
        }
    }

    #[test]
    fn a_command_is_not_taken_for_a_filter() {
        for command in ["--bench", "--help", "strategies", "play 4 10", "play 1 10", "swep -n 2"] {
            assert!(asked(command).is_none(), "{command}");
        }
        for filter in ["play", "report --nocapture", "sweep --exact", "one two"] {
            assert!(asked(filter).is_some(), "{filter}");
        }
    }
}
