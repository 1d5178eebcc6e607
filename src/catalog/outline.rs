//! A catalogue's names alone, which is all that one program can know of another's.

use serde::{Deserialize, Serialize};

use super::{Catalog, QueueEntry, Strategy};
use crate::strategy::{
    name::{WaitKind, queue_of},
    queue::About,
};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub strategies: Vec<String>,
    /// Names of queues.
    pub plugged_in: Vec<String>,
}

const BUILT_INTO_ANOTHER: About = About { name: "", trade: "", progress: "", source: None };

impl Catalog {
    pub fn outline(&self) -> Outline {
        let plugged_in = self.queues.iter().filter(|queue| queue.is_plugged_in());
        Outline {
            strategies: self.strategies.iter().map(|strategy| strategy.name.clone()).collect(),
            plugged_in: plugged_in.map(|queue| queue.name.clone()).collect(),
        }
    }

    /// It can look names up, and has nothing to play.
    pub fn of_outline(outline: &Outline) -> Catalog {
        let mut catalog = Catalog::default();
        for name in outline.strategies.iter().cloned() {
            if catalog.queue(&name).is_none() {
                let name = queue_of(&name).to_owned();
                let about = (!outline.plugged_in.contains(&name)).then_some(&BUILT_INTO_ANOTHER);
                catalog.queues.push(QueueEntry { name, about, erased_flavours: Vec::new() });
            }
            let wait = WaitKind::of(&name).unwrap_or(WaitKind::Blocking);
            catalog.strategies.push(Strategy { name, wait, flavours: Vec::new() });
        }
        catalog
    }
}
