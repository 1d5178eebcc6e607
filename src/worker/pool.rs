//! The workers of one program. Each plug-in has a process to itself, and the built-in queues share one,
//! so a queue that hangs or crashes takes no other with it and is never blamed for another's damage.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use serde::de::DeserializeOwned;

use super::{
    Lost, Worker,
    process::Child,
    protocol::{Introduction, Job},
};
use crate::{
    audit::{
        Scenario, Terms, {self},
    },
    catalog::{Catalog, Outline},
    measure::Host,
    strategy::name::{queue_of, wait_of},
    threads::STALL,
    trial::{Entry, Measured, TrialPlan},
    worker::JobError,
};

/// Beyond a job's own limits. A worker watches itself, so this is for one that is stuck as a whole.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Workers<'a> {
    place: Place<'a>,
    /// Checks that cost a worker, or left a thread stuck, and are not tried again.
    condemned: HashMap<String, JobError>,
}

enum Place<'a> {
    Here(Worker<'a>),
    Apart(Processes<'a>),
}

struct Processes<'a> {
    /// `None` is this very program.
    program: Option<PathBuf>,
    outline: Outline,
    interrupt: &'a AtomicBool,
    /// By the plug-in that each serves.
    children: HashMap<Option<String>, Child>,
    unused: Option<Child>,
    starting: Duration,
}

impl<'a> Workers<'a> {
    pub fn in_process(catalog: &'a Catalog, interrupt: &'a AtomicBool) -> Workers<'a> {
        Workers { place: Place::Here(Worker::new(catalog, interrupt)), condemned: HashMap::new() }
    }

    /// Starts `program`, or with `None` this one again, and says what it has.
    pub fn start(
        program: Option<PathBuf>,
        interrupt: &'a AtomicBool,
    ) -> Result<(Workers<'a>, Host, Outline), Lost> {
        let (child, Introduction { host, outline }) = start(program.clone(), interrupt)?;
        let outline = outline.map_err(|cause| Lost::Because(format!("cannot add its queues: {cause}")))?;
        let (children, unused, starting) = (HashMap::new(), Some(child), Duration::ZERO);
        let processes =
            Processes { program, outline: outline.clone(), interrupt, children, unused, starting };
        Ok((Workers { place: Place::Apart(processes), condemned: HashMap::new() }, host, outline))
    }

    /// Ends the processes, so that the next jobs get new ones. Gives the time that it took to start them.
    pub fn dismiss(&mut self) -> Duration {
        let Place::Apart(processes) = &mut self.place else { return Duration::ZERO };
        processes.children.clear();
        std::mem::take(&mut processes.starting)
    }

    /// Why the strategy cannot play the case, if it cannot.
    pub fn obstacle(&mut self, entry: &Entry) -> Result<Option<String>, JobError> {
        self.ask(
            &Job::Obstacle(entry.clone()),
            queue_of(&entry.strategy),
            Some(queue_of(&entry.strategy).into()),
            PATIENCE,
        )
    }

    /// Checks the calls that the entry will make, and gives the labels for its cell.
    pub fn check(&mut self, entry: &Entry) -> Result<Vec<String>, JobError> {
        let queue = queue_of(&entry.strategy);
        // All our waits are checked on the same calls, and a game's shapes on the same drill.
        let own_calls = Some(wait_of(&entry.strategy)).filter(|wait| ["recv", "async"].contains(wait));
        let shapes = Some(entry.case.layouts()).filter(|layouts| !layouts[0].is_shared());
        self.ask(
            &Job::Check(entry.clone()),
            queue,
            Some(format!("{queue}/{own_calls:?}/{shapes:?}")),
            PATIENCE,
        )
    }

    pub fn trial(&mut self, entry: &Entry, plan: &TrialPlan) -> Result<Measured, JobError> {
        // It may be played twice.
        let patience = PATIENCE + 2 * (plan.timeout + 2 * entry.case.longest_lull());
        self.ask(&Job::Trial(entry.clone(), *plan), queue_of(&entry.strategy), None, patience)
    }

    pub fn flavours(&mut self, queue: &str) -> Result<Vec<audit::Flavour>, JobError> {
        self.ask(&Job::Flavours(queue.into()), queue, None, PATIENCE)
    }

    pub fn scenario(
        &mut self,
        queue: &str,
        flavour: usize,
        scenario: &Scenario,
        terms: Terms,
    ) -> Result<audit::Played, JobError> {
        let job = Job::Scenario(queue.into(), flavour, scenario.clone(), terms);
        let played: audit::Played = self.ask(&job, queue, None, terms.limit + terms.patience.max(STALL))?;
        // A fault may have damaged its process's memory.
        if played.abandoned || played.fault.is_some() {
            self.dismiss();
        }
        Ok(played)
    }

    pub fn are_apart(&self) -> bool {
        matches!(self.place, Place::Apart(_))
    }

    /// Jobs with the same `kind` would end alike.
    fn ask<T: DeserializeOwned>(
        &mut self,
        job: &Job,
        queue: &str,
        kind: Option<String>,
        patience: Duration,
    ) -> Result<T, JobError> {
        if let Some(failure) =
            kind.as_ref().and_then(|kind| self.condemned.get(queue).or(self.condemned.get(kind)))
        {
            return Err(failure.clone());
        }
        let mut answer = match &mut self.place {
            Place::Here(worker) => worker.answer(job),
            Place::Apart(processes) => processes.ask(job, queue, patience),
        };
        if let Err(JobError::Queue { status, reason, abandoned: abandoned @ true }) = &mut answer {
            // Its process has been ended, and the thread with it.
            *abandoned = matches!(self.place, Place::Here(_));
            let failure = JobError::Queue { status: *status, reason: reason.clone(), abandoned: *abandoned };
            self.condemned.extend(kind.map(|kind| (kind, failure)));
        }
        serde_json::from_value(answer?)
            .map_err(|error| JobError::Refused(format!("a worker's answer makes no sense: {error}")))
    }
}

