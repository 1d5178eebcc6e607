//! `croupier sweep` times every strategy in every case, and saves a report.

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail, ensure};

use super::{
    Exit,
    destination::{Destination, DestinationOptions, saved_at},
    exports::write_unless,
    input,
    interrupt::Interrupt,
    sweep_options::PlanOptions,
    terminal,
    workers::{Program, WorkerOptions},
};
use crate::{
    measure::Host,
    render::{
        self,
        table::{Column, Table},
    },
    report::{Cell, Plan, Report},
    spec::duration,
    sweep::{self, CellRunner, Progress, SweepEnd, Trace, forecast},
    text::{checksum, counted},
};

/// A dry run builds no queue larger than this to learn which shapes it has.
const ROOM_IN_A_DRY_RUN: usize = 1 << 12;

/// These are the arguments of `croupier sweep`.
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  croupier sweep
  croupier sweep -n 2..32x2 -t 100k --strategy array/all,mutex/condvar -o run.json
  croupier sweep --game stream --senders 8 -n 1 --payload 256 --capacity 1024 --rate 200k --burst 100
  croupier sweep --game stream --senders 4 -n 1 --batch 64 --flush 200us --capacity 64,1024 --rate auto --p99 2ms
  croupier sweep --work 0,2us,sleep:10us --pin none,dealer --dry-run"
)]
pub struct Args {
    #[command(flatten)]
    destination: DestinationOptions,
    /// Go on with the sweep saved in -o FILE, or start it if there is none. Repeat its options
    #[arg(long, requires = "output")]
    resume: bool,
    /// With --resume, go on even if another build began the sweep, and so pool both builds' trials
    #[arg(long)]
    mix_builds: bool,
    /// Also write what each thread was doing from moment to moment, for ui.perfetto.dev. At most about 50 MB
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// List the cells and about how long they will take, and run nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    workers: WorkerOptions,
    #[command(flatten)]
    plan: PlanOptions,
}

pub fn run(mut args: Args, program: &Program) -> Result<Exit> {
    let catalog = &program.catalog;
    // Taken first, before a rebuild can replace the executable.
    let host = Host::detect_with_build();
    let output = args.destination.output.as_deref().filter(|_| args.resume);
    ensure!(output != Some(Path::new("-")), "--resume needs a file to go on with; name one with -o");
    let saved_path = output.and_then(saved_at);
    let saved = saved_path.as_deref().map(input::report).transpose()?;
    if let Some(saved) = &saved {
        args.plan.keep_the_defaults_of(&saved.plan);
    }
    let interrupt = Interrupt::catch();
    let mut runner = CellRunner::new(args.workers.start(program, interrupt.flag()));
    args.plan.suit_the_plug_ins(catalog, &mut runner)?;
    let mut plan = args.plan.plan(catalog)?;
    forecast::check(&plan).map_err(Error::msg)?;
    let most_room = args.dry_run.then_some(ROOM_IN_A_DRY_RUN);
    let Some(unplayable) =
        args.plan.strategies.drop_unplayable(&mut plan, catalog, &mut runner, most_room)?
    else {
        return Ok(Exit::Interrupted);
    };
    let strategies =
        plan.strategies.iter().filter_map(|name| Some((name.clone(), catalog.describe(name)?))).collect();
    let mut report = Report { strategies, unplayable, ..Report::new(plan, host) };
    let claim = || args.destination.claim(saved.as_ref().zip(saved_path.as_deref()));
    let destination = (!args.dry_run).then(claim).transpose()?;
    let trace_file = args.trace.as_deref().zip(destination.as_ref());
    let trace_file =
        trace_file.map(|(path, destination)| destination.claim_trace(path, saved.as_ref())).transpose()?;
    drop(saved);
    if let Some(path) = saved_path {
        // It is read again now that it is locked, since another sweep may have added to it.
        report = resumed(input::report(&path)?, report, &args)
            .with_context(|| format!("cannot resume {}", path.display()))?;
    }
    report.lay_out().map_err(Error::msg)?;
    let cores = report.hosts[0].usable_cores();
    let Some(mut destination) = destination else {
        warn_of_spinning(&report.plan, cores);
        terminal::print(&dry_run(&report, cores))?;
        return Ok(Exit::Success);
    };
    destination.save(&mut report)?;
    terminal::announce(report.plan.seed);
    warn_of_spinning(&report.plan, cores);
    let mut trace = Trace::new();
    let ending =
        measure(&mut report, &mut runner, trace_file.is_some().then_some(&mut trace), &mut destination);
    let mut trace_bytes = Vec::new();
    if trace_file.is_some() {
        render::sweep::trace::write(trace.iter(), &mut trace_bytes)?;
        report.trace_checksums.push(checksum(&trace_bytes));
    }
    destination.deliver(&mut report)?;
    if let Some(file) = trace_file {
        write_unless(file.was_changed(), &file, "trace", &trace_bytes)?;
        warn_of_untraced(&trace, &report);
    }
    Ok(match ending {
        SweepEnd::Refused(cause) => return Err(Error::msg(cause)),
        SweepEnd::Interrupted => Exit::Interrupted,
        SweepEnd::Abandoned => {
            terminal::error("a thread could not be stopped, so nothing more was timed");
            Exit::Finding
        }
        SweepEnd::Finished if report.has_failures() => Exit::Finding,
        SweepEnd::Finished => Exit::Success,
    })
}

