//! A search gives a result: what it tried, and what it found.

use std::time::Duration;

use croupier_core::adapter::Order;

use crate::{
    experiments::ExperimentJob,
    finding::{Fault, FaultKind, Notes},
    play::PlaySummary,
    scenario::{FlavourSupport, Scenario},
    stepping::{Coverage, Progress},
};

/// What one queue's audit tried, and what it found.
#[derive(Default)]
pub struct AuditResult {
    pub queue: String,
    pub order: Order,
    pub flavours: Vec<FlavourSupport>,
    pub scenarios: u64,
    pub iterations: u64,
    pub calls: u64,
    pub long_runs: u64,
    pub experiments: u64,
    /// The scenarios and experiments that were too slow to finish.
    pub cut_short: u64,
    pub progress: Progress,
    pub stepped: Coverage,
    pub notes: Notes,
    /// There is at most one of each kind of fault.
    pub findings: Vec<FoundFault>,
}

/// A fault, with where and when the search met it.
pub struct FoundFault {
    pub fault: Fault,
    pub origin: Origin,
    pub found_after: Duration,
}

/// Where a fault showed.
pub enum Origin {
    Scenario(TestCase),
    /// With the calls that it made.
    Experiment(ExperimentJob, Vec<String>),
    /// In a long run, in the test of progress, or before any scenario.
    Elsewhere,
}

impl FoundFault {
    pub fn test_case(&self) -> Option<&TestCase> {
        if let Origin::Scenario(test_case) = &self.origin { Some(test_case) } else { None }
    }
}

/// A scenario on one of the queue's flavours.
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
        self.cut_short += u64::from(summary.ran_out_of_time);
        self.notes.extend(&summary.notes);
    }
}
