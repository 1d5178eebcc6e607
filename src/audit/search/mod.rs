//! The search audits one queue from the supervisor's side. It chooses the scenarios and a worker plays
//! them, so a crash or a hang loses nothing but that worker.

mod cuts;
mod long_runs;
mod result;
mod shrink;

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

pub use result::{AuditResult, Finding, TestCase};

use super::{
    finding::{Fault, FaultKind, Order},
    jobs::{FlavoursJob, ScenarioJob},
    play::{PlayLimits, PlaySummary, Repeat},
    scenario::{
        Threading,
        generate::{self, AllowedCalls},
    },
};
use crate::{
    spec::{Dice, Seed},
    worker::{JobError, Workers},
};

/// A scenario with threads is repeated for this long, since a race needs many iterations.
const TIME_FOR_A_RACE: Duration = Duration::from_millis(4);
/// A scenario on one thread needs only a few orders of turns.
const TIME_FOR_ONE_THREAD: Duration = Duration::from_micros(300);
/// A shorter audit has no time to wait for a long run that stalls.
const LEAST_TIME_WITH_LONG_RUNS: Duration = Duration::from_secs(5);
/// A search by count has no deadline, and calls a slow scenario off only after this long.
const TIMEOUT_WHEN_COUNTING: Duration = Duration::from_secs(60);
const MOST_FAULTS: usize = 3;
/// The cause of a crash is looked for among this many of the latest scenarios.
const SUSPECTS: usize = 16;

/// `SearchOptions` say how a queue is searched, and for how long.
#[derive(Clone, Copy)]
pub struct SearchOptions {
    pub seed: Seed,
    /// How long to search. The wait for a hang, and the time for shrinking, follow from it.
    pub time: Duration,
    pub order: Order,
    /// Bounds the search by a count of scenarios in place of `time`, so that one seed makes the same calls
    /// on any machine, however loaded.
    pub scenarios: Option<u64>,
    /// Ends the search at the first fault of this kind.
    pub until: Option<FaultKind>,
}

impl SearchOptions {
    pub fn new(seed: Seed, time: Duration, order: Order) -> SearchOptions {
        SearchOptions { seed, time, order, scenarios: None, until: None }
    }

    /// An iteration that stands still for this long has hung.
    fn patience(&self) -> Duration {
        (self.time / 5).clamp(Duration::from_secs(1), Duration::from_secs(5))
    }
}

/// A `Search` is the audit of one queue while it is in progress.
pub struct Search<'a, 'b> {
    workers: &'a mut Workers<'b>,
    options: SearchOptions,
    result: AuditResult,
    began: Instant,
    /// Everything but the long runs should be over by then, shrinking included.
    deadline: Instant,
    /// Time spent shrinking does not count as searching.
    spent_shrinking: Duration,
}

impl<'a, 'b> Search<'a, 'b> {
    /// Audits `queue`. A fault is part of the result: this fails only on an interrupt or a refusal.
    pub fn run(
        workers: &'a mut Workers<'b>,
        queue: &str,
        options: SearchOptions,
    ) -> Result<AuditResult, JobError> {
        let began = Instant::now();
        let mut search = Search {
            workers,
            options,
            result: AuditResult { queue: queue.into(), ..AuditResult::default() },
            began,
            deadline: began + (5 * options.time / 2).max(2 * options.patience()),
            spent_shrinking: Duration::ZERO,
        };
        match search.workers.run(&FlavoursJob { queue: queue.into() }) {
            Ok(flavours) => {
                search.result.flavours = flavours;
                search.play_short_scenarios()?;
            }
            Err(JobError::Queue { reason, .. }) => {
                search.add_without_test_case(Fault::new(FaultKind::Crash, &reason, "`open` returns.", &[]));
            }
            Err(other) => return Err(other),
        }
        if search.result.passed() && options.time >= LEAST_TIME_WITH_LONG_RUNS {
            search.play_long_runs()?;
        }
        Ok(search.result)
    }

