//! The workers of one program. Each plug-in has a process to itself, and the built-in queues share one,
//! so a queue that hangs or crashes takes no other with it and is never blamed for another's damage.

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

/// Where a command's jobs run.
pub enum Workers<'a> {
    InProcess(Context<'a>),
    InChildren(ProcessPool<'a>),
}

/// The child processes of one program, which are started as they are needed.
pub struct ProcessPool<'a> {
    /// `None` is this very program.
    program: Option<PathBuf>,
    outline: Outline,
    interrupt: &'a AtomicBool,
    /// By the plug-in that each serves, or `None` for the built-in queues.
    children: HashMap<Option<String>, Child>,
    /// The first, until it is given a job.
    unused: Option<Child>,
    /// The time spent starting processes since they were last dismissed.
    starting: Duration,
}

impl<'a> Workers<'a> {
    pub fn in_process(catalog: &'a Catalog, interrupt: &'a AtomicBool) -> Workers<'a> {
        Workers::InProcess(Context::new(catalog, interrupt))
    }

    /// Starts `program`, or with `None` this one again, and says where it runs and what it can play.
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
