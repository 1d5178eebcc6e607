//! The main thread's part: it watches a job and never calls a queue, so it can always save and exit.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{
    Receiver, RecvTimeoutError, {self as channel},
};

use super::{ThreadError, refused, unwound};
use crate::measure::LOOK_GAP;

pub const STALL: Duration = Duration::from_secs(5);
/// How long threads get to leave a closed table.
const GRACE: Duration = Duration::from_secs(2);
const GRACE_ON_INTERRUPT: Duration = Duration::from_millis(300);
/// A longer tick means that the whole process was suspended, which is not the job's fault.
const LONGEST_TICK: Duration = Duration::from_secs(1);

pub struct Watch<'a> {
    /// Any count that rises while the job is alive.
    pub progress: &'a dyn Fn() -> u64,
    /// Any count that rises while the job's threads are leaving.
    pub leaving: &'a dyn Fn() -> u64,
    pub close: &'a dyn Fn(),
    /// Only while this holds does time count towards `timeout`.
    pub is_playing: &'a dyn Fn() -> bool,
    /// Between its looks.
    pub gap: Duration,
    pub timeout: Duration,
    /// The longest that the job may rightly stand still, asleep or waiting for its schedule.
    pub lull: Duration,
    /// Relaxed: it carries no data.
    pub interrupt: &'a AtomicBool,
}

/// Why the supervisor closed a job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alarm {
    TimedOut,
    Stalled,
    Interrupted,
}

pub struct Watched<T> {
    pub result: Result<T, ThreadError>,
    /// The job's threads could not be stopped.
    pub abandoned: bool,
    pub alarm: Option<Alarm>,
    /// The process was suspended meanwhile, so the job's own times are wrong.
    pub was_suspended: bool,
}

impl Watch<'_> {
    /// For a job that shows no progress, and so must be over before it would count as stalled.
    pub fn brief(interrupt: &AtomicBool) -> Watch<'_> {
        let (timeout, lull) = (Duration::from_secs(60), Duration::ZERO);
        Watch {
            progress: &|| 0,
            leaving: &|| 0,
            close: &|| (),
            is_playing: &|| true,
            gap: LOOK_GAP,
            timeout,
            lull,
            interrupt,
        }
    }

    pub fn run<T: Send + 'static>(
        &self,
        mut job: impl FnMut() -> Result<T, ThreadError> + Send + 'static,
    ) -> Watched<T> {
        if self.interrupt.load(Relaxed) {
            return Watched {
                result: Err(ThreadError::Closed),
                abandoned: false,
                alarm: Some(Alarm::Interrupted),
                was_suspended: false,
            };
        }
        let (sender, done) = channel::bounded(1);
        if let Err(error) =
            thread::Builder::new().name("trial".into()).spawn(move || drop(sender.send(unwound(&mut job))))
        {
            return Watched {
                result: Err(refused("a thread", error)),
                abandoned: false,
                alarm: None,
                was_suspended: false,
            };
        }
        let (mut seen, mut seen_at) = (0, Duration::ZERO);
        let (mut playing, mut last_tick, mut was_suspended) = (Duration::ZERO, Duration::ZERO, false);
        let first = wait(&done, self.gap, &mut was_suspended, |elapsed| {
            let tick = elapsed - std::mem::replace(&mut last_tick, elapsed);
            playing += if (self.is_playing)() { tick } else { Duration::ZERO };
            let progress = (self.progress)();
            if progress != seen {
                (seen, seen_at) = (progress, elapsed);
            }
            let alarms = [
                (self.interrupt.load(Relaxed), Alarm::Interrupted),
                (elapsed - seen_at > STALL + self.lull, Alarm::Stalled),
                (playing > self.timeout, Alarm::TimedOut),
            ];
            alarms.into_iter().find_map(|(raised, alarm)| raised.then_some(alarm))
        });
        let mut alarm = match first {
            Ok(result) => return Watched { result, abandoned: false, alarm: None, was_suspended },
            Err(alarm) => alarm,
        };
        (self.close)();
        seen_at = Duration::ZERO;
        let result = wait(&done, self.gap, &mut was_suspended, |elapsed| {
            // Thousands of threads are slow to leave, and that is no hang.
            let leaving = (self.leaving)();
            if leaving != seen {
                (seen, seen_at) = (leaving, elapsed);
            }
            let mut grace = seen_at + GRACE + self.lull;
            if self.interrupt.load(Relaxed) {
                (alarm, grace) = (Alarm::Interrupted, GRACE_ON_INTERRUPT);
            }
            (elapsed > grace).then_some(())
        });
        Watched {
            abandoned: result.is_err(),
            result: result.unwrap_or(Err(ThreadError::Closed)),
            alarm: Some(alarm),
            was_suspended,
        }
    }
}

/// Waits for the job, or until `give_up`, asked at each tick, has a reason.
fn wait<T, R>(
    done: &Receiver<Result<T, ThreadError>>,
    gap: Duration,
    was_suspended: &mut bool,
    mut give_up: impl FnMut(Duration) -> Option<R>,
) -> Result<Result<T, ThreadError>, R> {
    let mut elapsed = Duration::ZERO;
    loop {
        let began = Instant::now();
        let received = done.recv_timeout(gap);
        *was_suspended |= began.elapsed() > LONGEST_TICK;
        match received {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Disconnected) => {
                return Ok(Err(ThreadError::Refused("the trial's thread died".into())));
            }
            Err(RecvTimeoutError::Timeout) => elapsed += began.elapsed().min(LONGEST_TICK),
        }
        if let Some(reason) = give_up(elapsed) {
            return Err(reason);
        }
    }
}
