//! The parts of a search that step the queue: the test of progress, the schedules of small scenarios, and a replay.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use croupier_core::{
    spec::Dice,
    worker::{JobError, Workers},
};

use super::{AuditResult, Origin, Part, SCHEDULES_END, Search, SearchOptions, TestCase};
use crate::{
    AuditedQueue,
    finding::{Fault, FaultKind, Note},
    scenario::{Scenario, Threading, tiny},
    stepping::{Coverage, Explorer, Progress, Replay, StepError, Survey, Task, Verdict},
};

/// With `--lock-free`, the test of progress is given up only after this long.
const LONGEST_PROGRESS_TEST: Duration = Duration::from_secs(300);
/// Otherwise it may take half the time, or this long in an audit of a second or more.
const LEAST_FOR_PROGRESS: Duration = Duration::from_secs(2);
/// The mixed scenarios are drawn this often at most, since a queue with few kinds of call has few of them.
const MIXED_DRAWS: usize = 2_000;
const NOT_ASKED_FOR: &str = "it was not asked for";

/// Passes on an interrupt, and turns any other error into a reason.
fn reason(error: StepError) -> Result<String, JobError> {
    match error {
        StepError::Unsupported(reason) => Ok(reason),
        StepError::GaveUp => Ok("its worker was too slow, or was lost".into()),
        StepError::Interrupted => Err(JobError::Interrupted),
    }
}

impl<'a, 'b> Search<'a, 'b> {
    /// Plays one schedule again. Fails if it cannot be played here.
    pub fn replay(
        workers: &'a mut Workers<'b, AuditedQueue>,
        replay: &Replay,
        options: SearchOptions,
    ) -> Result<AuditResult, JobError> {
        let cannot =
            |reason: &str| JobError::Refused(format!("the schedule cannot be played, because {reason}"));
        Explorer::obstacle(workers.run_in_children()).map_or(Ok(()), |obstacle| Err(cannot(obstacle)))?;
        let mut search =
            Search::new(workers, &replay.queue, SearchOptions { order: replay.order, ..options });
        search.extend_by(LONGEST_PROGRESS_TEST);
        search.result.progress.why = Some("only one schedule was played".into());
        if search.find_flavours()?.is_some() {
            let fault = search
                .with_explorer(|explorer, result| match replay.is_of_this_build() {
                    true => {
                        result.stepped = Coverage::of_one_schedule();
                        explorer.replay(replay)
                    }
                    false => explorer.explore_like(replay, &mut result.stepped),
                })
                .or_else(|error| Err(cannot(&reason(error)?)))?;
            let test_case = TestCase { flavour: replay.flavour, scenario: replay.scenario.clone() };
            fault.into_iter().for_each(|fault| search.add(fault, Origin::Scenario(test_case.clone())));
        }
        Ok(search.result)
    }

    fn with_explorer<R>(&mut self, work: impl FnOnce(&Explorer, &mut AuditResult) -> R) -> R {
        let launch = self.workers.launch().expect("only a search with workers steps");
        let (order, interrupt) = (self.options.order, self.workers.interrupt());
        let last_moment = Instant::now() + self.time_left().saturating_sub(self.kept_for_threads);
        let explorer = Explorer { launch, order, interrupt, patience: self.patience(), last_moment };
        work(&explorer, &mut self.result)
    }

    fn can_step(&self) -> bool {
        self.result.stepped.obstacle.is_none() && self.options.has(Part::Schedules)
    }

