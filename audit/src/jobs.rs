//! Whatever calls a queue may hang or crash, so the audit has a worker do it, through these jobs.

use std::{collections::HashMap, time::Duration};

use croupier_core::{
    adapter::{Layout, Order, Shape},
    threads::{STALL, StopReason, run_untimed},
    worker::{Context, Job, JobError, TIME_LIMIT},
};
use serde::{Deserialize, Serialize};

use crate::{
    AuditedQueue, Check, Remarks,
    iteration::KnownRoom,
    long_stream,
    play::{PlayLimits, PlaySummary, play},
    scenario::{FlavourSupport, Scenario, long},
};

/// Finds the calls and the shapes of each of a queue's flavours.
#[derive(Serialize, Deserialize)]
pub struct FlavoursJob {
    /// A queue that is slow to open is asked for only the shapes that fit in this time.
    pub time: Duration,
    /// A call that takes longer has hung.
    pub patience: Duration,
}

impl Job<AuditedQueue> for FlavoursJob {
    const NAME: &'static str = "Flavours";
    /// `None` if a call hung.
    type Reply = Option<Vec<FlavourSupport>>;

    fn activity(&self) -> String {
        " while the queue was opened, filled and dropped".into()
    }

    fn time_limit(&self) -> Duration {
        self.time.saturating_add(TIME_LIMIT)
    }

    fn run(&self, context: &mut Context<AuditedQueue>) -> Result<Self::Reply, JobError> {
        let (flavours, time) = (context.subject.flavours.clone(), self.time);
        let watched =
            run_untimed(self.patience, context.interrupt, move || FlavourSupport::of_each(&flavours, time));
        match watched.stop_reason {
            Some(StopReason::Stalled) => Ok(None),
            _ => Ok(Some(watched.result?)),
        }
    }
}

/// Plays one scenario over and over on one of a queue's flavours.
#[derive(Serialize, Deserialize)]
pub struct ScenarioJob {
    pub flavour: usize,
    pub scenario: Scenario,
    pub limits: PlayLimits,
}

impl Job<AuditedQueue> for ScenarioJob {
    const NAME: &'static str = "Scenario";
    type Reply = PlaySummary;

    fn time_limit(&self) -> Duration {
        self.limits.timeout + self.limits.grace + self.limits.patience.max(STALL)
    }

    fn run(&self, context: &mut Context<AuditedQueue>) -> Result<PlaySummary, JobError> {
        let queue = context.subject.flavour(self.flavour)?;
        let rooms = context.cache::<HashMap<(usize, Layout, bool), KnownRoom>>();
        let key = (self.flavour, self.scenario.layout(), self.scenario.has_racy_room);
        let known_room = rooms.entry(key).or_default().clone();
        Ok(play(queue, &self.scenario, &self.limits, &known_room, context.interrupt)?)
    }
}

/// Puts very many items through one channel. The reply is `None` if the flavour has no such shape.
#[derive(Serialize, Deserialize)]
pub struct LongRunJob {
    pub flavour: usize,
    pub run: LongRun,
    pub order: Order,
    /// A stream is cut short after this long.
    pub time: Duration,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum LongRun {
    /// The long scenario, in which every thread sends and receives.
    Scenario,
    /// Large items go to one receiver.
    Stream { senders: usize, capacity: Option<usize> },
}

impl Job<AuditedQueue> for LongRunJob {
    const NAME: &'static str = "LongRun";
    type Reply = Option<Remarks>;

    fn run(&self, context: &mut Context<AuditedQueue>) -> Result<Option<Remarks>, JobError> {
        let (queue, interrupt) = (context.subject.flavour(self.flavour)?, context.interrupt);
        match self.run {
            LongRun::Scenario => {
                let check = Check::new(queue, self.order, interrupt);
                check
                    .run(&long::LAYOUT)?
                    .map_or_else(|| check.run(&long::SMALL_LAYOUT), |remarks| Ok(Some(remarks)))
            }
            LongRun::Stream { senders, capacity } => {
                let was_cut_short =
                    long_stream::play(queue, Shape::new(senders, 1, capacity), self.time, interrupt)?;
                Ok(was_cut_short.map(|was_cut_short| Remarks { was_cut_short, ..Remarks::default() }))
            }
        }
    }
}
