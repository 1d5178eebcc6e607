//! The queue that an audit's jobs call.

use croupier_core::{
    adapter::{Abilities, ErasedQueue},
    threads::test_name,
    worker::{JobError, Subject},
};
use serde::{Deserialize, Serialize};

#[derive(Clone)]
pub struct AuditedQueue {
    pub flavours: Vec<ErasedQueue>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Introduction {
    abilities: Vec<Abilities>,
    /// The threads that a worker has whatever its queue does: its main one, its listener, and perhaps a test's.
    pub own_threads: usize,
}

impl Subject for AuditedQueue {
    type Introduction = Introduction;

    fn introduce(&self) -> Introduction {
        Introduction {
            abilities: self.flavours.iter().map(ErasedQueue::abilities).collect(),
            own_threads: if test_name().is_none() { 2 } else { 3 },
        }
    }

    fn have_the_same_queues(first: &Introduction, later: &Introduction) -> bool {
        first.abilities == later.abilities
    }
}

impl AuditedQueue {
    pub fn flavour(&self, index: usize) -> Result<&ErasedQueue, JobError> {
        self.flavours.get(index).ok_or_else(|| JobError::Refused("the queue has no such flavour".into()))
    }
}
