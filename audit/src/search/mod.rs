//! The search audits one queue from the supervisor's side. It chooses the scenarios and a worker plays
//! them, so a crash or a hang loses nothing but that worker.

mod budget;
mod cuts;
mod experimenting;
mod long_runs;
mod opening;
mod options;
mod racy_room;
mod result;
mod shrink;
mod stepped;

use crate::scenario::disturb;
use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use croupier_core::{
    spec::Dice,
    worker::{Failure, JobError, Workers},
};

use crate::{
    AuditedQueue,
    finding::{Fault, FaultKind, Kind, Note},
    jobs::ScenarioJob,
    play::{PlayLimits, PlaySummary},
    scenario::{
        Ingredient, Scenario, Threading,
        generate::{self, AllowedCalls},
    },
};

pub use options::{Part, SearchOptions};
pub use result::{AuditResult, FoundFault, Origin, TestCase};

/// A scenario with threads is repeated for this long, since a race needs many iterations.
const TIME_FOR_A_RACE: Duration = Duration::from_millis(4);
/// A scenario on one thread needs only a few orders of turns.
const TIME_FOR_ONE_THREAD: Duration = Duration::from_micros(300);
/// A shorter audit has no time to wait for a long run that stalls.
const LEAST_TIME_WITH_LONG_RUNS: Duration = Duration::from_secs(5);
/// A scenario that has all the ingredients of a known fault is drawn again up to this often, except one time in this many.
const REDRAWS: usize = 8;
/// The parts of a search end when these hundredths of its time have gone. Real threads always get this many.
const EXPERIMENTS_END: u32 = 25;
const SCHEDULES_END: u32 = 65;
const THREADS_END: u32 = 95;
const LEAST_FOR_THREADS: u32 = 30;
/// The most time that `least_scenarios` may add.
const MOST_OVERTIME: Duration = Duration::from_secs(20);
/// The cause of a crash is looked for among this many of the latest scenarios.
const SUSPECTS: usize = 16;

/// The audit of one queue while it is in progress.
pub struct Search<'a, 'b> {
    workers: &'a mut Workers<'b, AuditedQueue>,
    options: SearchOptions,
    result: AuditResult,
    began: Instant,
    /// Everything but the long runs should be over by then, shrinking included.
    deadline: Instant,
    /// Whatever is still going on then is given up.
    last_moment: Instant,
    /// Time spent shrinking, or waiting out a hang, does not count as searching.
    spent_otherwise: Duration,
    waited_for_drops: Duration,
    /// Stepping leaves this much of the time that is left.
    kept_for_threads: Duration,
    has_racy_room: bool,
    /// The test cases that were played last, the latest first. One of them may have caused a crash.
    recent: VecDeque<TestCase>,
}

impl<'a, 'b> Search<'a, 'b> {
    /// Audits `queue`. A fault is part of the result: this fails only on an interrupt or a refusal.
    pub fn run(
        workers: &'a mut Workers<'b, AuditedQueue>,
        queue: &str,
        options: SearchOptions,
    ) -> Result<AuditResult, JobError> {
        let mut search = Search::new(workers, queue, options);
        let Some(usable) = search.find_flavours()? else { return Ok(search.result) };
        if options.has(Part::Experiments) {
            search.experiment(&usable)?;
            search.play_with_stray_unparks(&usable)?;
        }
        if options.has(Part::Wraps) {
            search.play_around_wraps(&usable)?;
        }
        if options.has(Part::OneThread) {
            search.play_on_one_thread(&usable)?;
        }
        if options.only.is_none() && options.scenarios.is_none() {
            search.kept_for_threads = search.least_for_threads();
        }
        search.step(&usable)?;
        search.kept_for_threads = Duration::ZERO;
        if options.has(Part::Threads) && !search.has_found_its_goal() {
            search.play_short_scenarios(&usable)?;
            // A fault of the plain calls would only show again, after a long wait.
            let is_of_plain_calls = |finding: &FoundFault| {
                finding.test_case().is_some_and(|case| {
                    case.scenario
                        .ingredients()
                        .iter()
                        .all(|ingredient| !matches!(ingredient, Ingredient::Call(..)))
                })
            };
            let is_worth_it =
                !search.result.findings.iter().any(is_of_plain_calls) && !search.has_found_its_goal();
            if is_worth_it
                && options.time >= LEAST_TIME_WITH_LONG_RUNS
                && (search.result.passed() || search.workers.run_in_children())
            {
                search.play_long_runs()?;
            }
        }
        Ok(search.result)
    }