impl Processes<'_> {
    fn ask(&mut self, job: &Job, queue: &str, patience: Duration) -> Result<serde_json::Value, JobError> {
        let owner = self.outline.plugged_in.iter().find(|name| *name == queue).cloned();
        let mut child = match self.children.remove(&owner).or_else(|| self.unused.take()) {
            Some(child) => child,
            None => self.start_another()?,
        };
        let answer = child.ask(job, patience, self.interrupt).unwrap_or_else(|lost| match lost {
            Lost::Interrupted => Err(JobError::Interrupted),
            Lost::Because(cause) => {
                Err(JobError::fault(format!("its worker {cause}{}", job.occasion()), true))
            }
        });
        if !matches!(answer, Err(JobError::Interrupted | JobError::Queue { abandoned: true, .. })) {
            self.children.insert(owner, child);
        }
        answer
    }

    fn start_another(&mut self) -> Result<Child, JobError> {
        let began = Instant::now();
        let (child, introduction) =
            start(self.program.clone(), self.interrupt).map_err(|lost| match lost {
                Lost::Interrupted => JobError::Interrupted,
                Lost::Because(cause) => JobError::Refused(format!("a new worker {cause}")),
            })?;
        self.starting += began.elapsed();
        match introduction.outline.as_ref() == Ok(&self.outline) {
            true => Ok(child),
            false => Err(JobError::Refused("a new worker has other queues than the first had".into())),
        }
    }
}

fn start(program: Option<PathBuf>, interrupt: &AtomicBool) -> Result<(Child, Introduction), Lost> {
    // If a rebuild has replaced our file, Linux still has the one that we were started from.
    let ours =
        || std::env::current_exe().ok().filter(|path| path.exists()).unwrap_or("/proc/self/exe".into());
    Child::start(&program.unwrap_or_else(ours), interrupt)
}

impl Job {
    fn occasion(&self) -> String {
        match self {
            Job::Scenario(..) => String::new(),
            Job::Obstacle(_) | Job::Flavours(_) => " while the queue was opened, filled and dropped".into(),
            Job::Check(_) => " during the check before timing".into(),
            Job::Trial(_, plan) => format!(" during a trial (first game's seed {})", plan.sequence.child(0)),
        }
    }
}
