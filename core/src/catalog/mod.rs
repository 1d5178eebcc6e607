//! The catalog lists the queues that this program has, and leads from a strategy's name to its open lanes.

mod built_in;
mod fit;
mod names;
mod outline;
mod spellings;

use anyhow::{Result, bail};

use crate::{
    adapter::ErasedQueue,
    plugin::{
        About, ErasedPlugin,
        flavour::{Flavour, Flavours},
    },
    strategy::{
        name::{WaitKind, queue_of},
        wait,
    },
};

pub use fit::{Fit, Obstacle, Room};
pub use names::select;
pub use outline::{Introduction, Outline};

/// A queue paired with a way of waiting.
#[derive(Clone)]
pub struct Strategy {
    /// `QUEUE/WAIT`.
    pub name: String,
    pub wait: WaitKind,
    /// The first that accepts a case plays it.
    pub flavours: Vec<Flavour>,
}

/// One queue in the catalog.
#[derive(Default)]
pub struct QueueEntry {
    pub name: String,
    pub is_plugged_in: bool,
    /// See [`Plugin::already_audited`](crate::plugin::Plugin::already_audited).
    pub is_audited: bool,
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

impl Catalog {
    /// The queue behind a strategy's name.
    pub fn queue(&self, strategy: &str) -> Option<&QueueEntry> {
        self.queues.iter().find(|queue| queue.name == queue_of(strategy))
    }

    pub fn strategies_of(&self, queue: &str) -> impl Iterator<Item = &Strategy> {
        self.strategies.iter().filter(move |strategy| queue_of(&strategy.name) == queue)
    }

    /// Adds a user's queue, or one more flavour of their channel.
    pub fn plug_in(&mut self, plugin: ErasedPlugin) -> Result<()> {
        let name = &plugin.name;
        names::check_spelling(name)?;
        match self.queue(name) {
            None => {}
            Some(known)
                if known.is_plugged_in && !plugin.queue.is_queue && !known.erased_flavours[0].is_queue => {}
            Some(known) if !known.is_plugged_in && !names::RESERVED.contains(&name.as_str()) => {
                self.queues.retain(|queue| queue.name != *name);
                self.strategies.retain(|strategy| queue_of(&strategy.name) != name);
            }
            Some(_) => bail!("the queue name `{name}` is taken; choose another"),
        }
        self.enlist(plugin, true);
        Ok(())
    }

    /// Pairs a queue with every wait, its own included.
    fn enlist(&mut self, plugin: ErasedPlugin, is_plugged_in: bool) {
        let ErasedPlugin { name: queue, queue: erased, about, is_audited, flavours } = plugin;
        let Flavours { polled, blocking, asynchronous, new_batch_caller } = flavours;
        let (batches, order) = (erased.batches, erased.order);
        let place = self.queues.iter().position(|known| known.name == queue).unwrap_or_else(|| {
            self.queues.push(QueueEntry {
                name: queue.clone(),
                is_plugged_in,
                is_audited,
                ..QueueEntry::default()
            });
            self.queues.len() - 1
        });
        let entry = &mut self.queues[place];
        let index = entry.erased_flavours.len();
        entry.erased_flavours.push(erased);
        entry.about = entry.about.or(about);
        entry.is_audited &= is_audited;
        let mut add = |wait: WaitKind, flavour: Flavour| {
            let erased = ErasedQueue { batches, order, ..flavour.erased };
            let flavour = Flavour { index, erased, new_batch_caller, ..flavour };
            let name = format!("{queue}/{}", wait.name());
            match self.strategies.iter_mut().find(|strategy| strategy.name == name) {
                Some(strategy) => strategy.flavours.push(flavour),
                None => self.strategies.push(Strategy { name, wait, flavours: vec![flavour] }),
            }
        };
        if let Some(flavour) = polled {
            wait::ALL.into_iter().for_each(|policy| add(WaitKind::Polled(policy), flavour.clone()));
        }
        let mixed = asynchronous
            .as_ref()
            .zip(blocking.as_ref())
            .map(|(futures, blocking)| futures.mixed_with(blocking));
        if let Some(flavour) = blocking {
            add(WaitKind::Blocking, flavour);
        }
        if let Some(flavour) = asynchronous {
            add(WaitKind::Async, flavour);
        }
        if let Some(flavour) = mixed {
            add(WaitKind::ThreadToTask, flavour.clone());
            add(WaitKind::TaskToThread, flavour);
        }
    }
}
