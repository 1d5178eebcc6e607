//! An audit's worker is the calling test or program, started again. It runs up to the same audit and serves its jobs.
//!
//! The audits before that one are not made again. Each gives the result that it gave in the parent, so that the code
//! between them takes the same path.

use std::{
    cell::RefCell,
    env,
    sync::{Arc, LazyLock},
};

use croupier_core::{
    threads::test_name,
    worker::{Handler, Launch, Parent},
};
use serde::{Deserialize, Serialize};

use crate::{
    AuditError, AuditReport, AuditedQueue, Invocation,
    experiments::ExperimentJob,
    jobs::{FlavoursJob, LongRunJob, ScenarioJob},
    stepping::{CallersJob, StageJob, StageReportJob},
};

const VARIABLE: &str = "CROUPIER_AUDIT_WORKER";
/// Of all that the workers print in one audit, this many lines are passed on. A search meets one panic hundreds of times.
const MOST_LINES: usize = 12;

const JOBS: &[Handler<AuditedQueue>] = &[
    Handler::of::<FlavoursJob>(),
    Handler::of::<ScenarioJob>(),
    Handler::of::<LongRunJob>(),
    Handler::of::<ExperimentJob>(),
    Handler::of::<CallersJob>(),
    Handler::of::<StageJob>(),
    Handler::of::<StageReportJob>(),
];

type Outcome = Result<AuditReport, AuditError>;

thread_local! {
    /// The audits that this thread has made, each with its queue's name.
    static MADE: RefCell<Vec<(String, Outcome)>> = RefCell::default();
}

/// What a worker is told: to serve the first audit of `queue` that is not among the `earlier` ones.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub queue: String,
    earlier: Vec<(String, Outcome)>,
}

impl Assignment {
    /// `None` unless this process is an audit's worker.
    pub fn of_this_process() -> Option<&'static Assignment> {
        static ASSIGNMENT: LazyLock<Option<Assignment>> =
            LazyLock::new(|| Parent::connect().filter(|_| is_a_worker())?.assignment());
        ASSIGNMENT.as_ref()
    }

    pub fn serve(&self, queue: &AuditedQueue) -> ! {
        Parent::connect().expect("the assignment came from there").serve(queue, JOBS)
    }

    /// Serves the audit that this thread has reached, if it is the assigned one, or else gives its result. One that
    /// the parent has not yet made, as when the audits come in no fixed order, finds nothing.
    pub(crate) fn reach(&self, name: &str, queue: &AuditedQueue) -> Outcome {
        let passed = MADE.with_borrow(|made| made.iter().filter(|(other, _)| other == name).count());
        match self.earlier.iter().filter(|(other, _)| other == name).nth(passed) {
            Some((_, outcome)) => outcome.clone(),
            None if name == self.queue => self.serve(queue),
            None => Ok(AuditReport::default()),
        }
    }
}

/// Whether this process was started as a worker, even if it could not read its assignment.
pub fn is_a_worker() -> bool {
    env::var_os(VARIABLE).is_some()
}

pub fn remember(name: &str, outcome: &Outcome) {
    MADE.with_borrow_mut(|made| made.push((name.into(), outcome.clone())));
}

/// How to start a worker for this thread's next audit.
pub fn launch(queue: &str, invocation: Invocation) -> Launch {
    let mut launch = Launch::harness(None);
    let mut earlier = Vec::new();
    if invocation == Invocation::Code {
        earlier = MADE.with_borrow(Vec::clone);
        launch.args = match test_name() {
            Some(test) => ["--exact", "--include-ignored", "--nocapture", "--test-threads=2", &test]
                .map(Into::into)
                .into(),
            None => env::args_os().skip(1).collect(),
        };
        // Only this macro's output is captured by the test runner.
        launch.print = |line| eprint!("{}", String::from_utf8_lossy(line));
    }
    Launch {
        variables: vec![(VARIABLE, "1")],
        assignment: serde_json::to_string(&Assignment { queue: queue.into(), earlier }).ok(),
        lines_left: Arc::new((MOST_LINES + 1).into()),
        ..launch
    }
}
