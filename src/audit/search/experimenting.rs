//! A search begins with what needs no race: the experiments, the wraps of counters, and scenarios on one thread.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use super::{EXPERIMENTS_END, Origin, Search, TestCase};
use crate::{
    audit::{
        experiments::{self, Experiment, ExperimentJob, Outcome},
        finding::{Fault, FaultKind},
        scenario::{Threading, generate},
    },
    spec::Dice,
    worker::JobError,
};

/// About half of so many random scenarios take turns on one thread.
const EARLY_DRAWS: u64 = 1_500;

impl Search<'_, '_> {
    pub(super) fn experiment(&mut self, usable: &[usize]) -> Result<(), JobError> {
        let end = self.end_of_part(EXPERIMENTS_END);
        let of_flavour = |&flavour: &usize| {
            experiments::for_flavour(&self.result.queue, flavour, &self.result.flavours[flavour])
        };
        let mut jobs: VecDeque<_> = usable.iter().flat_map(of_flavour).collect();
        let mut is_whole = true;
        while self.spent_searching() < end
            && !self.has_found_its_goal()
            && let Some(job) = jobs.pop_front()
        {
            let began = Instant::now();
            let outcome = self.run_experiment(&job)?;
            self.result.experiments += 1;
            self.result.notes.extend(outcome.notes);
            if outcome.abandoned || outcome.fault.is_some() {
                self.workers.end_processes();
                self.spent_otherwise += began.elapsed();
            }
            // Whatever hung here would hang the rest of this flavour's too.
            if outcome.abandoned && job.experiment != Experiment::PanickingDrops {
                jobs.retain(|later| later.flavour != job.flavour);
                is_whole = false;
            }
            if let Some(fault) = outcome.fault.filter(|fault| !self.result.has_found(fault.kind)) {
                self.add(fault, Origin::Experiment(job, outcome.calls));
            }
        }
        self.result.has_all_experiments = is_whole && jobs.is_empty();
        Ok(())
    }

    fn run_experiment(&mut self, job: &ExperimentJob) -> Result<Outcome, JobError> {
        match self.workers.run(job) {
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
        let known_faults = self.result.findings.len();
        for test_case in test_cases {
            // Once one has failed, so would most of the rest.
            if self.spent_searching() >= end
                || self.result.findings.len() > known_faults
                || self.has_found_its_goal()
            {
                break;
            }
            if self.play_and_judge(test_case, Duration::ZERO)? {
                break;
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
            if self.spent_searching() >= end || self.has_found_its_goal() {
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