    fn play_short_scenarios(&mut self) -> Result<(), JobError> {
        let flavours = &self.result.flavours;
        let usable: Vec<_> =
            (0..flavours.len()).filter(|&index| flavours[index].shapes().len() > 0).collect();
        if usable.is_empty() {
            return Err(JobError::Refused(format!(
                "{} opens no shape of 1 to 3 ends a side, with any of the usual capacities; check its `open`",
                self.result.queue
            )));
        }
        let mut dice = Dice::new(self.options.seed);
        let mut recent = VecDeque::new();
        loop {
            let test_case = self.next_test_case(&usable, &mut dice);
            recent.truncate(SUSPECTS - 1);
            recent.push_front(test_case.clone());
            let is_race = test_case.scenario.schedule != Threading::OneThread;
            let time = if is_race { TIME_FOR_A_RACE } else { TIME_FOR_ONE_THREAD };
            let limits = PlayLimits {
                known_faults: self.result.findings.iter().map(|finding| finding.fault.kind).collect(),
                ..self.limits(time, self.options.patience(), self.deadline)
            };
            let summary = self.play(&test_case, limits)?;
            self.result.count(&summary);
            // A thread that is stuck in this process stays, and would spoil whatever came next.
            let has_stuck_thread = summary.abandoned && !self.workers.run_in_children();
            if let Some(fault) = summary.fault.filter(|fault| !self.result.has_found(fault.kind)) {
                let shrinking_time = if has_stuck_thread { Duration::ZERO } else { self.options.time / 2 };
                self.shrink_and_add(test_case, fault, &recent, shrinking_time)?;
            }
            if has_stuck_thread || self.has_searched_enough() {
                return Ok(());
            }
        }
    }

    /// The `usable` flavours take turns. Each begins with the idle scenario, if it can block.
    fn next_test_case(&self, usable: &[usize], dice: &mut Dice) -> TestCase {
        let number = self.result.scenarios;
        let flavour = usable[number as usize % usable.len()];
        let support = &self.result.flavours[flavour];
        let shape = support.choose_shape(dice);
        let seed = self.options.seed.child(number);
        let scenario = if number < usable.len() as u64 && support.abilities.blocking {
            generate::idle(shape, seed)
        } else {
            generate::scenario(shape, support.abilities, AllowedCalls::All, seed)
        };
        TestCase { flavour, scenario }
    }

    fn has_searched_enough(&self) -> bool {
        let SearchOptions { time, scenarios, until, .. } = self.options;
        if self.result.findings.len() == MOST_FAULTS || until.is_some_and(|kind| self.result.has_found(kind))
        {
            return true;
        }
        if let Some(scenarios) = scenarios {
            return self.result.scenarios >= scenarios;
        }
        // The last twentieth is for the long runs.
        self.spent_searching() >= time * 19 / 20 || Instant::now() + self.options.patience() >= self.deadline
    }

    fn spent_searching(&self) -> Duration {
        self.began.elapsed() - self.spent_shrinking
    }

    /// Adds a fault to the result, after at most `time` spent on making it smaller. `recent` has the latest
    /// test cases first.
    fn shrink_and_add(
        &mut self,
        mut test_case: TestCase,
        mut fault: Fault,
        recent: &VecDeque<TestCase>,
        mut time: Duration,
    ) -> Result<(), JobError> {
        let found_after = self.spent_searching();
        let began = Instant::now();
        if self.options.scenarios.is_none() {
            time = time.min(self.deadline.saturating_duration_since(began));
        }
        if fault.kind == FaultKind::Crash {
            match self.trace_crash(recent, began + time / 2)? {
                Some(cause) => test_case = cause,
                None => {
                    fault.happened += " It did not recur at once in a new worker, \
                                       so an earlier scenario may have done the damage."
                }
            }
        }
        let (test_case, fault) = self.shrink(test_case, fault, began + time)?;
        self.result.findings.push(Finding { fault, test_case: Some(test_case), found_after });
        self.spent_shrinking += began.elapsed();
        Ok(())
    }

    fn add_without_test_case(&mut self, fault: Fault) {
        self.result.findings.push(Finding { fault, test_case: None, found_after: self.spent_searching() });
    }

    /// The limits for repeating one scenario for `time`. A search by count plays an iteration for each
    /// millisecond of that instead.
    fn limits(&self, time: Duration, patience: Duration, deadline: Instant) -> PlayLimits {
        let time_left = deadline.saturating_duration_since(Instant::now());
        let is_counting = self.options.scenarios.is_some();
        let repeat =
            if is_counting { Repeat::Times(time.as_millis().max(1) as u64) } else { Repeat::For(time) };
        let timeout =
            if is_counting { TIMEOUT_WHEN_COUNTING } else { time_left.max(time + patience * 3 / 2) };
        PlayLimits { repeat, patience, timeout, order: self.options.order, known_faults: Vec::new() }
    }

    /// Has a worker play a test case. If the worker dies, that is the fault.
    fn play(&mut self, test_case: &TestCase, limits: PlayLimits) -> Result<PlaySummary, JobError> {
        let TestCase { flavour, scenario } = test_case.clone();
        match self.workers.run(&ScenarioJob { queue: self.result.queue.clone(), flavour, scenario, limits }) {
            Ok(summary) => {
                // A fault may have damaged the worker's memory.
                if summary.abandoned || summary.fault.is_some() {
                    self.workers.end_processes();
                }
                Ok(summary)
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
