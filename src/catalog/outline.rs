//! A catalogue's names alone, which is all that one program can know of another's.

use serde::{Deserialize, Serialize};

use super::{Catalog, QueueEntry, Strategy};
use crate::{
    strategy::{
        name::{WaitKind, queue_of},
        queue::About,
    },
    workload::Axis,
};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub strategies: Vec<String>,
    /// Names of queues.
    pub plugged_in: Vec<String>,
    /// The names of the axes that it knows. It would ignore any other in silence.
    #[serde(default = "first_axes")]
    pub axes: Vec<String>,
}

/// Those of the first release that had `duel`, which did not list them.
fn first_axes() -> Vec<String> {
    ["senders", "N", "T", "capacity", "payload", "work", "rate", "burst", "pin", "tables", "busy"]
        .map(String::from)
        .into()
}

const BUILT_INTO_ANOTHER: About = About { name: "", trade: "", progress: "", source: None };

impl Catalog {
    pub fn outline(&self) -> Outline {
        let plugged_in = self.queues.iter().filter(|queue| queue.is_plugged_in());
        Outline {
            strategies: self.strategies.iter().map(|strategy| strategy.name.clone()).collect(),
            plugged_in: plugged_in.map(|queue| queue.name.clone()).collect(),
            axes: Axis::ALL.map(|axis| axis.name().into()).into(),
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
