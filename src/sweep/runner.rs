//! Runs the checks and trials of cells on one program's workers.

use std::collections::HashMap;

use croupier_core::{
    adapter::Layout,
    catalog::Catalog,
    strategy::name::WaitKind,
    trial::{CellSpec, Measurements, ObstacleJob, TrialJob, TrialPlan},
    worker::{Job, JobError, Workers},
};

use super::check::CheckJob;
use crate::report::Label;

/// Runs the jobs of cells. A hang takes seconds to detect and fails many cells alike, so the
/// runner remembers each hang or crash from before the timing, and does not wait for it again.
pub struct CellRunner<'a> {
    pub workers: Workers<'a, Catalog>,
    abandoned: HashMap<FailureScope, JobError>,
}

/// The set of cells that one hang or crash would fail alike.
#[derive(PartialEq, Eq, Hash)]
enum FailureScope {
    /// Every cell of a queue that cannot even be opened.
    Queue(String),
    /// The cells that get the same check.
    Check {
        queue: String,
        /// The kind of wait, if it uses the channel's own blocking or async calls. It is `None` for
        /// croupier's waits, which all poll the same non-blocking calls.
        own_calls: Option<WaitKind>,
        /// The shapes of a load's queues. It is `None` for a game, since a game's check is the same for every
        /// shape.
        layouts: Option<Vec<Layout>>,
        has_batches: bool,
    },
}

impl<'a> CellRunner<'a> {
    pub fn new(workers: Workers<'a, Catalog>) -> CellRunner<'a> {
        CellRunner { workers, abandoned: HashMap::new() }
    }

    /// Why the strategy cannot play the case, if it cannot.
    pub fn obstacle(&mut self, spec: &CellSpec) -> Result<Option<String>, JobError> {
        self.run_unless_abandoned(&ObstacleJob(spec.clone()), FailureScope::Queue(spec.queue().into()))
    }

    /// Checks the calls that the cell will time, and gives its labels.
    pub fn check(&mut self, spec: &CellSpec) -> Result<Vec<Label>, JobError> {
        let scope = FailureScope::Check {
            queue: spec.queue().into(),
            own_calls: WaitKind::of(&spec.strategy).filter(|wait| wait.is_the_channels_own()),
            layouts: Some(spec.case.layouts()).filter(|layouts| !layouts[0].is_shared()),
            has_batches: spec.case.batch > 1,
        };
        self.run_unless_abandoned(&CheckJob(spec.clone()), scope)
    }

    pub fn trial(&mut self, spec: &CellSpec, plan: &TrialPlan) -> Result<Measurements, JobError> {
        self.workers.run(&TrialJob(spec.clone(), *plan))
    }

    fn run_unless_abandoned<J: Job<Catalog>>(
        &mut self,
        job: &J,
        scope: FailureScope,
    ) -> Result<J::Reply, JobError> {
        let whole_queue = FailureScope::Queue(job.queue().into());
        if let Some(error) = self.abandoned.get(&whole_queue).or(self.abandoned.get(&scope)) {
            return Err(error.clone());
        }
        let reply = self.workers.run(job);
        if let Err(error @ JobError::Queue { abandoned: true, .. }) = &reply {
            self.abandoned.insert(scope, error.clone());
        }
        reply
    }
}
