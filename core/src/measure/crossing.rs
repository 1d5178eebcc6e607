//! Measures how long a cache line takes to cross between two cores.
//!
//! A hypervisor can move virtual CPUs apart for seconds at a time. That changes the ratios between
//! strategies, so pairing cannot cancel it, and each trial records where they stood.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use crossbeam_utils::CachePadded;

use crate::os;

const BATCHES: u64 = 8;
const ROUND_TRIPS: u64 = 32;
/// On a busy machine the two threads may never run at once.
const TIME_LIMIT: Duration = Duration::from_millis(2);
const POLLS_PER_CLOCK_READ: u32 = 4_096;

/// Times a crossing between the two physical cores on which a trial's first two threads start. `None` with one
/// core, without pinning, or when the machine is too busy to tell.
pub fn crossing_ns() -> Option<u64> {
    let (first, second) = first_two_cores(&os::allowed_cpus().ok()?, os::core_of)?;
    let counter = &TurnCounter { count: Default::default(), deadline: Instant::now() + TIME_LIMIT };
    thread::scope(|scope| {
        let spawn = |cpu, side| {
            let play = move || os::pin_this_thread([cpu]).ok().and_then(|()| counter.play(side));
            thread::Builder::new().name("crossing".into()).spawn_scoped(scope, play).ok()
        };
        let timed = spawn(first, 0)?;
        let _partner = spawn(second, 1)?;
        timed.join().ok()?
    })
}

/// Picks two CPUs on different physical cores. SMT siblings share a cache, so no line would cross between
/// them.
fn first_two_cores(cpus: &[usize], core_of: fn(usize) -> usize) -> Option<(usize, usize)> {
    let &first = cpus.first()?;
    Some((first, cpus.iter().copied().find(|&cpu| core_of(cpu) != core_of(first))?))
}

/// Two threads take turns to raise a `TurnCounter`, so its cache line crosses over at every turn.
struct TurnCounter {
    /// Relaxed: it carries no data.
    count: CachePadded<AtomicU64>,
    deadline: Instant,
}

impl TurnCounter {
    /// Takes the even turns (`side` 0) or the odd ones. Returns the nanoseconds of a crossing in the fastest
    /// batch, since noise only adds.
    fn play(&self, side: u64) -> Option<u64> {
        let mut best = Duration::MAX;
        for batch in 0..BATCHES {
            let began = Instant::now();
            for trip in batch * ROUND_TRIPS..(batch + 1) * ROUND_TRIPS {
                self.take_turn(2 * trip + side)?;
            }
            best = best.min(began.elapsed());
        }
        Some(best.as_nanos() as u64 / (2 * ROUND_TRIPS))
    }

    fn take_turn(&self, turn: u64) -> Option<()> {
        while !(0..POLLS_PER_CLOCK_READ).any(|_| self.count.load(Relaxed) == turn) {
            if Instant::now() > self.deadline {
                return None;
            }
            // The partner may need this core to reach its own.
            thread::yield_now();
        }
        self.count.store(turn + 1, Relaxed);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counter(patience: Duration) -> TurnCounter {
        TurnCounter { count: Default::default(), deadline: Instant::now() + patience }
    }

    #[test]
    fn the_two_sides_are_never_siblings() {
        let pick = |cpus| first_two_cores(cpus, |cpu| cpu / 2);
        assert_eq!([&[0, 2, 4, 1][..], &[0, 1], &[3]].map(pick), [Some((0, 2)), None, None]);
    }

    #[test]
    fn two_sides_play_a_rally_to_its_end() {
        let counter = counter(Duration::from_secs(3_600));
        let crossing = thread::scope(|scope| {
            scope.spawn(|| counter.play(1));
            counter.play(0)
        });
        assert!(crossing.is_some());
        assert_eq!(counter.count.load(Relaxed), 2 * BATCHES * ROUND_TRIPS);
    }

    #[test]
    fn a_side_with_no_partner_gives_up() {
        assert_eq!([0, 1].map(|side| counter(TIME_LIMIT).play(side)), [None, None]);
    }
}