    pub(super) fn step(&mut self, usable: &[usize]) -> Result<(), JobError> {
        let options = self.options;
        let is_wanted =
            (options.has(Part::Progress) || options.has(Part::Schedules)) && !self.has_found_its_goal();
        let obstacle =
            Explorer::obstacle(self.workers.run_in_children()).or((!is_wanted).then_some(NOT_ASKED_FOR));
        let is_unhurried = options.must_be_lock_free || options.only.is_some();
        let least = if options.time >= Duration::from_secs(1) { LEAST_FOR_PROGRESS } else { Duration::ZERO };
        let time = match is_unhurried {
            true => LONGEST_PROGRESS_TEST,
            false => least.max(options.time / 2).min(self.time_left().saturating_sub(self.kept_for_threads)),
        };
        let (began, deadline) = (Instant::now(), Instant::now() + time);
        let surveyed =
            obstacle.map_or(Ok(()), |obstacle| Err(StepError::Unsupported(obstacle.into()))).and_then(|()| {
                self.with_explorer(|explorer, result| {
                    let survey = |(flavour, support)| match explorer.survey(flavour, support, deadline) {
                        Err(StepError::GaveUp) => Ok(Survey::default()),
                        survey => survey,
                    };
                    let surveys =
                        result.flavours.iter().enumerate().map(survey).collect::<Result<Vec<_>, _>>()?;
                    if options.has(Part::Progress) {
                        let naps_deadline = deadline.min(Instant::now() + options.time / 20);
                        for (flavour, support) in result.flavours.iter().enumerate() {
                            let is_open =
                                !result.notes.contains(Note::BlocksInPoll) && Instant::now() < naps_deadline;
                            if is_open && explorer.naps_in_a_poll(flavour, support, deadline)? {
                                result.notes.insert(Note::BlocksInPoll);
                            }
                        }
                        result.progress = explorer.test_progress(&result.flavours, &surveys, deadline)?;
                    }
                    Ok(surveys)
                })
            });
        // A slow test of progress takes no more than its share from the other parts.
        let excess = began.elapsed().saturating_sub(options.time / 5);
        self.spent_otherwise += excess;
        self.extend_by(if is_unhurried { excess } else { Duration::ZERO });
        match surveyed {
            Ok(surveys) => {
                self.judge_progress();
                if !options.has(Part::Schedules) {
                    self.result.stepped.obstacle = Some(NOT_ASKED_FOR.into());
                }
                self.explore(usable, &surveys)
            }
            Err(error) => {
                let reason = reason(error)?;
                self.result.progress = Progress { why: Some(reason.clone()), ..Progress::default() };
                self.result.stepped.obstacle = Some(reason);
                Ok(())
            }
        }
    }

    fn judge_progress(&mut self) {
        let Progress { verdict, evidence, .. } = &self.result.progress;
        if self.options.must_be_lock_free && *verdict >= Verdict::Fails {
            let happened =
                format!("One thread held another up: {}.", evidence.as_deref().unwrap_or_default());
            let expected = "A try_ call returns, with a true answer, wherever another thread is stopped.";
            self.add(Fault::new(FaultKind::NotLockFree, &happened, expected, &[]), Origin::Elsewhere);
        }
    }

    /// The basic scenarios of all flavours in turn, with one preemption and then with each more, and then mixed ones.
    fn tasks(&self, usable: &[usize], surveys: &[Survey]) -> VecDeque<Task> {
        let flavours = &self.result.flavours;
        let mut basic = Vec::new();
        for &flavour in usable {
            basic.extend(
                tiny::basic(&flavours[flavour], &surveys[flavour].edges)
                    .into_iter()
                    .enumerate()
                    .map(|(rank, scenario)| (rank, flavour, scenario)),
            );
        }
        basic.sort_by_key(|&(rank, ..)| rank);
        let most = self.options.preemptions;
        let mut tasks: VecDeque<Task> = VecDeque::new();
        for preemptions in most.min(1)..=most {
            tasks
                .extend(basic.iter().map(|(_, flavour, scenario)| (*flavour, scenario.clone(), preemptions)));
        }
        let mut dice = Dice::new(self.options.seed);
        let is_like = |a: &Scenario, b: &Scenario| {
            (&a.clients, a.capacity, a.earlier) == (&b.clients, b.capacity, b.earlier)
        };
        for &flavour in usable.iter().cycle().take(MIXED_DRAWS) {
            let is_new = |scenario: &Scenario| {
                !tasks.iter().any(|(other, known, _)| *other == flavour && is_like(known, scenario))
            };
            tasks.extend(
                tiny::mixed(&flavours[flavour], &mut dice)
                    .filter(is_new)
                    .map(|scenario| (flavour, scenario, most)),
            );
        }
        tasks
    }