    fn new(
        workers: &'a mut Workers<'b, AuditedQueue>,
        queue: &str,
        options: SearchOptions,
    ) -> Search<'a, 'b> {
        let began = Instant::now();
        Search {
            workers,
            options,
            result: AuditResult { queue: queue.into(), order: options.order, ..AuditResult::default() },
            began,
            deadline: began + (5 * options.time / 2).max(2 * options.patience()),
            spent_otherwise: Duration::ZERO,
            last_moment: budget::last_moment(began, options.time),
            waited_for_drops: Duration::ZERO,
            kept_for_threads: Duration::ZERO,
            has_racy_room: false,
            recent: VecDeque::new(),
        }
    }

    fn play_short_scenarios(&mut self, usable: &[usize]) -> Result<(), JobError> {
        let end = self.end_of_part(THREADS_END);
        let earliest_end = self.spent_searching() + self.least_for_threads();
        if self.options.least_scenarios > 0 {
            self.extend_by(MOST_OVERTIME);
        }
        let mut dice = Dice::new(self.options.seed);
        for number in 0.. {
            let test_case = self.next_test_case(usable[number as usize % usable.len()], number, &mut dice);
            let is_race = test_case.scenario.schedule != Threading::OneThread;
            let has_stuck_thread =
                self.play_and_judge(test_case, if is_race { TIME_FOR_A_RACE } else { TIME_FOR_ONE_THREAD })?;
            let has_searched_enough = match self.options.scenarios {
                Some(scenarios) => number + 1 >= scenarios,
                // On a busy machine the first scenarios may all be cut short, and a pass would then rest on nothing.
                None if self.result.passed()
                    && (number < self.options.least_scenarios || self.result.calls == 0) =>
                {
                    self.time_left().is_zero()
                }
                None => {
                    self.time_left().is_zero()
                        || self.spent_searching() >= earliest_end && !self.has_time_before(end)
                }
            };
            if has_stuck_thread || has_searched_enough || self.has_found_its_goal() {
                break;
            }
        }
        Ok(())
    }

    /// Plays a test case for `time`, and adds any fault that is new. Tells whether a thread is stuck in this process,
    /// where it would spoil whatever came next.
    fn play_and_judge(&mut self, test_case: TestCase, time: Duration) -> Result<bool, JobError> {
        self.recent.truncate(SUSPECTS - 1);
        self.recent.push_front(test_case.clone());
        let mut limits = self.limits(time, self.patience(), self.deadline);
        limits.known_faults.extend(self.result.findings.iter().map(|finding| finding.fault.kind));
        // Waiting for drops that are known to come late may take only a part of the time.
        if self.result.notes.contains(Note::LateDrops) && self.waited_for_drops > self.spent_searching() / 4 {
            limits.known_faults.push(FaultKind::Leaked);
        }
        let began = Instant::now();
        let summary = self.play(&test_case, limits)?;
        self.result.count(&summary);
        self.waited_for_drops += summary.waited_for_drops;
        // A scenario that hung or failed has not been searching.
        if summary.met_a_known_hang || summary.fault.is_some() {
            self.spent_otherwise += began.elapsed().saturating_sub(time);
        }
        let has_stuck_thread = summary.abandoned && !self.workers.run_in_children();
        if let Some(fault) = summary.fault.filter(|fault| !self.result.has_found(fault.kind))
            && (has_stuck_thread || !self.excuse_racy_room(&test_case, &fault)?)
        {
            let shrinking_time = if has_stuck_thread { Duration::ZERO } else { self.options.time / 2 };
            self.shrink_and_add(test_case, fault, shrinking_time)?;
        }
        Ok(has_stuck_thread)
    }

