//! Looking for a queue's faults: short scenarios over every shape and kind of call, and one long drill.

mod check;
mod drill;
mod finding;
pub mod generate;
mod hang;
mod history;
mod jobs;
mod judge;
mod life;
pub mod output;
mod party;
mod run;
mod scenario;
pub mod search;
mod shrink;
pub mod story;

use check::Checks;
pub use finding::{Fault, Kind, Note, Order};
pub use jobs::{CheckJob, FlavoursJob, ScenarioJob};
pub use run::{Played, Terms, run};
pub use scenario::{Call, How, Party, Scenario, Schedule};
use serde::{Deserialize, Serialize};

use crate::{
    strategy::{
        Layout,
        blame::in_queue,
        channel::Shape,
        erased::{Abilities, ErasedQueue},
        handle::OpenError,
    },
    threads::ThreadError,
};

/// What one of a queue's types can be asked.
#[derive(Serialize, Deserialize)]
pub struct Flavour {
    pub abilities: Abilities,
    /// Senders, receivers and capacity.
    shapes: Vec<(usize, usize, Option<usize>)>,
}

impl Flavour {
    /// This calls the queue, so it runs under a supervisor.
    pub fn of(subject: &ErasedQueue) -> Result<Flavour, ThreadError> {
        let (abilities, mut shapes) = (subject.abilities(), Vec::new());
        // Only waiting calls can meet at a rendezvous.
        for Shape { senders, receivers, capacity } in
            generate::shapes().filter(|shape| shape.capacity != Some(0) || abilities.waits())
        {
            match (subject.open)(&Layout {
                senders: 0..senders,
                receivers: senders..senders + receivers,
                capacity,
            }) {
                Err(OpenError::NoSuchShape) => continue,
                opened => opened.map(|handles| in_queue!(drop(handles)))?,
            }
            shapes.push((senders, receivers, capacity));
        }
        Ok(Flavour { abilities, shapes })
    }

    pub fn shapes(&self) -> Vec<Shape> {
        self.shapes
            .iter()
            .map(|&(senders, receivers, capacity)| Shape::new(senders, receivers, capacity))
            .collect()
    }
}
