//! Keeps the clock behind every timeout and stall. It leaves out time for which the whole process was
//! suspended, as by Ctrl-Z or a paused container, since that is no queue's fault.

use std::time::{Duration, Instant};

use crate::measure::{cores, os};

/// A gap between two ticks counts in full up to this length. A longer one counts only as far as the process's
/// CPU time shows that it was running.
const TRUSTED_GAP: Duration = Duration::from_millis(100);
/// If more than this much of a gap goes uncounted, the process was suspended.
const SHORTEST_SUSPENSION: Duration = Duration::from_millis(900);

/// A `Watchdog` tells how long a job has run, and how long it has gone without progress. Its owner waits for
/// the job a few milliseconds at a time, and calls [`Watchdog::tick`] after each wait.
pub struct Watchdog {
    last_tick: Instant,
    /// The CPU time of the process, and when that was read. Reading it at every tick would disturb a trial.
    cpu_reading: (Option<u64>, Instant),
    elapsed: Duration,
    progress: u64,
    progressed_at: Duration,
    was_suspended: bool,
}

impl Watchdog {
    pub fn start() -> Watchdog {
        let now = Instant::now();
        Watchdog {
            last_tick: now,
            cpu_reading: (os::process_cpu_ns(), now),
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
        let busy = if now - self.cpu_reading.1 > TRUSTED_GAP { self.read_busy_time(now) } else { gap };
        self.advance(gap, busy, progress)
    }

    /// For how long the process has kept every core busy since the last reading. With thousands of
    /// runnable threads a tick can come seconds late, and this tells that from a suspension.
    fn read_busy_time(&mut self, now: Instant) -> Duration {
        let (before, _) = std::mem::replace(&mut self.cpu_reading, (os::process_cpu_ns(), now));
        let used_ns = self.cpu_reading.0.zip(before).map_or(0, |(after, before)| after - before);
        Duration::from_nanos(used_ns / cores() as u64)
    }

    fn advance(&mut self, gap: Duration, busy: Duration, progress: u64) -> Duration {
        let counted = gap.min(busy + TRUSTED_GAP);
        self.was_suspended |= gap - counted > SHORTEST_SUSPENSION;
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
            watchdog.advance(Duration::from_millis(gap), Duration::from_millis(busy), progress);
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
}
