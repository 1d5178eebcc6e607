//! Defines the jobs that a worker runs to time a cell. Their JSON is part of the workers' protocol.

use std::{collections::HashMap, time::Duration};

use serde::{Deserialize, Serialize};

use super::{
    CellSpec, Measurements, Trial, TrialPlan,
    memory::{self, Memory},
    state::Watching,
    supervise,
};
use crate::{
    adapter::Layout,
    catalog::{Catalog, Fit, Obstacle},
    measure::{
        WaitsByCause,
        timeline::{self, Timeline, Track},
    },
    threads::{STALL, run_untimed},
    worker::{Context, Job, JobError, TIME_LIMIT},
    workload::Case,
};

/// Asks whether a strategy can play a case. The reply is the reason if it cannot.
#[derive(Serialize, Deserialize)]
pub struct ObstacleJob(pub CellSpec);

impl Job<Catalog> for ObstacleJob {
    const NAME: &'static str = "Obstacle";
    type Reply = Option<String>;

    fn queue(&self) -> &str {
        self.0.queue()
    }

    fn activity(&self) -> String {
        " while the queue was opened, filled and dropped".into()
    }

    fn run(&self, context: &mut Context<Catalog>) -> Result<Option<String>, JobError> {
        Ok(try_to_fit(context, &self.0)?.err().map(|Obstacle(why)| why))
    }
}

#[derive(Serialize, Deserialize)]
pub struct TrialJob(pub CellSpec, pub TrialPlan);

impl Job<Catalog> for TrialJob {
    const NAME: &'static str = "Trial";
    type Reply = Measurements;

    fn queue(&self) -> &str {
        self.0.queue()
    }

    fn activity(&self) -> String {
        format!(" during a trial (first game's seed {})", self.1.sequence.child(0))
    }

    fn time_limit(&self) -> Duration {
        // A trial that was suspended is played twice.
        TIME_LIMIT + 2 * (self.1.timeout + 2 * self.0.case.longest_lull() + 2 * self.0.case.build_time())
    }

    fn run(&self, context: &mut Context<Catalog>) -> Result<Measurements, JobError> {
        supervise::run(&self.0, &fit(context, &self.0)?, &self.1, Watching::Nothing, context.interrupt)
    }
}

/// Plays one trial with a watcher on each thread. That slows it, so its speed is of no use.
#[derive(Serialize, Deserialize)]
pub struct WatchJob {
    pub trial: TrialJob,
    /// Tracks slow the trial further, so they are kept only for a timeline or a trace.
    pub wants_a_timeline: bool,
    /// The most spans that the reply's tracks may have between them.
    pub most_spans: usize,
}

/// What a `WatchJob` saw.
#[derive(Serialize, Deserialize)]
pub struct WatchedTrial {
    pub trial: Trial,
    pub waits: WaitsByCause,
    pub timeline: Option<Timeline>,
    pub tracks: Vec<Track>,
}

impl Job<Catalog> for WatchJob {
    const NAME: &'static str = "Watch";
    type Reply = WatchedTrial;

    fn queue(&self) -> &str {
        self.trial.queue()
    }

    fn activity(&self) -> String {
        self.trial.activity()
    }

    fn time_limit(&self) -> Duration {
        self.trial.time_limit()
    }

    fn run(&self, context: &mut Context<Catalog>) -> Result<WatchedTrial, JobError> {
        let TrialJob(spec, plan) = &self.trial;
        let watching =
            if self.wants_a_timeline || self.most_spans > 0 { Watching::Tracks } else { Watching::Waits };
        let Measurements { trial, seen, .. } =
            supervise::run(spec, &fit(context, spec)?, plan, watching, context.interrupt)?;
        let mut tracks: Vec<_> = seen.tracks.into_values().collect();
        let timeline = Timeline::of(&tracks, trial.wall_ns, trial.moves).filter(|_| self.wants_a_timeline);
        timeline::cut(&mut tracks, self.most_spans);
        Ok(WatchedTrial { trial, waits: seen.waits, timeline, tracks })
    }
}

/// Finds the memory that a stream's queue takes. The reply is the reason if that cannot be measured.
#[derive(Serialize, Deserialize)]
pub struct MemoryJob(pub TrialJob);

impl Job<Catalog> for MemoryJob {
    const NAME: &'static str = "Memory";
    type Reply = Result<Memory, String>;

    fn queue(&self) -> &str {
        self.0.queue()
    }

    fn activity(&self) -> String {
        " while its memory was measured".into()
    }

    fn time_limit(&self) -> Duration {
        self.0.time_limit()
    }

    fn run(&self, context: &mut Context<Catalog>) -> Result<Self::Reply, JobError> {
        let TrialJob(spec @ CellSpec { case, .. }, plan) = &self.0;
        let (fit, case) = (fit(context, spec)?, *case);
        if fit.flavour.erased.is_queue {
            return Ok(Err("one thread may not hold both ends of a queue of tokens".into()));
        }
        let peak_len = supervise::run(spec, &fit, plan, Watching::Depth, context.interrupt)?.trial.peak_len;
        let measure = move || memory::measure(&fit, &case, peak_len);
        let supervised = run_untimed(STALL + case.build_time(), context.interrupt, measure);
        JobError::unless_done(supervised, || "opening, filling or draining the queue".into())
    }
}

/// All that a `Fit` depends on, so that cases which agree on it share one cached fit.
#[derive(PartialEq, Eq, Hash)]
struct FitKey {
    strategy: String,
    /// With only the axes that matter.
    case: Case,
    layouts: Vec<Layout>,
}

/// Finds how the strategy plays the case. Fails if it cannot play it.
pub fn fit(context: &mut Context<Catalog>, spec: &CellSpec) -> Result<Fit, JobError> {
    let cannot =
        |Obstacle(why)| JobError::Refused(format!("{} cannot play {}: {why}", spec.strategy, spec.case));
    try_to_fit(context, spec)?.map_err(cannot)
}

fn try_to_fit(context: &mut Context<Catalog>, spec: &CellSpec) -> Result<Result<Fit, Obstacle>, JobError> {
    let case = spec.case;
    let Case { payload, pin, when_full, ends, .. } = case;
    let key = FitKey {
        strategy: spec.strategy.clone(),
        case: Case { payload, pin, when_full, ends, ..Case::new(case.game, 1, 1) },
        layouts: case.layouts(),
    };
    let strategy = context.subject.find(&spec.strategy)?;
    let interrupt = context.interrupt;
    let find = || {
        let strategy = strategy.clone();
        let supervised = run_untimed(STALL + case.build_time(), interrupt, move || strategy.fit(&case));
        JobError::unless_done(supervised, || "opening, filling or dropping the queue".into())
    };
    context
        .cache::<HashMap<FitKey, Result<Result<Fit, Obstacle>, JobError>>>()
        .entry(key)
        .or_insert_with(find)
        .clone()
}
