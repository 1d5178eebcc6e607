//! Keeps the clock behind every timeout and stall. It leaves out time for which the whole process was
//! suspended, as by Ctrl-Z or a paused container, since that is no queue's fault.

use std::time::{Duration, Instant};

use crate::os::{self, cores};

/// A gap between two ticks counts in full up to this length. A longer one counts only as far as the process's
/// CPU time shows that it was running.
const TRUSTED_GAP: Duration = Duration::from_millis(100);
/// If neither work nor a wait for a core explains this much of a gap, the process was suspended.
const SHORTEST_SUSPENSION: Duration = Duration::from_millis(300);

/// Tells how long a job has run, and how long it has gone without progress. Its owner waits for
/// the job a few milliseconds at a time, and calls [`Watchdog::tick`] after each wait.
pub struct Watchdog {
    last_tick: Instant,
    /// The running totals, and when they were read. Reading them at every tick would disturb a trial.
    reading: (Activity, Instant),
    elapsed: Duration,
    progress: u64,
    progressed_at: Duration,
    was_suspended: bool,
}

/// What the process did that could make a tick late.
#[derive(Clone, Copy)]
struct Activity {
    /// For how long it kept every core busy. With thousands of runnable threads a tick can come seconds late.
    busy: Duration,
    /// For how long the watching thread waited for a core, as it does behind other programs.
    queued: Duration,
}

impl Activity {
    fn so_far() -> Activity {
        Activity {
            busy: Duration::from_nanos(os::process_cpu_ns().unwrap_or(0) / cores() as u64),
            queued: Duration::from_nanos(os::thread_queued_ns().unwrap_or(0)),
        }
    }
}

impl Watchdog {
    pub fn start() -> Watchdog {
        let now = Instant::now();
        Watchdog {
            last_tick: now,
            reading: (Activity::so_far(), now),
            elapsed: Duration::ZERO,
            progress: 0,
            progressed_at: Duration::ZERO,
            was_suspended: false,
        }
    }

    /// `progress` is any count that changes while the job is alive. Gives the time since the last tick.
    pub fn tick(&mut self, progress: u64) -> Duration {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.last_tick, now);
        let is_due = now - self.reading.1 > TRUSTED_GAP;
        let activity = if is_due { self.read_activity(now) } else { Activity { busy: gap, queued: gap } };
        self.advance(gap, activity, progress)
    }

    /// The activity since the last reading.
    fn read_activity(&mut self, now: Instant) -> Activity {
        let after = Activity::so_far();
        let (before, _) = std::mem::replace(&mut self.reading, (after, now));
        Activity {
            busy: after.busy.saturating_sub(before.busy),
            queued: after.queued.saturating_sub(before.queued),
        }
    }

    fn advance(&mut self, gap: Duration, Activity { busy, queued }: Activity, progress: u64) -> Duration {
        let counted = gap.min(busy + TRUSTED_GAP);
        // A process that had even half of the cores was running, and others had the rest.
        self.was_suspended |= gap > queued.max(2 * busy) + SHORTEST_SUSPENSION;
        self.elapsed += counted;
        if progress != self.progress {
            self.progress = progress;
            self.progressed_at = self.elapsed;
        }
        counted
    }

    /// The time from the start to the last tick.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The time from the last change of `progress` to the last tick.
    pub fn idle(&self) -> Duration {
        self.elapsed - self.progressed_at
    }

    /// Whether the process has been suspended since the start, so that the job's own times are wrong.
    pub fn was_suspended(&self) -> bool {
        self.was_suspended
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Elapsed and idle milliseconds, and the verdict, after ticks of (gap, busy time, progress).
    fn after(ticks: &[(u64, u64, u64)]) -> (u128, u128, bool) {
        let mut watchdog = Watchdog::start();
        for &(gap, busy, progress) in ticks {
            let activity = Activity { busy: Duration::from_millis(busy), queued: Duration::ZERO };
            watchdog.advance(Duration::from_millis(gap), activity, progress);
        }
        (watchdog.elapsed().as_millis(), watchdog.idle().as_millis(), watchdog.was_suspended())
    }

    #[test]
    fn idle_time_runs_from_the_last_progress() {
        assert_eq!(after(&[(10, 0, 1), (10, 0, 2), (20, 0, 2), (30, 0, 2)]), (70, 50, false));
    }

    #[test]
    fn a_suspension_is_left_out_but_a_tick_that_our_own_threads_delayed_is_not() {
        assert_eq!(after(&[(10, 0, 1), (60_000, 0, 1)]), (110, 100, true));
        assert_eq!(after(&[(10, 0, 1), (3_000, 2_950, 1)]), (3_010, 3_000, false));
    }

    #[test]
    fn a_short_stop_is_a_suspension_and_a_crowd_on_the_cores_is_none() {
        assert!(after(&[(800, 100, 1)]).2 && !after(&[(10_000, 8_000, 1)]).2);
        let mut behind_others = Watchdog::start();
        let second = Duration::from_secs(1);
        behind_others.advance(second, Activity { busy: Duration::ZERO, queued: second }, 1);
        assert!(!behind_others.was_suspended());
    }
}
