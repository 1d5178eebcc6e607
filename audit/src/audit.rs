//! The one way into the audit, for tests and for the command line alike.

use std::{sync::atomic::AtomicBool, time::Duration};

use croupier_core::{
    adapter::{Order, Queue, Setup},
    plugin::{ErasedPlugin, Plugin},
    spec::{Seed, duration},
    worker::{JobError, Workers},
};

use crate::{
    Assignment, AuditError, AuditReport, AuditedQueue, Invocation, Replay, SearchOptions, output, restart,
    search::Search,
};

const DEFAULT_TIME: Duration = Duration::from_secs(10);
/// Tests run side by side, and one that was starved of its time must not pass for having tried nothing.
const LEAST_SCENARIOS_IN_A_TEST: u64 = 50;

/// A search for one queue's faults, as one call in a test.
///
/// The queue runs in worker processes, so one that hangs or crashes fails only this test. A worker is the test started
/// again, so whatever the test does before [`run`](Audit::run) is done again in each. It must be quick, and lead to the
/// same queue each time. Audits that come in no fixed order need different names.
#[must_use = "an audit does nothing until it is `run`"]
pub struct Audit {
    name: String,
    queue: AuditedQueue,
    options: SearchOptions,
    schedule: Option<String>,
    is_in_process: bool,
}

impl Audit {
    /// An audit of every kind of call that `plugin` has.
    pub fn channel<C>(plugin: Plugin<C>) -> Audit {
        let ErasedPlugin { name, queue, .. } = plugin.into();
        let options = SearchOptions::new(Seed::random(), DEFAULT_TIME, Order::Total);
        Audit::with_options(&name, AuditedQueue { flavours: vec![queue] }, options)
    }

    /// An audit of a queue of tokens. `open` is as for [`Plugin::queue`].
    pub fn queue<H, Q>(name: &str, open: impl Fn(&Setup) -> H + Send + Sync + 'static) -> Audit
    where
        H: Fn(usize) -> Q + Send + Sync + 'static,
        Q: Queue + 'static,
    {
        Audit::channel(Plugin::queue(name, open))
    }

    #[doc(hidden)]
    pub fn with_options(name: &str, queue: AuditedQueue, options: SearchOptions) -> Audit {
        Audit { name: name.into(), queue, options, schedule: None, is_in_process: false }
    }

    /// Adds another of the crate's types, such as its unbounded one. They share the time.
    pub fn flavour<C>(mut self, plugin: Plugin<C>) -> Audit {
        self.queue.flavours.push(ErasedPlugin::from(plugin).queue);
        self
    }

    /// How long to search, 10 s by default. Shrinking what is found may take up to twice as long again.
    pub fn time(mut self, time: Duration) -> Audit {
        self.options.time = time;
        self
    }

    /// Fixes the scenarios, though not how their threads interleave. The default is random.
    pub fn seed(mut self, seed: u64) -> Audit {
        self.options.seed = Seed(seed);
        self
    }

    /// Makes it the fault `not-lock-free` if a thread that is stopped inside a `try_` call can hold another's up.
    pub fn lock_free(mut self) -> Audit {
        self.options.must_be_lock_free = true;
        self
    }

    /// Plays the small tests in every schedule with up to this many preemptions, as far as the time allows. The default is 1.
    pub fn preemptions(mut self, most: usize) -> Audit {
        self.options.preemptions = most;
        self
    }

    /// Asks only that each sender's items keep their order.
    pub fn allow_reorder(mut self) -> Audit {
        self.options.order = Order::BySender;
        self
    }

    /// Plays only the schedule that a fault's story gives. In another build, where the instructions lie elsewhere, it
    /// plays every schedule of that one small test with as many preemptions.
    pub fn replay(mut self, schedule: impl AsRef<str>) -> Audit {
        self.schedule = Some(schedule.as_ref().into());
        self
    }

    /// Runs the queue in this process, as for a debugger. Nothing is stepped then, and a crash ends every test.
    pub fn in_process(mut self) -> Audit {
        self.is_in_process = true;
        self
    }

    /// Makes the audit. It prints nothing of its own. Call it on the test's own thread.
    ///
    /// # Errors
    ///
    /// If the audit could not be made as it was asked for. A fault of the queue is in the report instead.
    pub fn run(self) -> Result<AuditReport, AuditError> {
        let outcome = match Assignment::of_this_process() {
            Some(assignment) => assignment.reach(&self.name, &self.queue),
            // Its own worker would do the same, without end.
            None if restart::is_a_worker() => Err(AuditError::Setup("this test is an audit's worker, and its standard input, which leads to the audit, was replaced or read".into())),
            None => {
                let no_worker = |cause: String| {
                    Err(AuditError::Setup(format!(
                        "this test, started again as a worker, {cause}. It must soon reach the same audit, on the test's own thread, each time that it runs; or else add .in_process()"
                    )))
                };
                self.run_as(Invocation::Code, &AtomicBool::new(false), &no_worker).and_then(|report| {
                    report.untested.clone().filter(|_| report.faults.is_empty()).map_or(Ok(report), Err)
                })
            }
        };
        restart::remember(&self.name, &outcome);
        outcome
    }

    /// If no worker starts, `no_worker` is told what it did instead. Unless that fails, the queue runs in this process.
    #[doc(hidden)]
    pub fn run_as(
        &self,
        invocation: Invocation,
        interrupt: &AtomicBool,
        no_worker: &dyn Fn(String) -> Result<(), AuditError>,
    ) -> Result<AuditReport, AuditError> {
        let replay = self.check_options()?;
        let mut workers = Workers::in_process(&self.queue, interrupt);
        if cfg!(unix) && !self.is_in_process {
            match Workers::restart(restart::launch(&self.name, invocation), &self.queue, interrupt) {
                Ok(started) => workers = started,
                Err(no_reply) => no_worker(no_reply.cause().ok_or(AuditError::Interrupted)?)?,
            }
        }
        let least_scenarios = if invocation == Invocation::Command { 0 } else { LEAST_SCENARIOS_IN_A_TEST };
        let searched = match &replay {
            Some(replay) => Search::replay(&mut workers, replay, self.options),
            None => Search::run(&mut workers, &self.name, SearchOptions { least_scenarios, ..self.options }),
        };
        match searched {
            Ok(result) => Ok(output::report(&result, &self.options, invocation, replay.is_some())),
            Err(JobError::Interrupted) => Err(AuditError::Interrupted),
            Err(JobError::Refused(cause) | JobError::Queue { reason: cause, .. }) => {
                Err(AuditError::Setup(invocation.reword(&cause)))
            }
        }
    }

    /// Also reads the schedule, if there is one.
    fn check_options(&self) -> Result<Option<Replay>, AuditError> {
        let SearchOptions { time, preemptions, must_be_lock_free, .. } = self.options;
        let replay = self.schedule.as_deref().map(str::parse::<Replay>).transpose()?;
        Err(AuditError::Setup(match replay {
            _ if time.is_zero() || time > duration::LONGEST => {
                format!("an audit cannot take {time:?}; give it more than 0, and at most 10,000 hours")
            }
            _ if preemptions > SearchOptions::MOST_PREEMPTIONS => {
                format!("{preemptions} preemptions are over the limit of {}", SearchOptions::MOST_PREEMPTIONS)
            }
            Some(_) if must_be_lock_free => "a replay does not test progress; leave out .lock_free()".into(),
            Some(replay) if replay.queue != self.name => {
                format!("that schedule is of {}, and this audit of {}", replay.queue, self.name)
            }
            replay => return Ok(replay),
        }))
    }
}
