//! The worker's side of a stepped scenario: the threads that play it, and the report that it gives afterwards.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use croupier_core::{
    adapter::Order,
    os,
    threads::refused,
    worker::{Context, Job, JobError},
};
use serde::{Deserialize, Serialize};

use crate::{
    AuditedQueue,
    marks::Mark,
    play::{PlaySummary, Runner},
    scenario::Scenario,
};

/// A worker that has not answered by then has met a queue that hangs before it can be stepped.
pub const TIME_LIMIT: Duration = Duration::from_secs(5);

/// Starts `count` threads, each of which waits to be traced and then runs `part`. Gives their ids.
pub fn start_threads(
    count: usize,
    part: impl Fn(usize) + Send + Sync + 'static,
) -> Result<Vec<u32>, JobError> {
    // A fault's story has a panic's message, and printing a backtrace would look like a spin.
    std::panic::set_hook(Box::new(|_| ()));
    let part = Arc::new(part);
    let start = |index| {
        let (part, (tell_id, id)) = (part.clone(), mpsc::channel());
        let run = move || {
            let _ = tell_id.send(os::thread_id());
            drop(tell_id);
            let _timer = await_tracer();
            part(index);
        };
        thread::Builder::new()
            .name("stepped".into())
            .spawn(run)
            .map_err(|error| refused("a thread", error))?;
        // The channel's end shows that the thread is past its last use of a real futex.
        id.iter().last().flatten().ok_or(JobError::Refused("this system gives a thread no id".into()))
    };
    (0..count).map(start).collect()
}

/// Starts a thread for each of a scenario's clients, and then the conductor.
#[derive(Serialize, Deserialize)]
pub struct StageJob {
    pub flavour: usize,
    pub scenario: Scenario,
    pub order: Order,
}

/// The worker's one stepped scenario.
type Stage = Option<Arc<Runner>>;

impl Job<AuditedQueue> for StageJob {
    const NAME: &'static str = "Stage";
    type Reply = Vec<u32>;

    fn time_limit(&self) -> Duration {
        TIME_LIMIT
    }

    fn run(&self, context: &mut Context<AuditedQueue>) -> Result<Vec<u32>, JobError> {
        let queue = context.subject.flavour(self.flavour)?;
        let runner = Arc::new(Runner::stepped(queue, self.scenario.clone(), self.order)?);
        *context.cache::<Stage>() = Some(runner.clone());
        start_threads(self.scenario.clients.len() + 1, move |thread| runner.run_stepped(thread))
    }
}

/// Asks what has come of the scenario so far, while its threads are stopped.
#[derive(Serialize, Deserialize)]
pub struct StageReportJob {
    /// If the scenario has hung, says for each client whether it is retrying, and not stuck within one call.
    pub retrying_in_a_hang: Option<Vec<bool>>,
}

impl Job<AuditedQueue> for StageReportJob {
    const NAME: &'static str = "StageReport";
    type Reply = PlaySummary;

    fn time_limit(&self) -> Duration {
        TIME_LIMIT
    }

    fn run(&self, context: &mut Context<AuditedQueue>) -> Result<PlaySummary, JobError> {
        let interrupt = context.interrupt;
        let runner =
            context.cache::<Stage>().as_ref().ok_or(JobError::Refused("no scenario is staged".into()))?;
        self.retrying_in_a_hang.iter().for_each(|retrying| runner.report_proven_hang(retrying));
        Ok(runner.finish(interrupt)?)
    }
}

/// Waits until this thread is traced. What it returns must be kept: it is the timer by which the tracer notices a spin.
fn await_tracer() -> impl Sized {
    while Mark::default().send().is_none() {
        thread::sleep(Duration::from_micros(100));
    }
    super::machine::set_traps()
}
