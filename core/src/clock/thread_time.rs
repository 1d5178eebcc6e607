//! Accounts for where a thread's time went in a trial. It asks the system only at the two ends, so a move pays
//! nothing.

use serde::{Deserialize, Serialize};

use super::Clock;
use crate::os::{self, Ticks};

/// Where the time of some threads went. The first three add up to the time for which they played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
pub struct ThreadTime {
    pub running_ns: u64,
    /// Able to run, but waiting for a core.
    pub ready_ns: u64,
    pub asleep_ns: u64,
    /// The running time again, as the kernel samples it at each timer tick. Only their proportion is of use.
    pub user_ticks_ns: u64,
    pub kernel_ticks_ns: u64,
    /// How often a thread went to sleep.
    pub sleeps: u64,
}

impl ThreadTime {
    pub fn ticks_ns(&self) -> u64 {
        self.user_ticks_ns.saturating_add(self.kernel_ticks_ns)
    }
}

impl std::ops::Add for ThreadTime {
    type Output = ThreadTime;

    fn add(self, other: ThreadTime) -> ThreadTime {
        ThreadTime {
            running_ns: self.running_ns.saturating_add(other.running_ns),
            ready_ns: self.ready_ns.saturating_add(other.ready_ns),
            asleep_ns: self.asleep_ns.saturating_add(other.asleep_ns),
            user_ticks_ns: self.user_ticks_ns.saturating_add(other.user_ticks_ns),
            kernel_ticks_ns: self.kernel_ticks_ns.saturating_add(other.kernel_ticks_ns),
            sleeps: self.sleeps.saturating_add(other.sleeps),
        }
    }
}

/// The calling thread's totals at one moment. It opens a file, so it is taken outside
/// the timed span.
#[derive(Clone, Copy)]
pub struct SchedulerReading {
    pub at_ns: u64,
    cpu_ns: u64,
    queued_ns: u64,
    sleeps: u64,
}

impl SchedulerReading {
    pub fn take(clock: Clock) -> Option<SchedulerReading> {
        const TRIES: usize = 4;
        let mut reading = None;
        // The totals are of one moment only if the thread kept its core while it read them.
        for _ in 0..TRIES {
            let switches = os::thread_switches()?;
            let queued_ns = os::thread_queued_ns()?;
            let cpu_ns = os::thread_cpu_ns()?;
            reading =
                Some(SchedulerReading { at_ns: clock.now(), cpu_ns, queued_ns, sleeps: switches.voluntary });
            if os::thread_switches()? == switches {
                break;
            }
        }
        reading
    }

    /// Splits a span of `span_ns`, of which the thread ran for `running_ns`. The span lies between this reading
    /// and `later`, and holds all the sleeps between them.
    pub fn account(
        &self,
        later: &SchedulerReading,
        span_ns: u64,
        running_ns: u64,
        ticks: Ticks,
    ) -> ThreadTime {
        let sleeps = later.sleeps - self.sleeps;
        let awake_ns =
            later.cpu_ns.saturating_sub(self.cpu_ns) + later.queued_ns.saturating_sub(self.queued_ns);
        let running_ns = running_ns.min(span_ns);
        // What a hypervisor or an interrupt takes is in neither total. It is no sleep if the thread never slept.
        let unaccounted_ns = later.at_ns.saturating_sub(self.at_ns + awake_ns);
        let asleep_ns = if sleeps == 0 { 0 } else { unaccounted_ns.min(span_ns - running_ns) };
        ThreadTime {
            running_ns,
            ready_ns: span_ns - running_ns - asleep_ns,
            asleep_ns,
            user_ticks_ns: ticks.user_ns,
            kernel_ticks_ns: ticks.kernel_ns,
            sleeps,
        }
    }
}

/// The ticks that this thread has been charged since it had `before`.
pub fn ticks_since(before: Option<Ticks>) -> Option<Ticks> {
    let (before, now) = before.zip(os::thread_ticks())?;
    Some(Ticks {
        user_ns: now.user_ns.saturating_sub(before.user_ns),
        kernel_ns: now.kernel_ns.saturating_sub(before.kernel_ns),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_that_is_neither_run_nor_queued_is_sleep_only_if_the_thread_slept() {
        let split = |sleeps| {
            let start = SchedulerReading { at_ns: 10, cpu_ns: 5, queued_ns: 1, sleeps: 3 };
            let end = SchedulerReading { at_ns: 120, cpu_ns: 40, queued_ns: 26, sleeps };
            let time = start.account(&end, 100, 30, Ticks { user_ns: 0, kernel_ns: 0 });
            [time.running_ns, time.ready_ns, time.asleep_ns]
        };
        assert_eq!([split(4), split(3)], [[30, 20, 50], [30, 70, 0]]);
    }
}
