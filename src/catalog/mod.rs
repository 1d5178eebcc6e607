//! From a strategy's name to its monomorphised loops.

mod lanes;
mod names;

use std::sync::Arc;

pub use lanes::Lanes;
pub use names::{DEFAULT_BASELINE, DEFAULT_STRATEGY};

use crate::{
    game::drill::OpenQueue,
    spec::queue_of,
    strategy::{
        Lane, Monitor, Polled, Queue, Recv, Setup,
        blame::in_queue,
        queue::{self, About, Enlist},
        wait::{self, Wait},
    },
};

/// Makes a table's lanes, one for each setup.
type OpenLanes = dyn Fn(&[Setup]) -> Arc<dyn Lanes> + Send + Sync;

#[derive(Clone)]
pub struct Strategy {
    /// `QUEUE/WAIT`.
    pub name: String,
    pub about_wait: &'static str,
    pub open: Arc<OpenLanes>,
}

pub struct QueueEntry {
    pub name: String,
    pub trade: &'static str,
    pub progress: &'static str,
    pub plugged_in: bool,
    /// The queue alone, for its audit.
    pub open: Arc<OpenQueue>,
}

#[derive(Default)]
pub struct Catalog {
    pub queues: Vec<QueueEntry>,
    pub strategies: Vec<Strategy>,
}

impl Catalog {
    pub fn built_in() -> Catalog {
        let mut catalog = Catalog::default();
        queue::enlist_all(&mut catalog);
        catalog.queues.iter_mut().for_each(|queue| queue.plugged_in = false);
        let monitor = "the textbook monitor: free when idle, a system call for each wake-up";
        catalog.add_lane(DEFAULT_BASELINE.into(), monitor, Monitor::new);
        let recv = "players block in the channel's own recv; the dealer waits as adaptive does";
        catalog.add_lane("channel/recv".into(), recv, Recv::new);
        catalog
    }

    /// The queue behind a strategy's name.
    pub fn queue(&self, strategy: &str) -> Option<&QueueEntry> {
        self.queues.iter().find(|queue| queue.name == queue_of(strategy))
    }

    fn add_polled<H, Q, W>(&mut self, queue: &str, open: Arc<dyn Fn(&Setup) -> H + Send + Sync>)
    where
        H: Fn(usize) -> Q + Send + Sync + 'static,
        Q: Queue,
        W: Wait,
    {
        self.add_lane(format!("{queue}/{}", W::NAME), W::ABOUT, move |setup| {
            Polled::<H, W>::new(in_queue(|| open(setup)), setup)
        });
    }

    fn add_lane<L: Lane>(
        &mut self,
        name: String,
        about_wait: &'static str,
        open: impl Fn(&Setup) -> L + Send + Sync + 'static,
    ) {
        let open = move |setups: &[Setup]| -> Arc<dyn Lanes> {
            Arc::new(setups.iter().map(&open).collect::<Vec<L>>())
        };
        self.strategies.push(Strategy { name, about_wait, open: Arc::new(open) });
    }
}

impl Enlist for Catalog {
    /// Pairs a queue with every wait.
    fn enlist<H, Q>(&mut self, about: About, open: impl Fn(&Setup) -> H + Send + Sync + 'static)
    where
        H: Fn(usize) -> Q + Send + Sync + 'static,
        Q: Queue + 'static,
    {
        let About { name, trade, progress } = about;
        let open: Arc<dyn Fn(&Setup) -> H + Send + Sync> = Arc::new(open);
        self.add_polled::<H, Q, wait::Spin>(name, open.clone());
        self.add_polled::<H, Q, wait::Yield>(name, open.clone());
        self.add_polled::<H, Q, wait::Backoff>(name, open.clone());
        self.add_polled::<H, Q, wait::Park>(name, open.clone());
        self.add_polled::<H, Q, wait::Adaptive>(name, open.clone());
        let open: Arc<OpenQueue> = Arc::new(move |setup| {
            let handles = in_queue(|| open(setup));
            Box::new(move |thread| Box::new(in_queue(|| handles(thread))))
        });
        self.queues.push(QueueEntry { name: name.into(), trade, progress, plugged_in: true, open });
    }
}
