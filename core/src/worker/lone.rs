//! A worker process that one caller has to itself, and may trace.

use std::{sync::atomic::AtomicBool, time::Instant};

use super::{Job, JobError, NoReply, child::Child, job::Subject, launch::Launch, protocol};

/// With no caches of freed memory, glibc catches a second `free` at once, and not some schedules later.
const STRICT_MALLOC: (&str, &str) =
    ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0:glibc.malloc.perturb=165");

/// This executable started again. It dies with the thread that started it.
pub struct LoneWorker<'a> {
    child: Child,
    interrupt: &'a AtomicBool,
}

fn lost(no_reply: NoReply) -> JobError {
    no_reply
        .cause()
        .map_or(JobError::Interrupted, |cause| JobError::fault(format!("its worker {cause}"), true))
}

impl<'a> LoneWorker<'a> {
    /// Also gives the worker's introduction.
    pub fn start<S: Subject>(
        launch: &Launch,
        interrupt: &'a AtomicBool,
    ) -> Result<(Self, S::Introduction), JobError> {
        let mut launch = launch.clone();
        launch.variables.push(STRICT_MALLOC);
        let (child, introduction) = Child::start(&launch, interrupt).map_err(lost)?;
        Ok((LoneWorker { child, interrupt }, introduction))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn run<S, J: Job<S>>(&mut self, job: &J, deadline: Instant) -> Result<J::Reply, JobError> {
        let request = protocol::request(job).map_err(|error| JobError::Refused(error.to_string()))?;
        let limit = job.time_limit().min(deadline.saturating_duration_since(Instant::now()));
        self.child.ask(&request, limit, self.interrupt).map_err(lost)?
    }
}
