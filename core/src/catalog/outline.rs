//! A catalog's names alone, which is all that one program can know of another's.

use serde::{Deserialize, Serialize};

use super::{Catalog, QueueEntry, Strategy};
use crate::{
    measure::Host,
    strategy::name::{WaitKind, queue_of},
    worker::Subject,
};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub strategies: Vec<String>,
    /// Names of queues.
    pub plugged_in: Vec<String>,
}

/// What a sweep's worker says when it starts: where it runs, and what it can play.
#[derive(Clone, Serialize, Deserialize)]
pub struct Introduction {
    pub host: Host,
    pub outline: Outline,
}

impl Subject for Catalog {
    type Introduction = Introduction;

    fn introduce(&self) -> Introduction {
        Introduction { host: Host::detect(), outline: self.outline() }
    }

    fn have_the_same_queues(first: &Introduction, later: &Introduction) -> bool {
        first.outline == later.outline
    }

    fn is_isolated(introduction: &Introduction, queue: &str) -> bool {
        introduction.outline.plugged_in.iter().any(|name| name == queue)
    }
}

impl Catalog {
    pub fn outline(&self) -> Outline {
        let plugged_in = self.queues.iter().filter(|queue| queue.is_plugged_in);
        Outline {
            strategies: self.strategies.iter().map(|strategy| strategy.name.clone()).collect(),
            plugged_in: plugged_in.map(|queue| queue.name.clone()).collect(),
        }
    }

    /// Has every name that is in some outline. It can look them up, and has nothing to play.
    pub fn of_outlines(outlines: [&Outline; 2]) -> Catalog {
        let mut catalog = Catalog::default();
        for name in outlines.iter().flat_map(|outline| &outline.strategies).cloned() {
            if catalog.queue(&name).is_none() {
                let name = queue_of(&name).to_owned();
                let is_plugged_in = outlines.iter().any(|outline| outline.plugged_in.contains(&name));
                catalog.queues.push(QueueEntry { name, is_plugged_in, ..QueueEntry::default() });
            }
            if catalog.strategies.iter().all(|known| known.name != name) {
                let wait = WaitKind::of(&name).unwrap_or(WaitKind::Blocking);
                catalog.strategies.push(Strategy { name, wait, flavours: Vec::new() });
            }
        }
        catalog
    }
}