/// Returns `saved`, if it has the same plan as `fresh`, and is of the same kind of host and the same build.
fn resumed(mut saved: Report, mut fresh: Report, args: &Args) -> Result<Report> {
    let options = saved.plan.differences(&fresh.plan);
    ensure!(
        options.is_empty(),
        "its plan differs in {}; go on with `{} --resume` and the same -o",
        options.join(", "),
        saved.plan.command()
    );
    let ours = fresh.hosts.remove(0);
    // Another release of croupier is another build, and no other host.
    let differences =
        |host: &Host| Host { croupier: ours.croupier.clone(), ..host.clone() }.differences(&ours);
    if let Some(host) = saved.hosts.iter().map(differences).find(|host| !host.is_empty()) {
        bail!(
            "it ran on a different kind of host: {}; finish it there, or start afresh with another -o",
            host.join(", ")
        );
    }
    saved.lay_out().map_err(Error::msg)?;
    let is_all_anothers = saved.hosts.iter().all(|host| host.build.is_some() && host.build != ours.build);
    // A trace plays the finished cells again.
    let would_mix = saved.would_mix(&ours) || is_all_anothers && args.trace.is_some();
    ensure!(
        args.mix_builds || !would_mix,
        "another build began it, so a queue may have changed since; finish it with that executable, start afresh with --force in place of --resume, or add --mix-builds to pool both builds' trials"
    );
    if is_all_anothers && saved.unfinished_cases().is_empty() {
        terminal::warn(
            "another build finished this sweep, so these results are not this build's; to measure it, use --force in place of --resume",
        );
    }
    saved.hand_over(ours);
    Ok(saved)
}

fn measure(
    report: &mut Report,
    runner: &mut CellRunner,
    trace: Option<&mut Trace>,
    destination: &mut Destination,
) -> SweepEnd {
    let bar = terminal::progress_bar("trials");
    let mut saving = true;
    let ending = sweep::run(report, runner, trace, &mut |report, Progress { done, total, cell }| {
        let cell = &report.cells[cell];
        if let Some(reason) = &cell.reason {
            // The findings tell the whole story.
            let reason = reason.split(". ").next().filter(|_| !cell.story.is_empty()).unwrap_or(reason);
            bar.suspend(|| {
                terminal::warn(format_args!(
                    "{} at {}: {}: {reason}",
                    cell.strategy,
                    cell.case,
                    cell.status.name()
                ))
            });
        }
        if let Err(error) = destination.save_if_due(report)
            && std::mem::take(&mut saving)
        {
            bar.suspend(|| terminal::warn(format_args!("{error:#}; the sweep goes on, and will try again")));
        }
        bar.set_length(total);
        bar.set_position(done);
    });
    bar.finish_and_clear();
    ending
}

fn warn_of_untraced(trace: &Trace, report: &Report) {
    let is_traced = |cell: &&Cell| {
        trace.get(&(cell.case, cell.strategy.clone())).is_some_and(|tracks| !tracks.is_empty())
    };
    let left_out = report.cells.iter().filter(|cell| !is_traced(cell)).count();
    if left_out > 0 {
        terminal::warn(format_args!(
            "the trace leaves out {}: it has only finished cells that ran on Linux threads, and at most 500 of them",
            counted(left_out, "cell")
        ));
    }
}

fn warn_of_spinning(plan: &Plan, cores: usize) {
    let threads = plan.cases().iter().map(|case| case.threads() + case.busy).max().unwrap_or(0);
    terminal::warn_of_spinning(&plan.strategies, threads, cores);
}

fn dry_run(report: &Report, cores: usize) -> String {
    let plan = &report.plan;
    let mut table = Table::new(vec![Column::text(""), Column::word(""), Column::number("")]);
    let mut cells = 0;
    let mut total_ns = 0.0;
    for cell in report.cells.iter().filter(|cell| !cell.is_finished(plan)) {
        let left = 1.0 - cell.trials.len() as f64 / f64::from(plan.trials);
        let ns = left * forecast::cell_ns(plan, &cell.case, &cell.strategy, cores);
        table.push(vec![cell.case.to_string(), cell.strategy.clone(), duration::rounded(ns)]);
        cells += 1;
        total_ns += ns;
    }
    let work = match plan.searches() {
        true => format!("a search in each of {}", counted(cells, "cell")),
        false => format!("{} of {}", counted(cells, "cell"), counted(plan.trials, "trial")),
    };
    table.to_text() + &format!("{work}: roughly {}, judging by typical speeds\n", duration::rounded(total_ns))
}