    /// Draws a scenario, and mostly one that avoids the faults which are known, so that they do not mask others.
    fn next_test_case(&self, flavour: usize, number: u64, dice: &mut Dice) -> TestCase {
        let support = &self.result.flavours[flavour];
        let mut seed = self.options.seed.child(number);
        let mut draws_left = if number.is_multiple_of(REDRAWS as u64) { 0 } else { REDRAWS };
        loop {
            let scenario =
                generate::scenario(support.choose_shape(dice), support.abilities, AllowedCalls::All, seed);
            let scenario = disturb::at_random(scenario, support, seed.child(2));
            if draws_left == 0 || !self.has_a_known_fault(flavour, &scenario) {
                return TestCase {
                    flavour,
                    scenario: Scenario { has_racy_room: self.has_racy_room, ..scenario },
                };
            }
            draws_left -= 1;
            seed = seed.child(1);
        }
    }

    /// Whether a scenario has all the ingredients of one that has failed.
    fn has_a_known_fault(&self, flavour: usize, scenario: &Scenario) -> bool {
        let mut failed = self
            .result
            .findings
            .iter()
            .filter_map(FoundFault::test_case)
            .filter(|case| case.flavour == flavour);
        failed.any(|case| {
            let needed = case.scenario.ingredients();
            !needed.is_empty() && needed.is_subset(&scenario.ingredients())
        })
    }

    fn has_found_its_goal(&self) -> bool {
        self.options.until.iter().any(|kind| match kind {
            Kind::Fault(kind) => self.result.has_found(*kind),
            Kind::Note(note) => self.result.notes.contains(*note),
        })
    }

    /// Adds a fault to the result, after at most `time` spent on making it smaller.
    fn shrink_and_add(
        &mut self,
        mut test_case: TestCase,
        mut fault: Fault,
        mut time: Duration,
    ) -> Result<(), JobError> {
        let found_after = self.spent_searching();
        let began = Instant::now();
        if self.options.scenarios.is_none() {
            time = time.min(self.deadline.saturating_duration_since(began));
        }
        if fault.kind == FaultKind::Crash && fault.interleaving.is_none() {
            match self.trace_crash(&self.recent.clone(), began + time / 2)? {
                Some(cause) => test_case = cause,
                None => {
                    fault.happened += " It did not recur at once in a new worker, \
                                       so an earlier scenario may have done the damage."
                }
            }
        }
        let (test_case, fault) = self.shrink(test_case, fault, began + time)?;
        let (test_case, fault) =
            self.with_a_schedule(test_case, fault, (Instant::now() + time / 2).min(self.deadline))?;
        self.result.findings.push(FoundFault { fault, origin: Origin::Scenario(test_case), found_after });
        self.spent_otherwise += began.elapsed();
        Ok(())
    }

    fn add(&mut self, fault: Fault, origin: Origin) {
        self.result.findings.push(FoundFault { fault, origin, found_after: self.spent_searching() });
    }

    /// Has a worker play a test case. If the worker dies, that is the fault.
    fn play(&mut self, test_case: &TestCase, limits: PlayLimits) -> Result<PlaySummary, JobError> {
        let TestCase { flavour, scenario } = test_case.clone();
        let job = ScenarioJob { flavour, scenario, limits };
        match self.workers.run_until(&job, self.cut_off()) {
            Ok(summary) => {
                // A fault may have damaged the worker's memory.
                if summary.abandoned || summary.fault.is_some() {
                    self.workers.end_processes();
                }
                Ok(summary)
            }
            Err(JobError::Queue { failure: Failure::TimedOut, .. }) => {
                Ok(PlaySummary { ran_out_of_time: true, ..PlaySummary::default() })
            }
            Err(JobError::Queue { reason, .. }) => {
                let happened = format!("While this was played over, {reason}.");
                let fault = Fault::new(FaultKind::Crash, &happened, "No crash.", &[]);
                Ok(PlaySummary { fault: Some(fault), ..PlaySummary::default() })
            }
            Err(other) => Err(other),
        }
    }
}

#[cfg(test)]
mod tests;
