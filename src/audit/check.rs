//! Before a queue is timed it is checked briefly, on the shapes and the calls that it will play.

use std::{
    collections::HashMap,
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use super::{
    finding::{FaultKind, Note, Order},
    iteration::KnownRoom,
    output::Story,
    play::{PlayError, PlayLimits, PlaySummary, Repeat, play},
    scenario::{
        Scenario,
        generate::{self, AllowedCalls},
        long,
    },
};
use crate::{
    catalog::{Fit, label},
    spec::Seed,
    strategy::{
        Layout,
        erased::{Abilities, ErasedQueue},
        handle::OpenError,
    },
    threads::STALL,
    trial::CellSpec,
    worker::{JobError, Status},
};

/// One shape is checked for this long, unless it is the long scenario's usual one.
const TIME_FOR_A_SHAPE: Duration = Duration::from_millis(50);
const TIME_FOR_A_SHORT_SCENARIO: Duration = Duration::from_millis(1);
/// Senders take turns in this many seeded orders, unless the queue is so large that opening it is slow.
const ORDERS_OF_TURNS: u64 = 24;
const LARGE_CAPACITY: usize = 1 << 16;
/// A very slow queue gets fewer items, and a label that says so. In a debug build the audit itself is slow.
const TIME_FOR_THE_LONG_SCENARIO: Duration = Duration::from_secs(if cfg!(debug_assertions) { 15 } else { 3 });
/// A scenario that overruns its time by this much is cut short, which gets the same label.
const MOST_OVERRUN: Duration = Duration::from_secs(3);
const LONG_ITEMS: usize = 500_000;
/// The built-in queues are known to pass, and a debug build's figures are not for use.
const LONG_ITEMS_IF_BUILT_IN: usize = if cfg!(debug_assertions) { 5_000 } else { 100_000 };

/// A check gives labels for the cell, or `None` if the queue has no such shape.
type CheckResult = Result<Option<Vec<&'static str>>, JobError>;

/// A `CheckKey` holds all that decides the result of a check.
#[derive(PartialEq, Eq, Hash)]
struct CheckKey {
    queue: String,
    flavour: usize,
    /// `None` for a shared layout, where only the `try_` calls are made.
    calls: Option<Abilities>,
    has_batches: bool,
    layout: Layout,
    order: Order,
}

/// A `CheckCache` remembers a worker's checks, since many cells need the same one.
#[derive(Default)]
pub struct CheckCache(HashMap<CheckKey, CheckResult>);

impl CheckCache {
    /// Checks the queue that `fit` chose for `spec`, and gives the labels for its cell.
    pub fn check(
        &mut self,
        spec: &CellSpec,
        fit: &Fit,
        interrupt: &AtomicBool,
    ) -> Result<Vec<String>, JobError> {
        let layouts = spec.case.layouts();
        let is_game = layouts[0].is_shared();
        let checker = Checker {
            name: spec.queue(),
            queue: &fit.flavour.erased,
            order: match (spec.may_reorder, is_game) {
                (true, _) => Order::Any,
                (false, true) => Order::Total,
                (false, false) => Order::BySender,
            },
            has_batches: spec.case.batch > 1,
            build_time: spec.case.build_time(),
            long_items: if fit.flavour.is_built_in { LONG_ITEMS_IF_BUILT_IN } else { LONG_ITEMS },
            interrupt,
        };
        let mut check = |layout: &Layout| {
            let key = CheckKey {
                queue: checker.name.into(),
                flavour: fit.flavour.index,
                calls: (!layout.is_shared()).then(|| checker.queue.abilities()),
                has_batches: checker.has_batches,
                layout: layout.clone(),
                order: checker.order,
            };
            self.0.entry(key).or_insert_with(|| checker.check(layout)).clone()
        };
        let of_long_scenario = if checker.queue.is_queue || is_game { check(&long::LAYOUT)? } else { None };
        let mut labels = Vec::from_iter(fit.room.label());
        labels
            .extend((spec.case.batch > 1 && fit.batch_caller(&spec.case).is_none()).then_some(label::LOOPED));
        labels.extend((spec.may_reorder || checker.queue.keeps_no_order).then_some(label::REORDERS));
        // The long scenario stands for every shape of a game, where the queue has room for it.
        if !is_game || of_long_scenario.is_none() {
            for layout in &layouts {
                labels.extend(check(layout)?.unwrap_or_default());
            }
        }
        // Only a game needs the queue's length, and counts for one that has none.
        labels.extend(
            of_long_scenario.into_iter().flatten().filter(|&label| is_game || label != label::COUNTED),
        );
        labels.retain(|&label| label != label::ORDER_BY_SENDER || layouts[0].senders.len() > 1);
        labels.sort_unstable();
        labels.dedup();
        Ok(labels.into_iter().map(String::from).collect())
    }
}

/// A checker plays the scenarios that check one flavour of a queue.
struct Checker<'a> {
    name: &'a str,
    queue: &'a ErasedQueue,
    order: Order,
    has_batches: bool,
    build_time: Duration,
    long_items: usize,
    interrupt: &'a AtomicBool,
}

