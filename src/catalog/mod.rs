//! The catalog lists the queues that this program has, and leads from a strategy's name to its open lanes.

mod built_in;
mod describe;
mod fit;
mod flavour;
pub mod known_faults;
pub mod label;
mod names;
mod outline;
mod plugin;
mod spellings;

#[cfg(feature = "tokio")]
pub use self::{fit::Room, flavour::Opener};
#[cfg(test)]
pub use describe::Recipe;
pub use describe::{Description, Package};
pub use fit::Fit;
pub use flavour::Flavour;
pub use names::{DEFAULT_BASELINE, DEFAULT_STRATEGY, select};
pub use outline::Outline;
pub use plugin::{Calls, Plugin};

use crate::strategy::{
    erased::ErasedQueue,
    name::{WaitKind, queue_of},
    queue::About,
    wait,
};

/// A strategy is a queue paired with a way of waiting.
#[derive(Clone)]
pub struct Strategy {
    /// `QUEUE/WAIT`.
    pub name: String,
    pub wait: WaitKind,
    /// The first that accepts a case plays it.
    pub flavours: Vec<Flavour>,
}

/// One queue in the catalog.
pub struct QueueEntry {
    pub name: String,
    /// `None` for a plug-in.
    pub about: Option<&'static About>,
    /// One for each flavour.
    pub erased_flavours: Vec<ErasedQueue>,
}

/// Every queue and strategy of this program, built in or plugged in.
#[derive(Default)]
pub struct Catalog {
    pub queues: Vec<QueueEntry>,
    pub strategies: Vec<Strategy>,
}

impl QueueEntry {
    pub fn is_plugged_in(&self) -> bool {
        self.about.is_none()
    }
}

impl Catalog {
    /// The queue behind a strategy's name.
    pub fn queue(&self, strategy: &str) -> Option<&QueueEntry> {
        self.queues.iter().find(|queue| queue.name == queue_of(strategy))
    }

    pub fn strategies_of(&self, queue: &str) -> impl Iterator<Item = &Strategy> {
        self.strategies.iter().filter(move |strategy| queue_of(&strategy.name) == queue)
    }

    /// Adds a user's queue, or one more flavour of their channel.
    pub fn plug_in(&mut self, name: &str, calls: Calls) -> Result<(), String> {
        names::check_spelling(name)?;
        let is_channel =
            |queue| self.strategies_of(queue).all(|strategy| !strategy.flavours[0].erased.is_queue);
        match self.queue(name).map(|queue| queue.about) {
            None => {}
            Some(None) if !calls.erased.is_queue && is_channel(name) => {}
            Some(Some(_)) if !names::RESERVED.contains(&name) => {
                self.queues.retain(|queue| queue.name != name);
                self.strategies.retain(|strategy| queue_of(&strategy.name) != name);
            }
            Some(_) => return Err(format!("the queue name `{name}` is taken; choose another")),
        }
        self.enlist(name, None, calls);
        Ok(())
    }

    /// Pairs a queue with every wait, its own included.
    fn enlist(&mut self, queue: &str, about: Option<&'static About>, calls: Calls) {
        let (new_batch_caller, batches) = (calls.new_batch_caller, calls.erased.batches);
        let index = self.queue(queue).map_or(0, |known| known.erased_flavours.len());
        match self.queues.iter_mut().find(|known| known.name == queue) {
            Some(known) => known.erased_flavours.push(calls.erased),
            None => self.queues.push(QueueEntry {
                name: queue.into(),
                about,
                erased_flavours: vec![calls.erased],
            }),
        }
        let mut add = |wait: WaitKind, flavour: Flavour| {
            let erased = ErasedQueue { batches, ..flavour.erased };
            let flavour = Flavour { index, erased, new_batch_caller, ..flavour };
            let name = format!("{queue}/{}", wait.name());
            match self.strategies.iter_mut().find(|strategy| strategy.name == name) {
                Some(strategy) => strategy.flavours.push(flavour),
                None => self.strategies.push(Strategy { name, wait, flavours: vec![flavour] }),
            }
        };
        if let Some(flavour) = calls.polled {
            wait::ALL.into_iter().for_each(|policy| add(WaitKind::Polled(policy), flavour.clone()));
        }
        if let Some(flavour) = calls.blocking {
            add(WaitKind::Blocking, flavour);
        }
        if let Some(flavour) = calls.asynchronous {
            add(WaitKind::Async, flavour);
        }
    }
}
