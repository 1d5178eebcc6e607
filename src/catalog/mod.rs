//! From a strategy's name to its monomorphised loops.

mod lanes;
mod names;

use std::sync::Arc;

pub use lanes::Lanes;
pub use names::{DEFAULT_BASELINE, DEFAULT_STRATEGY};

use crate::strategy::{
    Lane, Monitor, Polled, Queue, Setup, queue,
    wait::{self, Wait},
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

#[derive(Default)]
pub struct Catalog {
    pub strategies: Vec<Strategy>,
}

impl Catalog {
    pub fn built_in() -> Catalog {
        let mut catalog = Catalog::default();
        catalog.add("array", queue::array::open);
        catalog.add("mutex", queue::mutex::open);
        catalog.add_lane(
            DEFAULT_BASELINE.into(),
            "the textbook monitor: one lock, two condition variables",
            Monitor::new,
        );
        catalog
    }

    /// Pairs a queue with every wait.
    fn add<H, Q>(&mut self, name: &str, open: impl Fn(&Setup) -> H + Send + Sync + 'static)
    where
        H: Fn(usize) -> Q + Send + Sync + 'static,
        Q: Queue,
    {
        let open: Arc<dyn Fn(&Setup) -> H + Send + Sync> = Arc::new(open);
        self.add_polled::<H, Q, wait::Spin>(name, open.clone());
        self.add_polled::<H, Q, wait::Yield>(name, open.clone());
        self.add_polled::<H, Q, wait::Backoff>(name, open.clone());
        self.add_polled::<H, Q, wait::Park>(name, open.clone());
        self.add_polled::<H, Q, wait::Adaptive>(name, open);
    }

    fn add_polled<H, Q, W>(&mut self, queue: &str, open: Arc<dyn Fn(&Setup) -> H + Send + Sync>)
    where
        H: Fn(usize) -> Q + Send + Sync + 'static,
        Q: Queue,
        W: Wait,
    {
        self.add_lane(format!("{queue}/{}", W::NAME), W::ABOUT, move |setup| {
            Polled::<H, W>::new(open(setup), setup)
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