impl Checker<'_> {
    fn check(&self, layout: &Layout) -> CheckResult {
        if *layout == long::LAYOUT {
            self.play_long_scenario(layout, TIME_FOR_THE_LONG_SCENARIO)
        } else if layout.is_shared() {
            self.play_long_scenario(layout, TIME_FOR_A_SHAPE)
        } else {
            self.play_short_scenarios(layout)
        }
    }

    fn play_short_scenarios(&self, layout: &Layout) -> CheckResult {
        let shape = layout.shape();
        let known_room = KnownRoom::default();
        let mut labels = Vec::new();
        let mut play_for = |scenario: Scenario, repeat| {
            let summary = play(
                self.queue,
                &scenario,
                &self.limits(repeat, Duration::ZERO),
                &known_room,
                self.interrupt,
            )?;
            self.fail_on_fault(&scenario, &summary)?;
            labels.extend(summary.notes.contains(Note::OrderBySender).then_some(label::ORDER_BY_SENDER));
            labels.extend(summary.ran_out_of_time.then_some(label::SHORT_AUDIT));
            Ok::<_, JobError>(())
        };
        // Threads might not show this on a busy machine, and a label should not come and go.
        if shape.senders > 1 && shape.capacity != Some(0) && !self.queue.is_queue {
            let orders = if shape.capacity > Some(LARGE_CAPACITY) { 2 } else { ORDERS_OF_TURNS };
            play_for(generate::senders_in_turn(shape, Seed(0)), Repeat::Times(orders))?;
        }
        let began = Instant::now();
        for seed in (0..).map(Seed).take_while(|_| began.elapsed() < TIME_FOR_A_SHAPE) {
            let calls = AllowedCalls::AsInASweep { has_batches: self.has_batches };
            let scenario = generate::scenario(shape, self.queue.abilities(), calls, seed);
            // Room that a race holds back cannot stall a trial, whose receivers go on until the channel is empty.
            play_for(Scenario { has_racy_room: true, ..scenario }, Repeat::For(TIME_FOR_A_SHORT_SCENARIO))?;
        }
        Ok(Some(labels))
    }

    fn play_long_scenario(&self, layout: &Layout, time: Duration) -> CheckResult {
        let scenario = long::scenario(layout, self.long_items, time);
        let limits = self.limits(Repeat::Times(1), time);
        let summary = match play(self.queue, &scenario, &limits, &KnownRoom::default(), self.interrupt) {
            Err(PlayError::Unopened(OpenError::NoSuchShape)) => return Ok(None),
            played => played?,
        };
        self.fail_on_fault(&scenario, &summary)?;
        let mut labels = Vec::new();
        labels.extend(summary.lacks_len.then_some(label::COUNTED));
        labels.extend(summary.notes.contains(Note::OrderBySender).then_some(label::ORDER_BY_SENDER));
        // On any other layout it is meant to leave out items, but not its end.
        let is_short = summary.iterations == 0 || summary.ran_out_of_time && *layout == long::LAYOUT;
        labels.extend(is_short.then_some(label::SHORT_AUDIT));
        Ok(Some(labels))
    }

    fn limits(&self, repeat: Repeat, time: Duration) -> PlayLimits {
        let patience = STALL + self.build_time;
        let slow_after = time.saturating_add(MOST_OVERRUN + 2 * self.build_time);
        PlayLimits {
            repeat,
            patience,
            slow_after,
            timeout: slow_after.saturating_add(3 * patience),
            // This worker goes on to the trials, so no thread may be left running.
            grace: patience,
            order: self.order,
            known_faults: Vec::new(),
        }
    }

    fn fail_on_fault(&self, scenario: &Scenario, summary: &PlaySummary) -> Result<(), JobError> {
        let Some(fault) = &summary.fault else {
            let hung = || {
                JobError::fault(format!("a call never returns: it was still running after {STALL:?}"), true)
            };
            return if summary.abandoned { Err(hung()) } else { Ok(()) };
        };
        let told = Story { scenario, fault, is_queue: self.queue.is_queue };
        let (mut reason, mut story) = (told.paragraph(), told.lines());
        if fault.kind == FaultKind::Reordered {
            let remedy = format!("To measure it anyway, add --allow-reorder {}", self.name);
            reason += &format!(". {remedy}");
            story.push(remedy);
        }
        Err(JobError::Queue { status: Status::FailedAudit, reason, story, abandoned: summary.abandoned })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    #[test]
    fn a_long_scenario_that_runs_out_of_time_is_labelled() {
        let catalog = Catalog::built_in();
        let checker = Checker {
            name: "array",
            queue: &catalog.queue("array").unwrap().erased_flavours[0],
            order: Order::Total,
            has_batches: false,
            build_time: Duration::ZERO,
            long_items: 400,
            interrupt: &AtomicBool::new(false),
        };
        let labels = |time| checker.play_long_scenario(&long::LAYOUT, time).unwrap().unwrap();
        assert_eq!(labels(Duration::ZERO), [label::SHORT_AUDIT]);
        assert!(labels(Duration::MAX).is_empty());
    }
}
