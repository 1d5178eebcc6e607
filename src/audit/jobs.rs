//! Whatever calls a queue may hang or crash, so the audit has a worker do it, through these jobs.

use std::{collections::HashMap, time::Duration};

use serde::{Deserialize, Serialize};

use super::{
    check::CheckCache,
    iteration::KnownRoom,
    play::{PlayLimits, PlaySummary, play},
    scenario::{FlavourSupport, Scenario},
};
use crate::{
    strategy::{Layout, erased::ErasedQueue},
    threads::{STALL, StopReason, run_untimed},
    trial::{self, CellSpec},
    worker::{Context, Job, JobError, TIME_LIMIT},
};

/// A `CheckJob` checks the calls that a cell will time, and gives the labels for that cell. Its JSON is part
/// of the workers' protocol, which `duel` speaks with other releases.
#[derive(Serialize, Deserialize)]
pub struct CheckJob(pub CellSpec);

impl Job for CheckJob {
    const NAME: &'static str = "Check";
    type Reply = Vec<String>;

    fn queue(&self) -> &str {
        self.0.queue()
    }

    fn occasion(&self) -> String {
        " during the check before timing".into()
    }

    fn time_limit(&self) -> Duration {
        TIME_LIMIT + 4 * self.0.case.build_time()
    }

    fn run(&self, context: &mut Context) -> Result<Vec<String>, JobError> {
        let CheckJob(spec) = self;
        let fit = trial::fit(context, spec)?;
        let interrupt = context.interrupt;
        context.cache::<CheckCache>().check(spec, &fit, interrupt)
    }
}

/// A `FlavoursJob` finds the calls and the shapes of each of a queue's flavours.
#[derive(Serialize, Deserialize)]
pub struct FlavoursJob {
    pub queue: String,
    /// A queue that is slow to open is asked for only the shapes that fit in this time.
    pub time: Duration,
    /// A call that takes longer has hung.
    pub patience: Duration,
}

impl Job for FlavoursJob {
    const NAME: &'static str = "Flavours";
    /// `None` if a call hung.
    type Reply = Option<Vec<FlavourSupport>>;

    fn queue(&self) -> &str {
        &self.queue
    }

    fn occasion(&self) -> String {
        " while the queue was opened, filled and dropped".into()
    }

    fn time_limit(&self) -> Duration {
        self.time.saturating_add(TIME_LIMIT)
    }

    fn run(&self, context: &mut Context) -> Result<Self::Reply, JobError> {
        let (flavours, time) = (flavours_of(context, &self.queue).to_vec(), self.time);
        let watched =
            run_untimed(self.patience, context.interrupt, move || FlavourSupport::of_each(&flavours, time));
        match watched.stop_reason {
            Some(StopReason::Stalled) => Ok(None),
            _ => Ok(Some(watched.result?)),
        }
    }
}

/// A `ScenarioJob` plays one scenario over and over on one of a queue's flavours.
#[derive(Serialize, Deserialize)]
pub struct ScenarioJob {
    pub queue: String,
    pub flavour: usize,
    pub scenario: Scenario,
    pub limits: PlayLimits,
}

impl Job for ScenarioJob {
    const NAME: &'static str = "Scenario";
    type Reply = PlaySummary;

    fn queue(&self) -> &str {
        &self.queue
    }

    fn time_limit(&self) -> Duration {
        self.limits.timeout + self.limits.grace + self.limits.patience.max(STALL)
    }

    fn run(&self, context: &mut Context) -> Result<PlaySummary, JobError> {
        let queue = flavour_of(context, &self.queue, self.flavour)?;
        let rooms = context.cache::<HashMap<(String, usize, Layout, bool), KnownRoom>>();
        let key = (self.queue.clone(), self.flavour, self.scenario.layout(), self.scenario.has_racy_room);
        let known_room = rooms.entry(key).or_default().clone();
        Ok(play(queue, &self.scenario, &self.limits, &known_room, context.interrupt)?)
    }
}

fn flavours_of<'a>(context: &Context<'a>, queue: &str) -> &'a [ErasedQueue] {
    context.catalog.queue(queue).map_or(&[], |queue| &queue.erased_flavours)
}

pub fn flavour_of<'a>(
    context: &Context<'a>,
    queue: &str,
    flavour: usize,
) -> Result<&'a ErasedQueue, JobError> {
    flavours_of(context, queue).get(flavour).ok_or(JobError::Refused(format!("{queue} has no such flavour")))
}
