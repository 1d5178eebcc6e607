//! A search gives a result: what it tried, and what it found.

use std::{collections::BTreeSet, time::Duration};

use crate::audit::{
    finding::{Fault, FaultKind, Note},
    play::PlaySummary,
    scenario::{FlavourSupport, Scenario},
};

/// An `AuditResult` says what one queue's audit tried, and what it found.
#[derive(Default)]
pub struct AuditResult {
    pub queue: String,
    pub flavours: Vec<FlavourSupport>,
    pub scenarios: u64,
    pub iterations: u64,
    pub calls: u64,
    pub long_runs: u64,
    pub notes: BTreeSet<Note>,
    /// There is at most one of each kind of fault.
    pub findings: Vec<Finding>,
}

/// A finding is a fault, with where and when the search met it.
pub struct Finding {
    pub fault: Fault,
    /// `None` if the fault showed in a long run, or before any scenario.
    pub test_case: Option<TestCase>,
    pub found_after: Duration,
}

/// A test case is a scenario on one of the queue's flavours.
#[derive(Clone)]
pub struct TestCase {
    pub flavour: usize,
    pub scenario: Scenario,
}

impl AuditResult {
    pub fn passed(&self) -> bool {
        self.findings.is_empty()
    }

    pub fn has_found(&self, kind: FaultKind) -> bool {
        self.findings.iter().any(|finding| finding.fault.kind == kind)
    }

    /// Adds one scenario's counts and notes.
    pub(super) fn count(&mut self, summary: &PlaySummary) {
        self.scenarios += 1;
        self.iterations += summary.iterations;
        self.calls += summary.calls;
        self.notes.extend(&summary.notes);
    }
}
