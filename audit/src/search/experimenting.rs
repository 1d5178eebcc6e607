//! A search begins with what needs no race: the experiments, the wraps of counters, and scenarios on one thread.

use crate::scenario::disturb;
use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use croupier_core::{
    spec::Dice,
    worker::{Failure, JobError},
};

use super::{AuditResult, EXPERIMENTS_END, Origin, Search, TestCase};
use crate::{
    experiments::{self, Experiment, ExperimentJob, Outcome},
    finding::{Fault, FaultKind},
    scenario::{Threading, generate},
};

/// About half of so many random scenarios take turns on one thread.
const EARLY_DRAWS: u64 = 1_500;
/// An experiment may take two fifths of the search's time, within these bounds.
const LEAST_FOR_AN_EXPERIMENT: Duration = Duration::from_millis(400);
const MOST_FOR_AN_EXPERIMENT: Duration = Duration::from_secs(30);

impl Search<'_, '_> {
    pub(super) fn experiment(&mut self, usable: &[usize]) -> Result<(), JobError> {
        let end = self.end_of_part(EXPERIMENTS_END);
        let time = (self.options.time * 2 / 5).clamp(LEAST_FOR_AN_EXPERIMENT, MOST_FOR_AN_EXPERIMENT);
        let of_flavour = |&flavour: &usize| {
            experiments::for_flavour(flavour, &self.result.flavours[flavour], time, self.options.seed)
        };
        let mut jobs: VecDeque<_> = usable.iter().flat_map(of_flavour).collect();
        while self.has_time_before(end)
            && !self.has_found_its_goal()
            && let Some(mut job) = jobs.pop_front()
        {
            job.known_faults = self.result.findings.iter().map(|finding| finding.fault.kind).collect();
            job.known_notes = self.result.notes.clone();
            if job.is_needless() {
                continue;
            }
            let began = Instant::now();
            let outcome = self.run_experiment(&job)?;
            // One whose items panic may rightly hang.
            let is_cut_short = outcome.is_cut_short && job.experiment != Experiment::PanickingDrops;
            self.result.experiments += u64::from(!is_cut_short);
            self.result.cut_short += u64::from(is_cut_short);
            self.result.notes.extend(&outcome.notes);
            if outcome.abandoned || outcome.fault.is_some() {
                self.workers.end_processes();
                self.spent_otherwise += began.elapsed();
            }
            // Whatever held this one up would hold up the rest of this flavour's too.
            if is_cut_short {
                jobs.retain(|later| later.flavour != job.flavour);
            }
            if let Some(fault) = outcome.fault.filter(|fault| !self.result.has_found(fault.kind)) {
                // Its other walks may show another kind.
                if let Experiment::Walks(_) = job.experiment {
                    jobs.push_front(job.clone());
                }
                self.add(fault, Origin::Experiment(job, outcome.calls));
            }
        }
        Ok(())
    }

    fn run_experiment(&mut self, job: &ExperimentJob) -> Result<Outcome, JobError> {
        match self.workers.run_until(job, self.cut_off()) {
            Err(JobError::Queue { failure: Failure::TimedOut, .. }) => Ok(Outcome::cut_short()),
            // A panic while another unwinds aborts the process, which harms no memory.
            Err(JobError::Queue { reason, .. })
                if job.experiment == Experiment::PanickingDrops && reason.contains("SIGABRT") =>
            {
                Ok(Outcome::default())
            }
            Err(JobError::Queue { reason, .. }) => {
                let fault =
                    Fault::new(FaultKind::Crash, &format!("In an experiment, {reason}."), "No crash.", &[]);
                Ok(Outcome { fault: Some(fault), ..Outcome::default() })
            }
            outcome => outcome,
        }
    }

    pub(super) fn play_around_wraps(&mut self, usable: &[usize]) -> Result<(), JobError> {
        let end = self.end_of_part(EXPERIMENTS_END);
        let mut test_cases = Vec::new();
        for &flavour in usable.iter().filter(|&&flavour| !self.result.flavours[flavour].abilities.is_queue) {
            // A counter's wrap matters most where the capacity does not divide it.
            let mut shapes = Vec::new();
            for shape in
                [3, 4, 100].into_iter().flat_map(|least| self.result.flavours[flavour].smallest(1, 1, least))
            {
                shapes.extend((!shapes.contains(&shape)).then_some(shape));
            }
            let scenarios =
                shapes.into_iter().flat_map(|shape| generate::around_wraps(shape, self.options.seed));
            test_cases.extend(scenarios.map(|scenario| TestCase { flavour, scenario }));
        }
        test_cases.sort_by_key(|test_case| test_case.scenario.earlier > 256);
        let errors = |result: &AuditResult| (result.findings.len(), result.cut_short);
        let before = errors(&self.result);
        for test_case in test_cases {
            // Once one has failed or been too slow, so would most of the rest.
            if !self.has_time_before(end) || errors(&self.result) != before || self.has_found_its_goal() {
                break;
            }
            if self.play_and_judge(test_case, Duration::ZERO)? {
                break;
            }
        }
        Ok(())
    }

    /// Plays the scenarios in which a thread that waits is unparked by something else.
    pub(super) fn play_with_stray_unparks(&mut self, usable: &[usize]) -> Result<(), JobError> {
        let end = self.end_of_part(EXPERIMENTS_END);
        let before = (self.result.findings.len(), self.result.cut_short);
        for &flavour in usable {
            for scenario in disturb::after_a_stray_unpark(&self.result.flavours[flavour], self.options.seed) {
                let has_failed = (self.result.findings.len(), self.result.cut_short) != before;
                if has_failed
                    || !self.has_time_before(end)
                    || self.has_found_its_goal()
                    || self.play_and_judge(TestCase { flavour, scenario }, Duration::ZERO)?
                {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// These cost little, so what they show does not have to wait until the queue has been stepped.
    pub(super) fn play_on_one_thread(&mut self, usable: &[usize]) -> Result<(), JobError> {
        let end = self.end_of_part(EXPERIMENTS_END);
        let mut dice = Dice::new(self.options.seed.child(0));
        let draws = self.options.scenarios.unwrap_or(EARLY_DRAWS);
        for (number, &flavour) in (0..draws).zip(usable.iter().cycle()) {
            if !self.has_time_before(end) || self.has_found_its_goal() {
                break;
            }
            let test_case = self.next_test_case(flavour, number, &mut dice);
            let is_on_one_thread = test_case.scenario.schedule == Threading::OneThread;
            if is_on_one_thread && self.play_and_judge(test_case, Duration::ZERO)? {
                break;
            }
        }
        Ok(())
    }
}