    fn explore(&mut self, usable: &[usize], surveys: &[Survey]) -> Result<(), JobError> {
        let mut tasks = self.tasks(usable, surveys);
        tasks.truncate(self.options.scenarios.map_or(usize::MAX, |most| most as usize));
        let end = self.end_of_part(SCHEDULES_END);
        while self.can_step() && !tasks.is_empty() && !self.has_found_its_goal() {
            let time = end
                .saturating_sub(self.spent_searching())
                .min(self.time_left().saturating_sub(self.kept_for_threads));
            if time.is_zero() {
                break;
            }
            tasks.retain(|(flavour, scenario, _)| !self.has_a_known_fault(*flavour, scenario));
            tasks.iter_mut().for_each(|(_, scenario, _)| scenario.has_racy_room = self.has_racy_room);
            let found = self.with_explorer(|explorer, result| {
                let mut known: Vec<_> = result.findings.iter().map(|finding| finding.fault.kind).collect();
                known.extend(result.notes.contains(Note::LateDrops).then_some(FaultKind::Leaked));
                let is_new = |kind| !known.contains(&kind);
                explorer.explore(
                    &mut std::iter::from_fn(|| tasks.pop_front()),
                    Instant::now() + time,
                    &is_new,
                    &mut result.stepped,
                )
            });
            for (flavour, scenario, fault) in found.or_else(|error| reason(error).map(|_| Vec::new()))? {
                let test_case = TestCase { flavour, scenario };
                if self.excuse_racy_room(&test_case, &fault)? {
                    tasks.push_front((flavour, test_case.scenario, self.options.preemptions));
                } else if !self.result.has_found(fault.kind) {
                    self.shrink_and_add(test_case, fault, self.options.time / 10)?;
                }
            }
        }
        self.result.notes.extend(&self.result.stepped.notes);
        Ok(())
    }

    /// Steps a test case until `deadline`, and gives its fault if it has one of this kind.
    pub(super) fn find_by_stepping(
        &mut self,
        test_case: &TestCase,
        kind: FaultKind,
        preemptions: usize,
        deadline: Instant,
    ) -> Result<Option<Fault>, JobError> {
        let task = (test_case.flavour, test_case.scenario.clone(), preemptions);
        let found = self.with_explorer(|explorer, _| {
            // The fault has been waited out in full once.
            Explorer { patience: Duration::ZERO, ..*explorer }.explore(
                &mut std::iter::once(task),
                deadline,
                &|found| found == kind,
                &mut Coverage::default(),
            )
        });
        Ok(found.or_else(|error| reason(error).map(|_| Vec::new()))?.pop().map(|(.., fault)| fault))
    }

    /// Tries to find a schedule for a race that real threads have shown, so that it can be replayed.
    pub(super) fn with_a_schedule(
        &mut self,
        test_case: TestCase,
        fault: Fault,
        deadline: Instant,
    ) -> Result<(TestCase, Fault), JobError> {
        let is_a_race = matches!(test_case.scenario.schedule, Threading::Threads | Threading::Preempted);
        if let Some(scenario) = tiny::to_step(&test_case.scenario).filter(|_| is_a_race && self.can_step()) {
            let stepped = TestCase { scenario, ..test_case };
            // Real threads are not held to our limit, so their race may have needed one preemption more.
            for preemptions in [self.options.preemptions, self.options.preemptions + 1] {
                if let Some(fault) = self.find_by_stepping(&stepped, fault.kind, preemptions, deadline)? {
                    return Ok((stepped, fault));
                }
            }
        }
        Ok((test_case, fault))
    }
}
