use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result};

use super::{Exit, interrupt::Interrupt, sweep_options::PlanOptions, terminal};
use crate::{
    catalog::Catalog,
    measure::Host,
    render::{self, grid::Grid},
    report::{
        Report,
        store::{Output, Saver, write_json},
    },
    spec::{Plan, duration},
    sweep::{self, Ending, Progress, forecast},
    text::counted,
};

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  croupier sweep
  croupier sweep -n 2..32x2 -t 100k --strategy array/all,mutex/condvar -o run.json
  croupier sweep --work 0,2us,sleep:10us --pin none,dealer --dry-run"
)]
pub struct Args {
    /// Where the JSON report goes; - is standard output [default: reports/sweep-TIME.json]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Overwrite an existing report
    #[arg(long)]
    force: bool,
    /// List the cells and about how long they will take, and run nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    plan: PlanOptions,
}

pub fn run(args: Args, catalog: &Catalog) -> Result<Exit> {
    let plan = args.plan.plan(catalog)?;
    forecast::check(&plan).map_err(Error::msg)?;
    let host = Host::detect();
    if args.dry_run {
        warn_of_spinning(&plan, host.cores);
        terminal::print(&dry_run(&plan, host.cores))?;
        return Ok(Exit::Success);
    }
    let interrupt = Interrupt::catch();
    let mut saver = match args.output {
        Some(path) if path == Path::new("-") => None,
        Some(path) => Some(Saver::new(Output::claim(&path, args.force)?)),
        None => Some(Saver::new(Output::claim(&fresh_path()?, false)?)),
    };
    let mut report = Report::new(plan, host);
    if let Some(saver) = &mut saver {
        saver.save(&mut report)?;
    }
    terminal::announce(report.plan.seed);
    warn_of_spinning(&report.plan, report.hosts[0].cores);
    let ending = measure(&mut report, catalog, &interrupt, &mut saver);
    deliver(&mut report, saver)?;
    Ok(match ending {
        Ending::Refused(cause) => return Err(Error::msg(cause)),
        Ending::Interrupted => Exit::Interrupted,
        Ending::Abandoned => {
            terminal::error("a thread could not be stopped, so nothing more was timed");
            Exit::Finding
        }
        Ending::Finished if report.has_failures() => Exit::Finding,
        Ending::Finished => Exit::Success,
    })
}

fn measure(
    report: &mut Report,
    catalog: &Catalog,
    interrupt: &Interrupt,
    saver: &mut Option<Saver>,
) -> Ending {
    let bar = terminal::progress_bar("trials");
    let mut saving = true;
    let ending = sweep::run(report, catalog, interrupt.flag(), &mut |report, Progress { done, cell }| {
        let cell = &report.cells[cell];
        if let Some(reason) = &cell.reason {
            bar.suspend(|| {
                terminal::warn(format_args!(
                    "{} at {}: {}: {reason}",
                    cell.strategy,
                    cell.case,
                    cell.status.name()
                ))
            });
        }
        if let Some(Err(error)) = saver.as_mut().map(|saver| saver.save_if_due(report))
            && std::mem::take(&mut saving)
        {
            bar.suspend(|| terminal::warn(format_args!("{error:#}; the sweep goes on, and will try again")));
        }
        bar.set_length(report.cells.len() as u64 * u64::from(report.plan.trials));
        bar.set_position(done);
    });
    bar.finish_and_clear();
    ending
}

/// Saves and prints. Either is still done if the other fails.
fn deliver(report: &mut Report, saver: Option<Saver>) -> Result<()> {
    let Some(mut saver) = saver else {
        terminal::aside(&render::table::render(report));
        return terminal::write(|out| write_json(report, out));
    };
    let saved = saver.save(report).context("the last report that was saved is unchanged");
    let printed = terminal::print(&render::table::render(report));
    saved?;
    terminal::note(format_args!("report: {}", saver.output.path.display()));
    printed
}

fn fresh_path() -> Result<PathBuf> {
    std::fs::create_dir_all("reports")
        .context("cannot create the folder `reports` here; choose a path with -o")?;
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string();
    let path = |suffix: String| PathBuf::from(format!("reports/sweep-{time}{suffix}.json"));
    let copies = (2..).map(|copy| path(format!("-{copy}")));
    std::iter::once(path(String::new())).chain(copies).find(|path| !path.exists()).context("no free name")
}

fn warn_of_spinning(plan: &Plan, cores: usize) {
    let threads = plan.cases().iter().map(|case| case.threads()).max().unwrap_or(0);
    terminal::warn_of_spinning(&plan.strategies, threads, cores);
}

fn dry_run(plan: &Plan, cores: usize) -> String {
    let mut grid = Grid::default();
    let (mut cells, mut total_ns) = (0, 0.0);
    for case in plan.cases() {
        for strategy in &plan.strategies {
            let ns = forecast::cell_ns(plan, &case, strategy, cores);
            grid.row([&case.to_string(), strategy, &duration::rounded(ns)]);
            (cells, total_ns) = (cells + 1, total_ns + ns);
        }
    }
    let (cells, trials) = (counted(cells, "cell"), counted(plan.trials, "trial"));
    grid.finish()
        + &format!(
            "{cells} of {trials}: roughly {}, judging by typical speeds\n",
            duration::rounded(total_ns)
        )
}
