//! Defines the interface of a job, so that a worker can run one without knowing what it does.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::atomic::AtomicBool,
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};

use super::JobError;

/// A job supervises its own threads, so this limit is only for a worker process that is stuck as a whole.
pub const TIME_LIMIT: Duration = Duration::from_secs(120);

/// The queues that a worker's jobs call: a sweep's catalog, or the one queue of an audit.
pub trait Subject {
    /// What a worker says of them when it starts.
    type Introduction: Clone + Serialize + DeserializeOwned;

    fn introduce(&self) -> Self::Introduction;

    fn have_the_same_queues(first: &Self::Introduction, later: &Self::Introduction) -> bool;

    /// Whether the jobs on `queue` get a process to themselves.
    fn is_isolated(_introduction: &Self::Introduction, _queue: &str) -> bool {
        false
    }
}

/// Work that calls a queue, and so may hang or crash. A worker needs a [`Handler`] for each kind.
pub trait Job<S>: Serialize + DeserializeOwned {
    /// Its name in the workers' protocol.
    const NAME: &'static str;
    type Reply: Serialize + DeserializeOwned;

    /// The queue that it calls, if its subject has several.
    fn queue(&self) -> &str {
        ""
    }

    /// The words that complete "its worker died" in an error, such as ` during a trial`.
    fn activity(&self) -> String {
        String::new()
    }

    /// How long a worker process may take to reply.
    fn time_limit(&self) -> Duration {
        TIME_LIMIT
    }

    fn run(&self, context: &mut Context<S>) -> Result<Self::Reply, JobError>;
}

/// What the jobs of one worker share.
pub struct Context<'a, S> {
    pub subject: &'a S,
    /// Set by Ctrl-C.
    pub interrupt: &'a AtomicBool,
    caches: HashMap<TypeId, Box<dyn Any>>,
}

impl<'a, S> Context<'a, S> {
    pub fn new(subject: &'a S, interrupt: &'a AtomicBool) -> Context<'a, S> {
        Context { subject, interrupt, caches: HashMap::new() }
    }

    /// Returns this worker's one value of type `C`, in which a kind of job keeps results for later jobs.
    pub fn cache<C: Default + 'static>(&mut self) -> &mut C {
        let cache = self.caches.entry(TypeId::of::<C>()).or_insert_with(|| Box::new(C::default()));
        cache.downcast_mut().expect("each cache is filed under its own type")
    }
}

/// Lets a worker process answer one kind of job.
pub struct Handler<S> {
    pub name: &'static str,
    /// Runs a job and returns its reply, both as JSON.
    pub answer: fn(&str, &mut Context<S>) -> serde_json::Result<String>,
}

impl<S> Handler<S> {
    pub const fn of<J: Job<S>>() -> Handler<S> {
        Handler {
            name: J::NAME,
            answer: |job, context| serde_json::to_string(&serde_json::from_str::<J>(job)?.run(context)),
        }
    }
}
