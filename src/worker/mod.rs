//! Runs one job at a time under a supervisor: whether a strategy fits a case, its check, or a trial.
//! `Workers` does that in child processes where it can.

mod error;
mod pool;
#[cfg_attr(not(unix), path = "no_process.rs")]
pub mod process;
#[cfg_attr(not(unix), allow(dead_code))]
mod protocol;

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

pub use error::{JobError, Status};
pub use pool::Workers;
use protocol::Job;
use serde_json::{Value, json};

use crate::{
    audit::{
        Checks, {self},
    },
    catalog::{Catalog, Fit, Unfit},
    spec::Size,
    strategy::{Layout, erased::ErasedQueue, name::queue_of},
    threads::{ThreadError, Watch},
    trial::{
        Entry, Measured, TrialPlan, {self},
    },
};

/// Why a worker's process gave no answer.
#[cfg_attr(not(unix), allow(dead_code))]
pub enum Lost {
    Interrupted,
    /// What it did, as a clause.
    Because(String),
}

/// A fit, or why the strategy cannot play the case.
type Fitting = Result<Result<Fit, String>, JobError>;

pub struct Worker<'a> {
    catalog: &'a Catalog,
    interrupt: &'a AtomicBool,
    fittings: HashMap<(String, Size, Vec<Layout>), Fitting>,
    checks: Checks,
}

impl<'a> Worker<'a> {
    pub fn new(catalog: &'a Catalog, interrupt: &'a AtomicBool) -> Worker<'a> {
        Worker { catalog, interrupt, fittings: HashMap::new(), checks: Checks::default() }
    }

    fn answer(&mut self, job: &Job) -> Result<Value, JobError> {
        Ok(match job {
            Job::Obstacle(entry) => json!(self.fitting(entry)?.err()),
            Job::Check(entry) => json!(self.check(entry)?),
            Job::Trial(entry, plan) => json!(self.trial(entry, plan)?),
            Job::Flavours(queue) => {
                let subjects = self.subjects(queue).to_vec();
                let watched = Watch::brief(self.interrupt)
                    .run(move || subjects.iter().map(audit::Flavour::of).collect::<Result<Vec<_>, _>>());
                json!(JobError::unless_done(watched, || "opening or dropping the queue".into())?)
            }
            Job::Scenario(queue, flavour, scenario, terms) => {
                let subject = self
                    .subjects(queue)
                    .get(*flavour)
                    .ok_or(JobError::Refused(format!("{queue} has no such flavour")))?;
                let played = audit::run(subject, scenario, *terms, self.interrupt)?;
                // Relaxed: it carries no data.
                json!((!self.interrupt.load(Relaxed)).then_some(played).ok_or(JobError::Interrupted)?)
            }
        })
    }

    fn subjects(&self, queue: &str) -> &[ErasedQueue] {
        self.catalog.queue(queue).map_or(&[], |queue| &queue.subjects)
    }

    /// Checks the calls that the entry will make, and gives the labels for its cell.
    pub fn check(&mut self, entry: &Entry) -> Result<Vec<String>, JobError> {
        let fit = self.fit(entry)?;
        self.checks.run(
            &fit,
            queue_of(&entry.strategy),
            &entry.case.layouts(),
            entry.may_reorder,
            self.interrupt,
        )
    }

    pub fn trial(&mut self, entry: &Entry, plan: &TrialPlan) -> Result<Measured, JobError> {
        trial::supervise::run(entry, &self.fit(entry)?, plan, self.interrupt)
    }

    pub fn fit(&mut self, entry: &Entry) -> Result<Fit, JobError> {
        let cannot = |why| JobError::Refused(format!("{} cannot play {}: {why}", entry.strategy, entry.case));
        self.fitting(entry)?.map_err(cannot)
    }

    fn fitting(&mut self, entry: &Entry) -> Fitting {
        let key = (entry.strategy.clone(), entry.case.size(), entry.case.layouts());
        if let Some(known) = self.fittings.get(&key).cloned() {
            return known;
        }
        let (strategy, case) =
            (self.catalog.find(&entry.strategy).map_err(JobError::Refused)?.clone(), entry.case);
        let watched = Watch::brief(self.interrupt).run(move || match strategy.fit(&case) {
            Ok(fit) => Ok(Ok(fit)),
            Err(Unfit::Cannot(why)) => Ok(Err(why)),
            Err(Unfit::Mistake(cause)) => Err(ThreadError::Refused(cause)),
        });
        let fitting = JobError::unless_done(watched, || "opening, filling or dropping the queue".into());
        self.fittings.entry(key).or_insert(fitting).clone()
    }
}
