//! Experiments look for the faults that no race is needed for, and that a random scenario would seldom or never show.
//! Each makes series of calls on one shape.

mod callbacks;
mod drops;
mod futures;
mod growth;
mod lab;
mod limits;
mod manners;
mod waiters;

use std::{
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use callbacks::Trigger;
use croupier_core::{
    adapter::Shape,
    spec::Seed,
    threads::{ThreadError, catch_panic, refused},
    worker::{Context, Job, JobError},
};
use lab::Lab;
use serde::{Deserialize, Serialize};

use crate::{
    AuditedQueue,
    finding::{Fault, FaultKind, Note, Notes},
    play::tracker,
    scenario::{FlavourSupport, Side},
};

/// A queue owes nothing after an item's drop has panicked, and may well hang.
const PATIENCE_AFTER_A_PANIC: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Experiment {
    /// Does memory grow while one call is repeated?
    Growth,
    /// Do the longest time limits, and the largest limit on a batch, work?
    Extremes,
    /// Does a call that waits leave the CPU idle?
    IdleCost,
    /// Does memory grow while a future is kept in one state, or taken round the same few?
    GrowthOfFutures(Side),
    /// Whatever is done with the futures of one side, is each woken that can go on, and is no item leaked?
    Walks(Side),
    /// Do the futures of one side yield to a runtime, and return from each poll at once?
    Manners(Side),
    /// May the drop of an item or of a waker drop an end?
    DropsThatCallBack,
    /// May a waker's `wake` and `clone` call the channel?
    WakersThatCallBack,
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
    pub seed: Seed,
    /// What the audit has found so far, which is not looked for again.
    pub known_faults: Vec<FaultKind>,
    pub known_notes: Notes,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub notes: Notes,
    pub fault: Option<Fault>,
    /// The calls that led to the fault, a line each.
    pub calls: Vec<String>,
    /// Its thread is still running.
    pub abandoned: bool,
    /// It was given up with no verdict.
    pub is_cut_short: bool,
}

/// The experiments that apply to a flavour. Growth comes first, while the worker has no freed memory to hide it in.
pub fn for_flavour(
    flavour: usize,
    support: &FlavourSupport,
    time: Duration,
    seed: Seed,
) -> Vec<ExperimentJob> {
    let abilities = support.abilities;
    let with_rendezvous = |senders, receivers, least| support.with_rendezvous(senders, receivers, least);
    let plain = with_rendezvous(1, 1, 1);
    let roomy: Vec<_> = support.smallest(1, 1, 4).collect();
    // The shapes with as many ends on `side` as it can have, up to `most`.
    let crowded = |side, most: usize, least| {
        let of = |ends| {
            if side == Side::Sending {
                with_rendezvous(ends, 1, least)
            } else {
                with_rendezvous(1, ends, least)
            }
        };
        (1..=most).rev().map(of).find(|shapes| !shapes.is_empty()).unwrap_or_default()
    };
    let for_walks = |side| {
        // One has room for every waiter, and for those that were forgotten.
        let mut shapes = crowded(side, 3, 1);
        let roomy = crowded(side, 3, 4).into_iter().find(|shape| !shapes.contains(shape));
        shapes.splice(..0, roomy);
        shapes
    };
    let with_spare_ends =
        [(2, 2), (2, 1), (1, 2), (1, 1)].map(|(senders, receivers)| with_rendezvous(senders, receivers, 2));
    let with_spare_ends = with_spare_ends.into_iter().find(|shapes| !shapes.is_empty()).unwrap_or_default();
    let on_each_side = |experiment: fn(Side) -> Experiment, shapes: &dyn Fn(Side) -> Vec<Shape>| {
        Side::BOTH.map(|side| (experiment(side), abilities.futures, shapes(side)))
    };
    let plan = [
        &[(Experiment::Growth, true, plain.clone())][..],
        &on_each_side(Experiment::GrowthOfFutures, &|side| crowded(side, 2, 1)),
        &[(Experiment::Extremes, abilities.timed || abilities.batches, plain.clone())],
        &on_each_side(Experiment::Walks, &for_walks),
        &on_each_side(Experiment::Manners, &|side| crowded(side, 2, 100)),
        &[
            (
                Experiment::IdleCost,
                abilities.timed || abilities.blocking,
                plain.into_iter().take(1).collect(),
            ),
            (Experiment::KeptItems, abilities.waits(), roomy.clone()),
            (Experiment::DropsThatCallBack, true, with_spare_ends.clone()),
            (Experiment::WakersThatCallBack, abilities.futures, with_spare_ends),
            (Experiment::PanickingDrops, cfg!(panic = "unwind"), roomy),
        ],
    ]
    .concat();
    // One thread may not hold several of a `Queue`'s handles, and its tokens have no drop.
    let plan = plan.into_iter().filter(|(_, applies, _)| *applies && !abilities.is_queue);
    let job = |experiment, Shape { senders, receivers, capacity, .. }| ExperimentJob {
        flavour,
        experiment,
        senders,
        receivers,
        capacity,
        time,
        seed,
        known_faults: Vec::new(),
        known_notes: Notes::default(),
    };
    plan.flat_map(|(experiment, _, shapes)| shapes.into_iter().map(move |shape| job(experiment, shape)))
        .collect()
}

impl ExperimentJob {
    pub fn shape(&self) -> Shape {
        Shape::new(self.senders, self.receivers, self.capacity)
    }

    /// Whether all that it looks for is known already.
    pub fn is_needless(&self) -> bool {
        match self.experiment {
            Experiment::Growth | Experiment::GrowthOfFutures(_) => {
                self.known_faults.contains(&FaultKind::Grows)
            }
            Experiment::DropsThatCallBack => self.known_faults.contains(&FaultKind::NeverReturns),
            Experiment::WakersThatCallBack => self.known_notes.contains(Note::WakesUnderLock),
            _ => false,
        }
    }

    fn patience(&self) -> Duration {
        match self.experiment {
            Experiment::PanickingDrops => self.time.min(PATIENCE_AFTER_A_PANIC),
            Experiment::Walks(_) => self.time + futures::WAIT_FOR_A_DROP,
            Experiment::DropsThatCallBack => self.time + 2 * callbacks::PATIENCE_FOR_A_FAULT,
            _ => self.time,
        }
    }

    fn make(&self, lab: &Arc<Lab>) -> Result<(), Fault> {
        match self.experiment {
            Experiment::Growth => growth::run(lab),
            Experiment::GrowthOfFutures(side) => growth::of_futures(lab, side),
            Experiment::Extremes => limits::extremes(lab),
            Experiment::IdleCost => limits::idle_cost(lab),
            Experiment::Walks(side) => futures::run(lab, side, self.seed, self.time),
            Experiment::Manners(side) => manners::run(lab, side),
            Experiment::DropsThatCallBack => callbacks::run(lab, [Trigger::ItemDrop, Trigger::WakerDrop]),
            Experiment::WakersThatCallBack => callbacks::run(lab, [Trigger::Wake, Trigger::WakerClone]),
            Experiment::PanickingDrops => drops::panicking(lab),
            Experiment::KeptItems => drops::kept_items(lab),
        }
    }
}

impl Job<AuditedQueue> for ExperimentJob {
    const NAME: &'static str = "Experiment";
    type Reply = Outcome;

    fn activity(&self) -> String {
        match self.experiment {
            Experiment::Growth | Experiment::GrowthOfFutures(_) => {
                " while one call was repeated on an empty or a full channel"
            }
            Experiment::Extremes => " in a call with a very large limit",
            Experiment::IdleCost => " while a call waited",
            Experiment::Walks(_) | Experiment::Manners(_) => {
                " while futures were polled, dropped or forgotten"
            }
            Experiment::DropsThatCallBack | Experiment::WakersThatCallBack => {
                " while an item or a waker called it back"
            }
            Experiment::PanickingDrops => " after an item's drop had panicked",
            Experiment::KeptItems => " while its ends were dropped with items queued",
        }
        .into()
    }

    fn run(&self, context: &mut Context<AuditedQueue>) -> Result<Outcome, JobError> {
        let lab = Arc::new(Lab::new(context.subject.flavour(self.flavour)?.clone(), self, tracker()?));
        let (job, own_lab) = (self.clone(), lab.clone());
        let (finish, finished) = mpsc::channel();
        let run = move || {
            let result = catch_panic(&mut || Ok(job.make(&own_lab)));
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
            let _ = finish.send(fault.map(|fault| own_lab.outcome(fault)));
        };
        thread::Builder::new()
            .name("experiment".into())
            .spawn(run)
            .map_err(|error| refused("a thread", error))?;
        let began = Instant::now();
        while began.elapsed() < self.patience() {
            match finished.recv_timeout(POLL_INTERVAL) {
                Ok(outcome) => return Ok(outcome?),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Some(outcome) = lab.deadlock() {
                return Ok(outcome);
            }
        }
        Ok(Outcome::cut_short())
    }
}

impl Outcome {
    pub fn cut_short() -> Outcome {
        Outcome { abandoned: true, is_cut_short: true, ..Outcome::default() }
    }
}
