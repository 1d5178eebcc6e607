//! A worker process that one caller has to itself, and may trace.

use std::{sync::atomic::AtomicBool, time::Instant};

use super::{Job, JobError, NoReply, child::Child, protocol};

/// With no caches of freed memory, glibc catches a second `free` at once, and not some schedules later.
const STRICT_MALLOC: (&str, &str) =
    ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0:glibc.malloc.perturb=165");

/// A `LoneWorker` is this executable started again. It dies with the thread that started it.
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
    pub fn start(interrupt: &'a AtomicBool) -> Result<LoneWorker<'a>, JobError> {
        Ok(LoneWorker { child: Child::start(None, &[STRICT_MALLOC], interrupt).map_err(lost)?.0, interrupt })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn run<J: Job>(&mut self, job: &J, deadline: Instant) -> Result<J::Reply, JobError> {
        let request = protocol::request(job).map_err(|error| JobError::Refused(error.to_string()))?;
        let limit = job.time_limit().min(deadline.saturating_duration_since(Instant::now()));
        self.child.ask(&request, limit, self.interrupt).map_err(lost)?
    }
}
