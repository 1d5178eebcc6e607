//! Chooses where a command's trials and audits run, and lists the jobs that a worker answers.

use std::sync::atomic::AtomicBool;

use super::terminal;
use crate::{
    audit::{CheckJob, ExperimentJob, FlavoursJob, PuppetsJob, ScenarioJob, StageJob, StageReportJob},
    catalog::Catalog,
    trial::{ObstacleJob, TrialJob, WatchJob},
    worker::{Handler, Workers},
};

/// Every kind of job that this program answers when it is started as a worker.
pub const JOBS: &[Handler] = &[
    Handler::of::<ObstacleJob>(),
    Handler::of::<CheckJob>(),
    Handler::of::<TrialJob>(),
    Handler::of::<WatchJob>(),
    Handler::of::<FlavoursJob>(),
    Handler::of::<ScenarioJob>(),
    Handler::of::<ExperimentJob>(),
    Handler::of::<PuppetsJob>(),
    Handler::of::<StageJob>(),
    Handler::of::<StageReportJob>(),
];

/// `WorkerOptions` holds the option that chooses between worker processes and this process.
#[derive(clap::Args, Default)]
pub struct WorkerOptions {
    /// Run the queues in this process, and not in workers that can be killed. One that hangs or
    /// crashes then ends the run
    #[arg(long)]
    in_process: bool,
}

/// A `Program` describes the running executable: its queues, and whether starting it again would give a
/// worker with the same ones.
pub struct Program {
    pub catalog: Catalog,
    pub can_restart: bool,
}

impl WorkerOptions {
    pub fn start<'a>(&self, program: &'a Program, interrupt: &'a AtomicBool) -> Workers<'a> {
        if program.can_restart && !self.in_process && cfg!(unix) {
            let cause = match Workers::start(None, interrupt) {
                Ok((workers, _, outline)) if outline == program.catalog.outline() => return workers,
                Ok(_) => Some("had other queues".into()),
                Err(no_reply) => no_reply.cause(),
            };
            if let Some(cause) = cause {
                terminal::warn(format_args!(
                    "this program, started again as a worker, {cause}; so the queues run in this process, where one that hangs or crashes ends the run (--in-process asks for that)"
                ));
            }
        }
        Workers::in_process(&program.catalog, interrupt)
    }
}
