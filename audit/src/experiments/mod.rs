//! Experiments look for the faults that no race is needed for, and that a random scenario would seldom or never show.
//! Each makes a fixed series of calls on one shape.

mod drops;
mod futures;
mod growth;
mod lab;
mod limits;

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use croupier_core::{
    adapter::Shape,
    threads::{ThreadError, catch_panic, refused},
    worker::{Context, Job, JobError},
};
use lab::Lab;
use serde::{Deserialize, Serialize};

use crate::{
    AuditedQueue,
    finding::{Fault, FaultKind, Notes},
    play::tracker,
    scenario::{FlavourSupport, Side},
};

/// A queue owes nothing after an item's drop has panicked, and may well hang.
const PATIENCE_AFTER_A_PANIC: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Experiment {
    /// Does memory grow while one call is repeated?
    Growth,
    /// Do the longest time limits, and the largest limit on a batch, work?
    Extremes,
    /// Does a call that waits leave the CPU idle?
    IdleCost,
    /// With several futures pending on one side, is each woken that can go on, and do they then come to rest?
    Waiters(Side),
    /// Is any item dropped twice if the drop of one panics?
    PanickingDrops,
    /// Are the queued items dropped once the receivers have gone?
    KeptItems,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ExperimentJob {
    pub flavour: usize,
    pub experiment: Experiment,
    pub senders: usize,
    pub receivers: usize,
    pub capacity: Option<usize>,
    /// It is given up if it takes longer. A call that hangs is left for the scenarios to judge.
    pub time: Duration,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub notes: Notes,
    pub fault: Option<Fault>,
    /// The calls that led to the fault, a line each.
    pub calls: Vec<String>,
    /// It was given up, and its thread is still running.
    pub abandoned: bool,
}

/// The experiments that apply to a flavour. Growth comes first, while the worker has no freed memory to hide it in.
pub fn for_flavour(flavour: usize, support: &FlavourSupport, time: Duration) -> Vec<ExperimentJob> {
    let abilities = support.abilities;
    let with_rendezvous = |senders, receivers, least| {
        let rendezvous = Some(Shape::new(senders, receivers, Some(0))).filter(|&shape| support.has(shape));
        support.smallest(senders, receivers, least).chain(rendezvous).collect::<Vec<_>>()
    };
    let plain = with_rendezvous(1, 1, 1);
    let roomy: Vec<_> = support.smallest(1, 1, 4).collect();
    let plan = [
        (Experiment::Growth, true, plain.clone()),
        (Experiment::Extremes, abilities.timed || abilities.batches, plain.clone()),
        (Experiment::IdleCost, abilities.timed || abilities.blocking, plain.into_iter().take(1).collect()),
        (
            Experiment::Waiters(Side::Sending),
            abilities.futures,
            [2, 3].map(|count| with_rendezvous(count, 1, count)).concat(),
        ),
        (
            Experiment::Waiters(Side::Receiving),
            abilities.futures,
            [2, 3].map(|count| with_rendezvous(1, count, count)).concat(),
        ),
        (Experiment::KeptItems, abilities.waits(), roomy.clone()),
        (Experiment::PanickingDrops, cfg!(panic = "unwind"), roomy),
    ];
    // One thread may not hold several of a `Queue`'s handles, and its tokens have no drop.
    let plan = plan.into_iter().filter(|(_, applies, _)| *applies && !abilities.is_queue);
    let job = |experiment, Shape { senders, receivers, capacity, .. }| ExperimentJob {
        flavour,
        experiment,
        senders,
        receivers,
        capacity,
        time,
    };
    plan.flat_map(|(experiment, _, shapes)| shapes.into_iter().map(move |shape| job(experiment, shape)))
        .collect()
}

impl ExperimentJob {
    pub fn shape(&self) -> Shape {
        Shape::new(self.senders, self.receivers, self.capacity)
    }
}

impl Job<AuditedQueue> for ExperimentJob {
    const NAME: &'static str = "Experiment";
    type Reply = Outcome;

    fn activity(&self) -> String {
        match self.experiment {
            Experiment::Growth => " while one call was repeated on an empty or a full channel",
            Experiment::Extremes => " in a call with a very large limit",
            Experiment::IdleCost => " while a call waited",
            Experiment::Waiters(_) => " while pending futures were kept, dropped or forgotten",
            Experiment::PanickingDrops => " after an item's drop had panicked",
            Experiment::KeptItems => " while its ends were dropped with items queued",
        }
        .into()
    }

    fn run(&self, context: &mut Context<AuditedQueue>) -> Result<Outcome, JobError> {
        let lab = Lab::new(context.subject.flavour(self.flavour)?.clone(), self.shape(), tracker()?);
        let experiment = self.experiment;
        let (finish, finished) = mpsc::channel();
        let run = move || {
            let result = catch_panic(&mut || {
                Ok(match experiment {
                    Experiment::Growth => growth::run(&lab),
                    Experiment::Extremes => limits::extremes(&lab),
                    Experiment::IdleCost => limits::idle_cost(&lab),
                    Experiment::Waiters(side) => futures::run(&lab, side),
                    Experiment::PanickingDrops => drops::panicking(&lab),
                    Experiment::KeptItems => drops::kept_items(&lab),
                })
            });
            let fault = match result {
                Ok(result) => Ok(result.err()),
                Err(ThreadError::Fault(cause)) => Ok(Some(Fault::new(
                    FaultKind::Panic,
                    &format!("In the last call, {}.", cause.trim_end_matches('.')),
                    "No panic.",
                    &[],
                ))),
                Err(error) => Err(error),
            };
            let _ = finish.send(fault.map(|fault| lab.outcome(fault)));
        };
        thread::Builder::new()
            .name("experiment".into())
            .spawn(run)
            .map_err(|error| refused("a thread", error))?;
        match finished.recv_timeout(if experiment == Experiment::PanickingDrops {
            self.time.min(PATIENCE_AFTER_A_PANIC)
        } else {
            self.time
        }) {
            Ok(outcome) => Ok(outcome?),
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                Ok(Outcome { abandoned: true, ..Outcome::default() })
            }
        }
    }
}
