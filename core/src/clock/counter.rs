//! Reads the time as cheaply as the machine allows.

use std::{sync::LazyLock, time::Instant};

use crate::os;

/// The CPU's counter costs under half as much to read as the system's clock. Only the kernel knows
/// whether it agrees between cores.
static COUNTER: LazyLock<Option<quanta::Clock>> =
    LazyLock::new(|| os::keeps_time_by_counter().then(quanta::Clock::new));

/// Counts nanoseconds since a moment that a trial's threads share.
#[derive(Clone, Copy)]
pub enum Clock {
    /// The CPU's counter, and its raw value at the start.
    Counter(&'static quanta::Clock, u64),
    System(Instant),
}

impl Clock {
    pub fn start() -> Clock {
        match &*COUNTER {
            Some(counter) => Clock::Counter(counter, counter.raw()),
            None => Clock::System(Instant::now()),
        }
    }

    #[inline]
    pub fn now(self) -> u64 {
        match self {
            Clock::Counter(counter, start) => counter.delta_as_nanos(start, counter.raw()),
            Clock::System(start) => start.elapsed().as_nanos() as u64,
        }
    }

    /// What one reading costs. The best of several batches, since noise only adds.
    pub fn cost_ns() -> u64 {
        const BATCH: u64 = 1_000;
        let batch = |_| {
            let clock = Clock::start();
            (0..BATCH).fold(0, |_, _| std::hint::black_box(clock.now())) / BATCH
        };
        (0..9).map(batch).min().unwrap_or(0)
    }

    /// The smallest step between two readings. Measured, since a system may claim 1 ns of any clock.
    pub fn resolution_ns() -> u64 {
        const LONG_ENOUGH_NS: u64 = 200_000;
        let clock = Clock::start();
        let mut last = clock.now();
        let mut least = u64::MAX;
        let mut steps = 0;
        // A few steps at least, since one may span a preemption.
        while last < LONG_ENOUGH_NS || steps < 4 {
            let now = clock.now();
            if now > last {
                least = least.min(now - last);
                last = now;
                steps += 1;
            }
        }
        least
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_clock_keeps_the_systems_time() {
        let outer = Instant::now();
        let clock = Clock::start();
        let inner = Instant::now();
        std::thread::sleep(Duration::from_millis(20));
        let least = inner.elapsed();
        let read = Duration::from_nanos(clock.now());
        let most = outer.elapsed();
        assert!((least.mul_f64(0.99)..most.mul_f64(1.01)).contains(&read), "{least:?} {read:?} {most:?}");
    }
}
