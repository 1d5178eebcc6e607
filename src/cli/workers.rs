//! Chooses where a command's trials and audits run.

use std::sync::atomic::AtomicBool;

use croupier_core::{
    catalog::Catalog,
    worker::{Launch, Workers},
};

use super::Program;
use crate::console::Console;

#[derive(clap::Args)]
pub struct WorkerOptions {
    /// Run the queues in this process, and not in workers that can be killed. One that hangs or
    /// crashes then ends the run
    #[arg(long)]
    in_process: bool,
}

impl WorkerOptions {
    pub fn has_processes(&self, program: &Program) -> bool {
        program.can_restart && !self.in_process && cfg!(unix)
    }

    pub fn start<'a>(&self, program: &Program<'a>, interrupt: &'a AtomicBool) -> Workers<'a, Catalog> {
        if self.has_processes(program) {
            match Workers::restart(Launch::harness(None), program.catalog, interrupt) {
                Ok(workers) => return workers,
                Err(no_reply) => {
                    no_reply.cause().iter().for_each(|cause| warn_of_no_worker(program.console, cause))
                }
            }
        }
        Workers::in_process(program.catalog, interrupt)
    }
}

pub fn warn_of_no_worker(console: &dyn Console, cause: &str) {
    console.warn(format_args!(
        "this program, started again as a worker, {cause}; so the queues run in this process, where one that hangs or crashes ends the run (--in-process asks for that)"
    ));
}
