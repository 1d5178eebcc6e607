//! A fixed schedule for the dealer. It never slips: a late number makes no later one less due.

use std::{thread, time::Duration};

use crate::{game::Shift, measure::os};

/// A sleep overshoots by about 0.1 ms, so the last of each wait is spent awake.
const AWAKE_NS: u64 = 200_000;

pub struct Pacer {
    gap_ns: f64,
    numbers: u64,
}

impl Pacer {
    /// The tables share `rate` between them.
    pub fn new(rate: u64, tables: usize) -> Pacer {
        Pacer { gap_ns: 1e9 * tables as f64 / rate as f64, numbers: 0 }
    }

    /// Waits until the next number is due, and says when that was.
    pub fn await_next(&mut self, shift: &mut Shift) -> u64 {
        self.numbers += 1;
        let due = shift.began_ns + (self.numbers as f64 * self.gap_ns) as u64;
        if shift.clock.now() < due {
            let before = os::thread_cpu_ns();
            while let Some(left @ 1..) = due.checked_sub(shift.clock.now()) {
                match left.checked_sub(AWAKE_NS) {
                    Some(asleep) => thread::sleep(Duration::from_nanos(asleep)),
                    None => thread::yield_now(),
                }
            }
            shift.pacing_cpu_ns +=
                before.zip(os::thread_cpu_ns()).map_or(0, |(before, after)| after - before);
        }
        due
    }
}
