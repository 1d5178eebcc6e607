//! A search begins with the experiments, and with the scenarios around each wrap of a counter. None needs luck.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use super::{EXPERIMENTS_END, Origin, Search, TestCase};
use crate::{
    audit::{
        experiments::{self, Experiment, ExperimentJob, Outcome},
        finding::{Fault, FaultKind},
        scenario::generate,
    },
    worker::JobError,
};

impl Search<'_, '_> {
    pub(super) fn experiment(&mut self, usable: &[usize]) -> Result<(), JobError> {
        let end = self.end_of_part(EXPERIMENTS_END);
        let of_flavour = |&flavour: &usize| {
            experiments::for_flavour(&self.result.queue, flavour, &self.result.flavours[flavour])
        };
        let mut jobs: VecDeque<_> = usable.iter().flat_map(of_flavour).collect();
        let mut is_whole = true;
        while self.spent_searching() < end
            && !self.has_found_its_fault()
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
                || self.has_found_its_fault()
            {
                break;
            }
            let recent = VecDeque::from([test_case.clone()]);
            if self.play_and_judge(test_case, Duration::ZERO, &recent)? {
                break;
            }
        }
        Ok(())
    }
}
