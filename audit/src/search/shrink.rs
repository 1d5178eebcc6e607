//! The shrinker cuts a scenario down to the fewest threads and calls that still show its fault.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use croupier_core::worker::JobError;

use super::{Search, TestCase, cuts::smaller_scenarios};
use crate::{
    finding::{Fault, FaultKind},
    scenario::Threading,
};

/// A hang that has been waited out once need not be waited out in full for each smaller scenario.
pub const SHORT_PATIENCE: Duration = Duration::from_millis(80);
/// Each smaller scenario is played briefly at first, and then for longer in case its race is rare.
const ATTEMPT_TIMES_MS: [u64; 3] = [5, 25, 125];
const CRASH_ATTEMPT_TIMES_MS: [u64; 2] = [5, 50];
const CONFIRMATION_TIME: Duration = Duration::from_millis(200);

impl Search<'_, '_> {
    /// A damaged heap may crash only some scenarios later. Gives the first of `suspects` that crashes a
    /// new worker by itself.
    pub(super) fn trace_crash(
        &mut self,
        suspects: &VecDeque<TestCase>,
        deadline: Instant,
    ) -> Result<Option<TestCase>, JobError> {
        for time in CRASH_ATTEMPT_TIMES_MS.map(Duration::from_millis) {
            for suspect in suspects.iter().take_while(|_| Instant::now() < deadline) {
                if self.reproduce(suspect, FaultKind::Crash, time, SHORT_PATIENCE, deadline)?.is_some() {
                    return Ok(Some(suspect.clone()));
                }
            }
        }
        Ok(None)
    }

    /// Gives the smallest test case found by `deadline` that has the same kind of fault, and that fault.
    pub(super) fn shrink(
        &mut self,
        found: TestCase,
        fault: Fault,
        deadline: Instant,
    ) -> Result<(TestCase, Fault), JobError> {
        let mut smallest = found.clone();
        let mut its_fault = None;
        // A stepped scenario shows its fault at the first attempt, or never.
        let is_stepped = found.scenario.schedule == Threading::Stepped;
        for time in ATTEMPT_TIMES_MS.map(Duration::from_millis).into_iter().take(if is_stepped {
            1
        } else {
            usize::MAX
        }) {
            while let Some(smaller_fault) = self.try_each_cut(&mut smallest, fault.kind, time, deadline)? {
                its_fault = Some(smaller_fault);
            }
        }
        // On a busy machine the short patience can take slow for hung or leaked, so the story told is waited out in full.
        if its_fault.as_ref().is_some_and(|fault| fault.rests_on_a_wait) && !is_stepped {
            let patience = self.patience();
            its_fault = self.reproduce(&smallest, fault.kind, CONFIRMATION_TIME, patience, deadline)?;
        }
        Ok(match its_fault {
            Some(its_fault) => (smallest, its_fault),
            None => (found, fault),
        })
    }

    /// Goes once through the cuts, and keeps each that still shows the fault. Gives the fault of the last
    /// one kept.
    fn try_each_cut(
        &mut self,
        test_case: &mut TestCase,
        kind: FaultKind,
        time: Duration,
        deadline: Instant,
    ) -> Result<Option<Fault>, JobError> {
        let mut latest_fault = None;
        let mut rejected = 0;
        while Instant::now() < deadline {
            let cuts = smaller_scenarios(&test_case.scenario, &self.result.flavours[test_case.flavour]);
            let Some(scenario) = cuts.into_iter().nth(rejected) else { break };
            let candidate = TestCase { flavour: test_case.flavour, scenario };
            match self.reproduce(&candidate, kind, time, SHORT_PATIENCE, deadline)? {
                Some(fault) => {
                    *test_case = candidate;
                    latest_fault = Some(fault);
                }
                None => rejected += 1,
            }
        }
        Ok(latest_fault)
    }

    /// Plays a test case for `time`, and gives its fault if that is of this kind.
    pub(super) fn reproduce(
        &mut self,
        test_case: &TestCase,
        kind: FaultKind,
        time: Duration,
        patience: Duration,
        deadline: Instant,
    ) -> Result<Option<Fault>, JobError> {
        if test_case.scenario.schedule == Threading::Stepped {
            return self.find_by_stepping(test_case, kind, self.options.preemptions, deadline);
        }
        // A worker that an earlier scenario has damaged could crash in any other.
        if kind == FaultKind::Crash {
            self.workers.end_processes();
        }
        let summary = self.play(test_case, self.limits(time, patience, deadline))?;
        Ok(summary.fault.filter(|fault| fault.kind == kind))
    }
}
