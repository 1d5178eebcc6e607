//! Sends each job to the right worker. Each plug-in has a process to itself, and the built-in queues share
//! one, so a queue that hangs or crashes takes no other with it and is never blamed for another's damage.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use super::{
    Context, Job, JobError, NoReply,
    child::Child,
    protocol::{self, Introduction},
};
use crate::{
    catalog::{Catalog, Outline},
    measure::Host,
};

/// `Workers` runs a command's jobs, either in this process or in child processes.
pub enum Workers<'a> {
    InProcess(Context<'a>),
    InChildren(ProcessPool<'a>),
}

/// A `ProcessPool` holds the child processes of one program, and starts them as they are needed.
pub struct ProcessPool<'a> {
    /// The executable to start, or `None` for the one that is running.
    program: Option<PathBuf>,
    outline: Outline,
    interrupt: &'a AtomicBool,
    /// The running processes, keyed by the plug-in that each serves, or by `None` for the built-in queues.
    children: HashMap<Option<String>, Child>,
    /// The process that was started first, until it is given a job.
    unused: Option<Child>,
    /// The time spent starting processes since the last call to `end_processes`.
    starting: Duration,
}

impl<'a> Workers<'a> {
    pub fn in_process(catalog: &'a Catalog, interrupt: &'a AtomicBool) -> Workers<'a> {
        Workers::InProcess(Context::new(catalog, interrupt))
    }

    /// Starts `program` as a worker, or with `None` this executable again. Also returns its host and its list
    /// of strategies.
    pub fn start(
        program: Option<PathBuf>,
        interrupt: &'a AtomicBool,
    ) -> Result<(Workers<'a>, Host, Outline), NoReply> {
        let (child, Introduction { host, outline }) = start_child(program.clone(), interrupt)?;
        let outline = outline.map_err(|cause| NoReply::Because(format!("cannot add its queues: {cause}")))?;
        let processes = ProcessPool {
            program,
            outline: outline.clone(),
            interrupt,
            children: HashMap::new(),
            unused: Some(child),
            starting: Duration::ZERO,
        };
        Ok((Workers::InChildren(processes), host, outline))
    }

    pub fn run<J: Job>(&mut self, job: &J) -> Result<J::Reply, JobError> {
        match self {
            Workers::InProcess(context) => job.run(context),
            Workers::InChildren(processes) => processes.run(job),
        }
    }

    /// Ends the processes, so that the next jobs get new ones. Gives the time that it took to start them.
    pub fn end_processes(&mut self) -> Duration {
        let Workers::InChildren(processes) = self else { return Duration::ZERO };
        processes.children.clear();
        std::mem::take(&mut processes.starting)
    }

    /// Whether jobs run in other processes, where a thread that is abandoned ends with its process.
    pub fn run_in_children(&self) -> bool {
        matches!(self, Workers::InChildren(_))
    }
}

impl ProcessPool<'_> {
    fn run<J: Job>(&mut self, job: &J) -> Result<J::Reply, JobError> {
        let request = protocol::request(job).map_err(|error| JobError::Refused(error.to_string()))?;
        let owner = self.outline.plugged_in.iter().find(|name| *name == job.queue()).cloned();
        let mut child = match self.children.remove(&owner).or_else(|| self.unused.take()) {
            Some(child) => child,
            None => self.start_another()?,
        };
        let reply = child.ask(&request, job.time_limit(), self.interrupt).unwrap_or_else(|no_reply| {
            Err(match no_reply {
                NoReply::Interrupted => JobError::Interrupted,
                NoReply::Because(cause) => {
                    JobError::fault(format!("its worker {cause}{}", job.occasion()), true)
                }
            })
        });
        if !matches!(reply, Err(JobError::Interrupted | JobError::Queue { abandoned: true, .. })) {
            self.children.insert(owner, child);
        }
        reply
    }

    fn start_another(&mut self) -> Result<Child, JobError> {
        let began = Instant::now();
        let (child, introduction) =
            start_child(self.program.clone(), self.interrupt).map_err(|no_reply| match no_reply {
                NoReply::Interrupted => JobError::Interrupted,
                NoReply::Because(cause) => JobError::Refused(format!("a new worker {cause}")),
            })?;
        self.starting += began.elapsed();
        match introduction.outline.as_ref() == Ok(&self.outline) {
            true => Ok(child),
            false => Err(JobError::Refused("a new worker has other queues than the first had".into())),
        }
    }
}

fn start_child(program: Option<PathBuf>, interrupt: &AtomicBool) -> Result<(Child, Introduction), NoReply> {
    // If a rebuild has replaced our file, Linux still has the one that we were started from.
    let ours =
        || std::env::current_exe().ok().filter(|path| path.exists()).unwrap_or("/proc/self/exe".into());
    Child::start(&program.unwrap_or_else(ours), interrupt)
}
