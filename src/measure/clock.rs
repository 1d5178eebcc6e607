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
}

/// Does the work that goes with holding `number`.
#[inline]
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
