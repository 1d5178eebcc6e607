//! Tests whether a queue is lock-free. It stops one thread at each access of a `try_` call, and runs the others alone.

use std::{cmp::Reverse, collections::HashMap, sync::Mutex, time::Instant};

use croupier_core::{adapter::Shape, os, sync::unpoisoned};

use super::{
    Explorer, StepError,
    callers::{CallEnd, Callers},
    machine::Recording,
    parallel,
    stopping::{ShapeTest, call_names},
    verdict::{CallCost, Progress, Verdict},
};
use crate::scenario::FlavourSupport;

/// An unbounded queue is looked at from this many offsets, to find where its calls take another path.
const SURVEYED: u32 = if cfg!(debug_assertions) { 34 } else { 68 };
const MOST_EDGES: usize = 2;
const TOO_LITTLE_TIME: &str = "there was too little time; raise --for, or add --lock-free";

/// A look at one flavour's calls with nothing else running.
#[derive(Default)]
pub struct Survey {
    /// The offsets at which an unbounded queue's calls take a rare path, as at the end of a block.
    pub edges: Vec<u32>,
    costs: Vec<CallCost>,
}

/// The shapes that are tested, with the most ends first: each count of ends may have a path of its own. A capacity
/// of 1 comes last, since there a stopped call may take all the room, and so shows less of the other paths.
fn shapes(support: &FlavourSupport) -> Vec<Shape> {
    let mut shapes = Vec::new();
    for least in [2, 1] {
        for (senders, receivers) in [(2, 2), (2, 1), (1, 2), (1, 1)] {
            for shape in support.smallest(senders, receivers, least) {
                shapes.extend((!shapes.contains(&shape)).then_some(shape));
            }
        }
    }
    shapes
}

impl Explorer<'_> {
    pub fn survey(
        &self,
        flavour: usize,
        support: &FlavourSupport,
        deadline: Instant,
    ) -> Result<Survey, StepError> {
        let look = |shape: Shape, offsets: u32| {
            let mut callers = Callers::start(self, flavour, shape, os::current_cpu(), deadline)?;
            callers.open(0)?;
            let mut calls: [Vec<Recording>; 2] = Default::default();
            for _ in (0..offsets).take_while(|_| Instant::now() < deadline) {
                for (turns, caller) in calls.iter_mut().zip([0, shape.senders]) {
                    let mut recorded = Vec::new();
                    if callers.record(caller, &mut recorded)? != CallEnd::Succeeded {
                        return Ok(calls);
                    }
                    turns.push(recorded.remove(0));
                }
            }
            Ok::<_, StepError>(calls)
        };
        let look = |shape, offsets| {
            parallel::on_a_new_thread(|| look(shape, offsets)).unwrap_or(Err(StepError::GaveUp))
        };
        let shapes = shapes(support);
        let mut survey = Survey::default();
        if let Some(&shape) = shapes.first() {
            let cost = |(call, mut turns): (&'static str, Vec<Recording>)| {
                turns.sort_by_key(|turn| turn.instructions);
                let usual = turns.get(turns.len() / 2)?;
                Some(CallCost {
                    call,
                    instructions: usual.instructions,
                    atomic_updates: usual.atomic_updates,
                })
            };
            survey.costs = call_names(support.abilities.is_queue)
                .into_iter()
                .zip(look(shape, 5)?)
                .filter_map(cost)
                .collect();
        }
        if let Some(&shape) = shapes.iter().find(|shape| shape.capacity.is_none()) {
            survey.edges = edges(&look(shape, SURVEYED)?);
        }
        Ok(survey)
    }

    /// Tests every flavour, each with its survey. It stops at the first `Blocks`, which is the worst.
    pub fn test_progress(
        &self,
        flavours: &[FlavourSupport],
        surveys: &[Survey],
        deadline: Instant,
    ) -> Result<Progress, StepError> {
        let calls = surveys
            .iter()
            .map(|survey| survey.costs.clone())
            .find(|costs| !costs.is_empty())
            .unwrap_or_default();
        let progress =
            Mutex::new(Ok(Progress { verdict: Verdict::Unhindered, calls, ..Progress::default() }));
        let mut tasks: Vec<_> = flavours
            .iter()
            .enumerate()
            .flat_map(|(flavour, support)| shapes(support).into_iter().map(move |shape| (flavour, shape)))
            .collect();
        // Time may run out, so the shapes that are likeliest to block come first, whatever their flavour.
        tasks.sort_by_key(|(_, shape)| (shape.capacity == Some(1), Reverse(shape.senders + shape.receivers)));
        parallel::for_each(&mut tasks.into_iter(), &|(flavour, shape), cpu| {
            let mut found = Progress { verdict: Verdict::Unhindered, ..Progress::default() };
            let tested = Callers::start(self, flavour, shape, cpu, deadline)
                .and_then(|callers| ShapeTest::new(callers, shape, flavours[flavour].abilities.is_queue))
                .and_then(|test| test.run(&surveys[flavour].edges, &mut found));
            let mut progress = unpoisoned(progress.lock());
            let why = match tested {
                Ok(()) => found.why.take(),
                Err(StepError::GaveUp) if Instant::now() >= deadline => Some(TOO_LITTLE_TIME.into()),
                Err(StepError::GaveUp) => {
                    Some("a call took too long, panicked or crashed with no thread stopped".into())
                }
                Err(error) => {
                    *progress = Err(error);
                    return false;
                }
            };
            let Ok(all) = &mut *progress else { return false };
            all.stops += found.stops;
            if why.is_some() && found.verdict == Verdict::Unhindered {
                found = Progress { why, ..Progress::default() };
            }
            if found.verdict > all.verdict {
                (all.verdict, all.why, all.evidence) = (found.verdict, found.why, found.evidence);
            }
            all.verdict != Verdict::Blocks
                && (Instant::now() < deadline || all.verdict == Verdict::Unhindered)
        });
        let progress = unpoisoned(progress.into_inner())?;
        Ok(match progress.verdict {
            Verdict::Unhindered if progress.stops == 0 => Progress {
                why: Some(
                    "it has no shape of one or two ends a side in which a call could be stopped".into(),
                ),
                ..Progress::default()
            },
            Verdict::Unhindered if flavours.iter().any(|support| support.is_partial) => {
                Progress { verdict: Verdict::Untested, why: Some(TOO_LITTLE_TIME.into()), ..progress }
            }
            _ => progress,
        })
    }
}

/// The first offsets, after the very first, at which a send or a receive takes a path that is rare.
fn edges(calls: &[Vec<Recording>; 2]) -> Vec<u32> {
    let mut edges = Vec::new();
    for turns in calls {
        let mut counts: HashMap<u64, usize> = HashMap::new();
        turns.iter().for_each(|turn| *counts.entry(turn.path).or_default() += 1);
        edges.extend(
            (0..)
                .zip(turns)
                .skip(1)
                .filter(|(_, turn)| 4 * counts[&turn.path] < turns.len())
                .map(|(offset, _)| offset),
        );
    }
    edges.sort_unstable();
    edges.dedup();
    edges.truncate(MOST_EDGES);
    edges
}
