//! Spends time as simulated work. Only time on a core counts, or more threads than cores could all work at once.

use std::{
    cell::Cell,
    hint::black_box,
    sync::LazyLock,
    time::{Duration, Instant},
};

use super::Clock;
use crate::spec::Work;

/// Shorter work is counted out in multiplications, since a reading of the clock would be a large part of it.
const LONGEST_COUNTED_NS: u64 = 10_000;

/// What `multiply` costs on this machine, in picoseconds.
struct Pace {
    step_ps: u64,
    /// For each call, beyond its steps.
    call_ps: u64,
}

/// Each figure is the median of some short tries, so that a preemption cannot show.
static PACE: LazyLock<Pace> = LazyLock::new(|| {
    let ps_a_call = |calls: u64, steps| {
        let mut times = [(); 15].map(|()| {
            let began = Instant::now();
            (0..calls).for_each(|_| multiply(black_box(steps)));
            began.elapsed().as_nanos() as u64
        });
        times.sort_unstable();
        1_000 * times[times.len() / 2] / calls
    };
    let step_ps = (ps_a_call(1, 10_000) / 10_000).max(1);
    Pace { step_ps, call_ps: ps_a_call(400, 25).saturating_sub(25 * step_ps) }
});

/// Does the work that goes with holding `number`.
#[inline(never)]
pub fn hold(work: Work, number: u32) {
    match work {
        Work::None => {}
        Work::Busy { ns } => keep_busy(ns),
        Work::Sleep { .. } => std::thread::sleep(Duration::from_nanos(work.hold_ns(number))),
    }
}

/// For a loop that mostly has no work, and should then keep its registers.
#[inline(always)]
pub fn work_if_any(ns: u64) {
    if ns != 0 {
        std::hint::cold_path();
        keep_busy(ns);
    }
}

#[inline(never)]
fn keep_busy(ns: u64) {
    // The work that this thread last did, and its steps. To divide for each item would take as long as the work.
    thread_local!(static LAST: Cell<(u64, u64)> = const { Cell::new((0, 0)) });
    if ns == LAST.get().0 {
        multiply(LAST.get().1);
    } else if ns < LONGEST_COUNTED_NS {
        let Pace { step_ps, call_ps } = *PACE;
        LAST.set((ns, (1_000 * ns + step_ps / 2).saturating_sub(call_ps) / step_ps));
        keep_busy(ns);
    } else {
        let clock = Clock::start();
        spin_for(ns, || clock.now());
    }
}

/// Each step needs the last one's result, from one call to the next too, so a core cannot do two items' work at once.
#[inline(never)]
fn multiply(steps: u64) {
    thread_local!(static PRODUCT: Cell<u64> = const { Cell::new(3) });
    PRODUCT.set((0..steps).fold(PRODUCT.get(), |product, _| product.wrapping_mul(product)));
}

/// Spins until the thread has run for `ns`, by a clock that starts at 0.
fn spin_for(ns: u64, mut now: impl FnMut() -> u64) {
    /// A longer step between two readings means that the thread was preempted.
    const LONGEST_STEP_NS: u64 = 5_000;
    let (mut last, mut spent) = (0, 0);
    while spent < ns {
        let reading = now();
        spent += reading.saturating_sub(last).min(LONGEST_STEP_NS);
        last = reading;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn busy_work_does_not_count_the_time_without_a_core() {
        let mut readings = 0;
        spin_for(1_000_000, || {
            readings += 1;
            1_000 * readings + if readings > 10 { 4_000_000 } else { 0 }
        });
        assert!((990..=1_000).contains(&readings), "{readings}");
    }
}
