//! Before a queue is timed it is checked briefly, on the shapes and the calls that it will play.

use std::{
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::{ErasedQueue, Layout, OpenError, Order},
    spec::Seed,
    threads::STALL,
    worker::{self, Failure, JobError},
};
use serde::{Deserialize, Serialize};

use crate::{
    finding::{FaultKind, Note},
    iteration::KnownRoom,
    play::{PlayError, PlayLimits, PlaySummary, Repeat, play},
    scenario::{
        Scenario,
        generate::{self, AllowedCalls},
        long,
    },
    story::Story,
};

/// One shape is checked for this long, unless it is the long scenario's usual one.
const TIME_FOR_A_SHAPE: Duration = Duration::from_millis(50);
const TIME_FOR_A_SHORT_SCENARIO: Duration = Duration::from_millis(1);
/// Senders take turns in this many seeded orders, unless the queue is so large that opening it is slow.
const ORDERS_OF_TURNS: u64 = 24;
const LARGE_CAPACITY: usize = 1 << 16;
/// A very slow queue gets fewer items. In a debug build the audit itself is slow.
const TIME_FOR_THE_LONG_SCENARIO: Duration = Duration::from_secs(if cfg!(debug_assertions) { 15 } else { 3 });
/// A scenario that overruns its time by this much is cut short.
const MOST_OVERRUN: Duration = Duration::from_secs(3);
const LONG_ITEMS: usize = 500_000;
/// Such a queue is known to pass, and a debug build's figures are not for use.
const LONG_ITEMS_IF_AUDITED: usize = if cfg!(debug_assertions) { 5_000 } else { 100_000 };

/// What a check saw that is no fault.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Remarks {
    pub keeps_order_only_by_sender: bool,
    pub lacks_len: bool,
    pub was_cut_short: bool,
}

/// `None` if the queue has no such shape.
type CheckResult = Result<Option<Remarks>, JobError>;

/// The scenarios that check one flavour of a queue.
pub struct Check<'a> {
    pub queue: &'a ErasedQueue,
    pub order: Order,
    /// What to tell the user if the queue does not keep that order.
    pub remedy_for_order: Option<String>,
    pub has_batches: bool,
    /// The time allowed for opening, filling or dropping it.
    pub build_time: Duration,
    /// Its own tests audit it, so the long scenario is shorter.
    pub is_audited: bool,
    pub interrupt: &'a AtomicBool,
}

impl<'a> Check<'a> {
    pub fn new(queue: &'a ErasedQueue, order: Order, interrupt: &'a AtomicBool) -> Check<'a> {
        Check {
            queue,
            order,
            remedy_for_order: None,
            has_batches: false,
            build_time: Duration::ZERO,
            is_audited: false,
            interrupt,
        }
    }

    pub fn run(&self, layout: &Layout) -> CheckResult {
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
        let mut remarks = Remarks::default();
        let mut play_for = |scenario: Scenario, repeat| {
            let summary = play(
                self.queue,
                &scenario,
                &self.limits(repeat, Duration::ZERO),
                &known_room,
                self.interrupt,
            )?;
            self.fail_on_fault(&scenario, &summary)?;
            remarks.keeps_order_only_by_sender |= summary.notes.contains(Note::OrderBySender);
            remarks.was_cut_short |= summary.ran_out_of_time;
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
        Ok(Some(remarks))
    }

    fn play_long_scenario(&self, layout: &Layout, time: Duration) -> CheckResult {
        let scenario =
            long::scenario(layout, if self.is_audited { LONG_ITEMS_IF_AUDITED } else { LONG_ITEMS }, time);
        let limits = self.limits(Repeat::Times(1), time);
        let summary = match play(self.queue, &scenario, &limits, &KnownRoom::default(), self.interrupt) {
            Err(PlayError::Unopened(OpenError::NoSuchShape)) => return Ok(None),
            played => played?,
        };
        self.fail_on_fault(&scenario, &summary)?;
        Ok(Some(Remarks {
            keeps_order_only_by_sender: summary.notes.contains(Note::OrderBySender),
            lacks_len: summary.lacks_len,
            // On any other layout it is meant to leave out items, but not its end.
            was_cut_short: summary.iterations == 0 || summary.ran_out_of_time && *layout == long::LAYOUT,
        }))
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
        let (mut reason, mut lines) = (told.paragraph(), told.lines());
        if let Some(remedy) = self.remedy_for_order.as_ref().filter(|_| fault.kind == FaultKind::Reordered) {
            reason += &format!(". {remedy}");
            lines.push(remedy.clone());
        }
        let story = Some(worker::Story { title: fault.kind.description().into(), lines });
        Err(JobError::Queue { failure: Failure::Fault, reason, story, abandoned: summary.abandoned })
    }
}
