//! Defines the interface of a job, so that a worker can run one without knowing what it does.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::atomic::AtomicBool,
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};

use super::JobError;
use crate::catalog::Catalog;

/// A job supervises its own threads, so this limit is only for a worker process that is stuck as a whole.
pub const TIME_LIMIT: Duration = Duration::from_secs(120);

/// A `Job` is work that calls a queue, and so may hang or crash. To add one, implement this trait and list it
/// in `cli/workers.rs`.
pub trait Job: Serialize + DeserializeOwned {
    /// Its name in the workers' protocol.
    const NAME: &'static str;
    type Reply: Serialize + DeserializeOwned;

    /// The queue that it calls, which decides the process that it runs in.
    fn queue(&self) -> &str;

    /// Returns the words that complete "its worker died" in an error, such as ` during a trial`.
    fn occasion(&self) -> String {
        String::new()
    }

    /// How long a worker process may take to reply.
    fn time_limit(&self) -> Duration {
        TIME_LIMIT
    }

    fn run(&self, context: &mut Context) -> Result<Self::Reply, JobError>;
}

/// A `Context` holds what the jobs of one worker share: the catalog, the interrupt flag and their caches.
pub struct Context<'a> {
    pub catalog: &'a Catalog,
    /// This is set by Ctrl-C. Relaxed: it carries no data.
    pub interrupt: &'a AtomicBool,
    caches: HashMap<TypeId, Box<dyn Any>>,
}

impl<'a> Context<'a> {
    pub fn new(catalog: &'a Catalog, interrupt: &'a AtomicBool) -> Context<'a> {
        Context { catalog, interrupt, caches: HashMap::new() }
    }

    /// Returns this worker's one value of type `C`, in which a kind of job keeps results for later jobs.
    pub fn cache<C: Default + 'static>(&mut self) -> &mut C {
        let cache = self.caches.entry(TypeId::of::<C>()).or_insert_with(|| Box::new(C::default()));
        cache.downcast_mut().expect("each cache is filed under its own type")
    }
}

/// A `Handler` lets a worker process answer one kind of job.
#[cfg_attr(not(unix), allow(dead_code))]
pub struct Handler {
    pub(super) name: &'static str,
    /// Runs a job and returns its reply, both as JSON.
    pub(super) answer: fn(&str, &mut Context) -> serde_json::Result<String>,
}

impl Handler {
    pub const fn of<J: Job>() -> Handler {
        Handler {
            name: J::NAME,
            answer: |job, context| serde_json::to_string(&serde_json::from_str::<J>(job)?.run(context)),
        }
    }
}
