//! Sends each job to the right worker. Each plug-in has a process to itself, and the built-in queues share
//! one, so a queue that hangs or crashes takes no other with it and is never blamed for another's damage.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use super::{
    Context, Job, JobError, NoReply, Status,
    child::{BuildId, Child},
    protocol::{self, Introduction},
};
use crate::{
    catalog::{Catalog, Outline},
    measure::Host,
};

/// A worker that is killed from outside is no fault of its queue's, unless that happens this often to one job.
const TRIES: usize = 3;

/// `Workers` runs a command's jobs, either in this process or in child processes.
pub enum Workers<'a> {
    InProcess(Context<'a>),
    InChildren(Box<ProcessPool<'a>>),
}

/// A `ProcessPool` holds the child processes of one program, and starts them as they are needed.
pub struct ProcessPool<'a> {
    /// The executable to start, or `None` for the one that is running.
    program: Option<PathBuf>,
    /// The build that was started first, which every later process must be too.
    build: BuildId,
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
        let (child, Introduction { host, outline }) = start_child(program.as_deref(), interrupt)?;
        let outline = outline.map_err(|cause| NoReply::Because(format!("cannot add its queues: {cause}")))?;
        let processes = ProcessPool {
            build: child.build_id(program.as_deref()),
            program,
            outline: outline.clone(),
            interrupt,
            children: HashMap::new(),
            unused: Some(child),
            starting: Duration::ZERO,
        };
        Ok((Workers::InChildren(processes.into()), host, outline))
    }

    pub fn run<J: Job>(&mut self, job: &J) -> Result<J::Reply, JobError> {
        self.run_until(job, None)
    }

    /// A worker process that is still at the job by `deadline` is ended, and the job has timed out.
    pub fn run_until<J: Job>(&mut self, job: &J, deadline: Option<Instant>) -> Result<J::Reply, JobError> {
        match self {
            Workers::InProcess(context) => job.run(context),
            Workers::InChildren(processes) => processes.run(job, deadline),
        }
    }

    /// Ends the processes, so that the next jobs get new ones. Gives the time that it took to start them.
    pub fn end_processes(&mut self) -> Duration {
        let Workers::InChildren(processes) = self else { return Duration::ZERO };
        processes.children.clear();
        std::mem::take(&mut processes.starting)
    }

    pub fn interrupt(&self) -> &'a AtomicBool {
        match self {
            Workers::InProcess(context) => context.interrupt,
            Workers::InChildren(processes) => processes.interrupt,
        }
    }

    /// Whether jobs run in other processes, where a thread that is abandoned ends with its process.
    pub fn run_in_children(&self) -> bool {
        matches!(self, Workers::InChildren(_))
    }
}

impl ProcessPool<'_> {
    fn run<J: Job>(&mut self, job: &J, deadline: Option<Instant>) -> Result<J::Reply, JobError> {
        let request = protocol::request(job).map_err(|error| JobError::Refused(error.to_string()))?;
        let owner = self.outline.plugged_in.iter().find(|name| *name == job.queue()).cloned();
        let mut tries = 0;
        let cause = loop {
            let mut child = match self.children.remove(&owner).or_else(|| self.unused.take()) {
                Some(child) => child,
                None => self.start_another()?,
            };
            tries += 1;
            let time_left =
                || deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
            match child.ask(&request, job.time_limit().min(time_left()), self.interrupt) {
                Ok(reply) => {
                    if !matches!(reply, Err(JobError::Interrupted | JobError::Queue { abandoned: true, .. }))
                    {
                        self.children.insert(owner, child);
                    }
                    return reply;
                }
                Err(NoReply::Interrupted) => return Err(JobError::Interrupted),
                Err(_) if time_left().is_zero() => {
                    let reason = format!("time ran out{}", job.occasion());
                    return Err(JobError::Queue {
                        status: Status::TimedOut,
                        reason,
                        story: Vec::new(),
                        abandoned: true,
                    });
                }
                Err(NoReply::OverMemoryLimit(cause)) => {
                    return Err(JobError::Refused(format!(
                        "the queue {} {cause}; raise that limit, or lower --capacity or --payload",
                        job.queue()
                    )));
                }
                Err(NoReply::Killed(_)) if tries < TRIES => {}
                Err(NoReply::Killed(cause)) => break format!("{cause}, in each of {TRIES} tries,"),
                Err(NoReply::Because(cause)) => break cause,
            }
        };
        let reason = format!("its worker {cause}{}", job.occasion());
        Err(JobError::fault(reason.trim_end_matches(',').into(), true))
    }

    fn start_another(&mut self) -> Result<Child, JobError> {
        let began = Instant::now();
        let program = self.program.as_deref();
        let name = || program.map_or("this program".into(), |program| program.display().to_string());
        let (child, introduction) = start_child(program, self.interrupt).map_err(|no_reply| {
            let refused =
                |cause| JobError::Refused(format!("{}, started again as a worker, {cause}", name()));
            no_reply.cause().map_or(JobError::Interrupted, refused)
        })?;
        self.starting += began.elapsed();
        let differs =
            |(first, now): (&Option<_>, &Option<_>)| first.is_some() && now.is_some() && first != now;
        if self.build.iter().zip(&child.build_id(program)).any(differs) {
            Err(JobError::Refused(format!(
                "{} was replaced in mid-run, and two builds' trials cannot be pooled; copy it somewhere that no build writes to, and start again",
                name()
            )))
        } else if introduction.outline.as_ref() != Ok(&self.outline) {
            Err(JobError::Refused("a new worker has other queues than the first had".into()))
        } else {
            Ok(child)
        }
    }
}

fn start_child(program: Option<&Path>, interrupt: &AtomicBool) -> Result<(Child, Introduction), NoReply> {
    let mut started = Child::start(program, &[], interrupt);
    for _ in 1..TRIES {
        if let Err(NoReply::Killed(_)) = started {
            started = Child::start(program, &[], interrupt);
        }
    }
    started
}
