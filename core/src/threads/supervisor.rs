//! Runs a job on a thread of its own and watches it. The supervisor never calls a queue, so it can
//! always save what there is and exit.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use super::{ThreadError, Watchdog, catch_panic, refused};
use crate::sync::unpoisoned;

/// A job that makes no progress for this long has stalled.
pub const STALL: Duration = Duration::from_secs(5);
/// How long threads may go without progress while they leave a closed table.
const GRACE: Duration = Duration::from_secs(2);
const GRACE_ON_INTERRUPT: Duration = Duration::from_millis(300);

/// The callbacks through which a job is watched, and the limits that it is held to.
pub struct Supervisor<'a> {
    /// Returns any count that rises while the job is alive.
    pub progress: &'a dyn Fn() -> u64,
    /// Returns any count that rises while the job's threads are leaving.
    pub leaving: &'a dyn Fn() -> u64,
    /// Tells the job's threads to leave.
    pub close: &'a dyn Fn(),
    /// Time counts towards `timeout` only while this returns true.
    pub is_playing: &'a dyn Fn() -> bool,
    /// The time between two checks on the job.
    pub gap: Duration,
    pub timeout: Duration,
    /// The longest that a healthy job may go without progress, because it sleeps or waits for its schedule.
    pub lull: Duration,
    /// Likewise while it is not playing, but builds or drops its queues.
    pub build_time: Duration,
    /// Set by Ctrl-C. Relaxed: it carries no data.
    pub interrupt: &'a AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StopReason {
    TimedOut,
    Stalled,
    Interrupted,
}

/// A job's result, and what the supervisor saw while it ran.
pub struct Supervised<T> {
    pub result: Result<T, ThreadError>,
    /// The job's threads could not be stopped.
    pub abandoned: bool,
    pub stop_reason: Option<StopReason>,
    /// The process was suspended meanwhile, so the job's own times are wrong.
    pub was_suspended: bool,
}

impl Supervisor<'_> {
    pub fn run<T: Send + 'static>(
        &self,
        mut job: impl FnMut() -> Result<T, ThreadError> + Send + 'static,
    ) -> Supervised<T> {
        let output = Arc::new(Mutex::new(None));
        let slot = output.clone();
        let Supervised { result, abandoned, stop_reason, was_suspended } =
            self.run_erased(Box::new(move || {
                let value = job()?;
                *unpoisoned(slot.lock()) = Some(value);
                Ok(())
            }));
        let value = unpoisoned(output.lock()).take();
        Supervised {
            result: result.and(value.ok_or(ThreadError::Closed)),
            abandoned,
            stop_reason,
            was_suspended,
        }
    }

    /// The body of `run`. It is not generic, so that it is compiled only once.
    fn run_erased(&self, mut job: Box<dyn FnMut() -> Result<(), ThreadError> + Send>) -> Supervised<()> {
        let unstarted = |error, stop_reason| Supervised {
            result: Err(error),
            abandoned: false,
            stop_reason,
            was_suspended: false,
        };
        if self.interrupt.load(Relaxed) {
            return unstarted(ThreadError::Closed, Some(StopReason::Interrupted));
        }
        let (sender, results) = mpsc::channel();
        let run = move || drop(sender.send(catch_panic(&mut job)));
        if let Err(error) = thread::Builder::new().name("trial".into()).spawn(run) {
            return unstarted(refused("a thread", error), None);
        }
        let mut watchdog = Watchdog::start();
        let (result, stop_reason) = match self.await_end(&results, &mut watchdog) {
            Ok(result) => (Some(result), None),
            Err(stop_reason) => {
                (self.close)();
                let result = self.await_leaving(&results);
                (
                    result,
                    Some(if self.interrupt.load(Relaxed) { StopReason::Interrupted } else { stop_reason }),
                )
            }
        };
        Supervised {
            abandoned: result.is_none(),
            result: result.unwrap_or(Err(ThreadError::Closed)),
            stop_reason,
            was_suspended: watchdog.was_suspended(),
        }
    }

    fn await_end(
        &self,
        results: &ResultReceiver,
        watchdog: &mut Watchdog,
    ) -> Result<Result<(), ThreadError>, StopReason> {
        let mut playing = Duration::ZERO;
        loop {
            let result = self.wait_a_gap(results);
            let tick = watchdog.tick(if result.is_none() { (self.progress)() } else { 0 });
            if let Some(result) = result {
                return Ok(result);
            }
            let mut patience = STALL + self.lull;
            if (self.is_playing)() {
                playing += tick;
            } else {
                patience += self.build_time;
            }
            if self.interrupt.load(Relaxed) {
                return Err(StopReason::Interrupted);
            } else if watchdog.idle() > patience {
                return Err(StopReason::Stalled);
            } else if playing > self.timeout {
                return Err(StopReason::TimedOut);
            }
        }
    }

    /// Waits for the threads of a closed job, and returns `None` if they do not leave. Thousands of threads
    /// are slow to leave, so only a lack of progress counts as a hang.
    fn await_leaving(&self, results: &ResultReceiver) -> Option<Result<(), ThreadError>> {
        let mut watchdog = Watchdog::start();
        loop {
            let result = self.wait_a_gap(results);
            watchdog.tick((self.leaving)());
            let is_late = match self.interrupt.load(Relaxed) {
                true => watchdog.elapsed() > GRACE_ON_INTERRUPT,
                false => watchdog.idle() > GRACE + self.lull + self.build_time,
            };
            if result.is_some() || is_late {
                return result;
            }
        }
    }

    fn wait_a_gap(&self, results: &ResultReceiver) -> Option<Result<(), ThreadError>> {
        match results.recv_timeout(self.gap) {
            Ok(result) => Some(result),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => {
                Some(Err(ThreadError::Refused("the trial's thread died".into())))
            }
        }
    }
}

/// The channel on which a job's thread says how it ended.
type ResultReceiver = Receiver<Result<(), ThreadError>>;
