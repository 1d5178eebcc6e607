//! A fixed schedule for the dealer. It never slips: a late number makes no later one less due.

use std::{thread, time::Duration};

use crate::{measure::Meter, os};

/// A sleep overshoots by about 0.1 ms, so the last of each wait is spent awake.
const AWAKE_NS: u64 = 200_000;

/// The dealer's place in its schedule.
pub struct Pacer {
    gap_ns: f64,
    numbers: u64,
}

impl Pacer {
    pub fn new(gap_ns: f64) -> Pacer {
        Pacer { gap_ns, numbers: 0 }
    }

    /// Waits until the next number is due, and says when that was.
    pub fn await_next(&mut self, meter: &mut Meter) -> u64 {
        self.numbers += 1;
        let due = meter.began_ns + (self.numbers as f64 * self.gap_ns) as u64;
        if meter.clock.now() < due {
            let before = os::thread_cpu_ns();
            while let Some(left @ 1..) = due.checked_sub(meter.clock.now()) {
                match left.checked_sub(AWAKE_NS) {
                    Some(asleep) => thread::sleep(Duration::from_nanos(asleep)),
                    None => thread::yield_now(),
                }
            }
            meter.pacing_cpu_ns +=
                before.zip(os::thread_cpu_ns()).map_or(0, |(before, after)| after - before);
        }
        due
    }
}
