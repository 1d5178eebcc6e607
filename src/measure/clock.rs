use std::time::{Duration, Instant};

use crate::spec::Work;

/// Nanoseconds since a moment that a trial's threads share.
#[derive(Clone, Copy)]
pub struct Clock(Instant);

impl Clock {
    pub fn start() -> Clock {
        Clock(Instant::now())
    }

    #[inline]
    pub fn now(self) -> u64 {
        self.0.elapsed().as_nanos() as u64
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
        let (mut last, mut least, mut steps) = (clock.now(), u64::MAX, 0);
        // A few steps at least, since one may span a preemption.
        while last < LONG_ENOUGH_NS || steps < 4 {
            let now = clock.now();
            if now > last {
                (last, least, steps) = (now, least.min(now - last), steps + 1);
            }
        }
        least
    }
}

/// Does the work that goes with holding `number`.
#[inline(never)]
pub fn hold(work: Work, number: u32) {
    match work {
        Work::None => {}
        Work::Busy { ns } => {
            let clock = Clock::start();
            while clock.now() < ns {}
        }
        Work::Sleep { .. } => std::thread::sleep(Duration::from_nanos(work.hold_ns(number))),
    }
}
