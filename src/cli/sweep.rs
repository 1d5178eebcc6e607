//! `croupier sweep` times every strategy in every case, and saves a report.

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use croupier_core::measure::Host;

use super::{
    Exit, Program, destination::DestinationOptions, interrupt::Interrupt, sweep_options::PlanOptions,
    terminal, workers::WorkerOptions,
};
use crate::{
    console::Console,
    files::{self, Destination},
    render,
    report::Report,
    sweep::{self, CellRunner, PlanRequest, Progress, Resume, SweepEnd, Trace},
};

/// A dry run builds no queue larger than this to learn which shapes it has.
const ROOM_IN_A_DRY_RUN: usize = 1 << 12;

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

pub fn run(args: Args, program: &Program) -> Result<Exit> {
    let Program { catalog, console, .. } = *program;
    // Taken first, before a rebuild can replace the executable.
    let host = Host::detect_with_build();
    let cores = host.usable_cores();
    let output = args.destination.output.as_deref().filter(|_| args.resume);
    ensure!(output != Some(Path::new("-")), "--resume needs a file to go on with; name one with -o");
    let saved_path = output.and_then(files::saved_at);
    let saved = saved_path.as_deref().map(|path| files::open::report(path, console)).transpose()?;
    let mut request = PlanRequest::from(args.plan);
    saved.iter().for_each(|saved| request.resume(&saved.plan));
    let interrupt = Interrupt::catch();
    let mut runner = CellRunner::new(args.workers.start(program, interrupt.flag()));
    request.suit_the_plug_ins(catalog, &mut runner, console);
    let Some(mut report) =
        request.report(catalog, &mut runner, host, args.dry_run.then_some(ROOM_IN_A_DRY_RUN))?
    else {
        return Ok(Exit::Interrupted);
    };
    let claim = || args.destination.claim(saved.as_ref().zip(saved_path.as_deref()), args.trace.as_deref());
    let destination = (!args.dry_run).then(claim).transpose()?;
    drop(saved);
    if let Some(path) = saved_path {
        let options = Resume { may_mix_builds: args.mix_builds, wants_a_trace: args.trace.is_some() };
        // It is read again now that it is locked, since another sweep may have added to it.
        report = sweep::resume(files::open::report(&path, console)?, report, options, console)
            .with_context(|| format!("cannot resume {}", path.display()))?;
    }
    report.lay_out()?;
    let threads = report.plan.cases().iter().map(|case| case.threads() + case.busy).max().unwrap_or(0);
    let Some(mut destination) = destination else {
        terminal::warn_of_spinning(console, &report.plan.strategies, threads, cores);
        return console.print(&render::dry_run::render(&report, cores)).map(|()| Exit::Success);
    };
    destination.save(&mut report)?;
    terminal::announce(console, report.plan.seed);
    terminal::warn_of_spinning(console, &report.plan.strategies, threads, cores);
    let mut trace = args.trace.map(|_| Trace::new());
    let ending = measure(&mut report, &mut runner, trace.as_mut(), &mut destination, console);
    destination.deliver_sweep(&mut report, trace.as_ref(), console)?;
    Ok(match ending {
        SweepEnd::Refused(cause) => return Err(Error::msg(cause)),
        SweepEnd::Interrupted => Exit::Interrupted,
        SweepEnd::Abandoned => {
            console.error("a thread could not be stopped, so nothing more was timed");
            Exit::Finding
        }
        SweepEnd::Finished if report.has_failures() => Exit::Finding,
        SweepEnd::Finished => Exit::Success,
    })
}

fn measure(
    report: &mut Report,
    runner: &mut CellRunner,
    trace: Option<&mut Trace>,
    destination: &mut Destination,
    console: &dyn Console,
) -> SweepEnd {
    let bar = terminal::progress_bar("trials");
    let mut saving = true;
    let ending = sweep::run(report, runner, trace, &mut |report, Progress { done, total, cell }| {
        let cell = &report.cells[cell];
        if let Some(reason) = &cell.reason {
            // The findings tell the whole story.
            let reason = cell.fault_title.as_ref().unwrap_or(reason);
            bar.suspend(|| {
                console.warn(format_args!(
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
            bar.suspend(|| console.warn(format_args!("{error:#}; the sweep goes on, and will try again")));
        }
        bar.set_length(total);
        bar.set_position(done);
    });
    bar.finish_and_clear();
    ending
}
