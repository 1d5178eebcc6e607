//! Sends each job to the right worker. An isolated queue, as each plug-in is, has a process to itself. So one that
//! hangs or crashes takes no other with it, and is never blamed for another's damage.

use std::{
    collections::HashMap,
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use super::{
    Context, Failure, Job, JobError, Launch, NoReply, Subject,
    child::{BuildId, Child},
    protocol,
};

/// A worker that is killed from outside is no fault of its queue's, unless that happens this often to one job.
const TRIES: usize = 3;

/// Runs a command's jobs, either in this process or in child processes.
pub enum Workers<'a, S: Subject> {
    InProcess(Context<'a, S>),
    InChildren(Box<ProcessPool<'a, S>>),
}

/// The child processes of one program, started as they are needed.
pub struct ProcessPool<'a, S: Subject> {
    launch: Launch,
    /// The build that was started first, which every later process must be too.
    build: BuildId,
    introduction: S::Introduction,
    interrupt: &'a AtomicBool,
    /// The running processes, keyed by the isolated queue that each serves, or by `None` for all the others.
    children: HashMap<Option<String>, Child>,
    /// The process that was started first, until it is given a job.
    unused: Option<Child>,
    /// The time spent starting processes since the last call to `end_processes`.
    starting: Duration,
}

impl<'a, S: Subject> Workers<'a, S> {
    pub fn in_process(subject: &'a S, interrupt: &'a AtomicBool) -> Self {
        Workers::InProcess(Context::new(subject, interrupt))
    }

    /// Starts the first process. Also gives its introduction.
    pub fn start(launch: Launch, interrupt: &'a AtomicBool) -> Result<(Self, S::Introduction), NoReply> {
        let (child, introduction) = start_child::<S>(&launch, interrupt)?;
        let processes = ProcessPool {
            build: child.build_id(launch.program.as_deref()),
            launch,
            introduction: introduction.clone(),
            interrupt,
            children: HashMap::new(),
            unused: Some(child),
            starting: Duration::ZERO,
        };
        Ok((Workers::InChildren(processes.into()), introduction))
    }

    /// Starts this executable again, and checks that it has the queues of `subject`.
    pub fn restart(launch: Launch, subject: &S, interrupt: &'a AtomicBool) -> Result<Self, NoReply> {
        let (workers, introduction) = Workers::start(launch, interrupt)?;
        let is_same = S::have_the_same_queues(&subject.introduce(), &introduction);
        is_same.then_some(workers).ok_or(NoReply::Because("had other queues".into()))
    }

    pub fn run<J: Job<S>>(&mut self, job: &J) -> Result<J::Reply, JobError> {
        self.run_until(job, None)
    }

    /// A worker process that is still at the job by `deadline` is ended, and the job has timed out.
    pub fn run_until<J: Job<S>>(&mut self, job: &J, deadline: Option<Instant>) -> Result<J::Reply, JobError> {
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

    /// How its processes are started, if it has any.
    pub fn launch(&self) -> Option<&Launch> {
        if let Workers::InChildren(processes) = self { Some(&processes.launch) } else { None }
    }

    /// Whether jobs run in other processes, where a thread that is abandoned ends with its process.
    pub fn run_in_children(&self) -> bool {
        matches!(self, Workers::InChildren(_))
    }
}

impl<S: Subject> ProcessPool<'_, S> {
    fn run<J: Job<S>>(&mut self, job: &J, deadline: Option<Instant>) -> Result<J::Reply, JobError> {
        let request = protocol::request(job).map_err(|error| JobError::Refused(error.to_string()))?;
        let owner = S::is_isolated(&self.introduction, job.queue()).then(|| job.queue().to_owned());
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
                    let reason = format!("time ran out{}", job.activity());
                    return Err(JobError::Queue {
                        failure: Failure::TimedOut,
                        reason,
                        story: None,
                        abandoned: true,
                    });
                }
                Err(NoReply::OverMemoryLimit(cause)) => {
                    return Err(JobError::Refused(match job.queue() {
                        "" => format!("the queue {cause}; raise that limit"),
                        queue => format!(
                            "the queue {queue} {cause}; raise that limit, or lower --capacity or --payload"
                        ),
                    }));
                }
                Err(NoReply::Killed(_)) if tries < TRIES => {}
                Err(NoReply::Killed(cause)) => break format!("{cause}, in each of {TRIES} tries,"),
                Err(no_reply) => break no_reply.cause().unwrap_or_default(),
            }
        };
        let reason = format!("its worker {cause}{}", job.activity());
        Err(JobError::fault(reason.trim_end_matches(',').into(), true))
    }

    fn start_another(&mut self) -> Result<Child, JobError> {
        let began = Instant::now();
        let program = self.launch.program.as_deref();
        let name = || program.map_or("this program".into(), |program| program.display().to_string());
        let (child, introduction) = start_child::<S>(&self.launch, self.interrupt).map_err(|no_reply| {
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
        } else if !S::have_the_same_queues(&self.introduction, &introduction) {
            Err(JobError::Refused("a new worker has other queues than the first had".into()))
        } else {
            Ok(child)
        }
    }
}

fn start_child<S: Subject>(
    launch: &Launch,
    interrupt: &AtomicBool,
) -> Result<(Child, S::Introduction), NoReply> {
    let mut started = Child::start(launch, interrupt);
    for _ in 1..TRIES {
        if let Err(NoReply::Killed(_)) = started {
            started = Child::start(launch, interrupt);
        }
    }
    started
}
