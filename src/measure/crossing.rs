//! How long a cache line takes to cross between two cores.
//!
//! A hypervisor can move virtual CPUs apart for seconds at a time. That changes the ratios between
//! strategies, so pairing cannot cancel it, and each trial records where they stood.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use crossbeam_utils::CachePadded;

use super::os;

const BATCHES: u64 = 8;
const ROUND_TRIPS: u64 = 32;
/// On a busy machine the two threads may never run at once.
const PATIENCE: Duration = Duration::from_millis(2);
const LOOKS_A_READING: u32 = 4_096;

/// Between the first and the last physical core that this thread may use. `None` with one, without
/// pinning, or when the machine is too busy to tell.
pub fn crossing_ns() -> Option<u64> {
    let (first, last) = far_apart(&os::allowed_cpus().ok()?, os::core_of)?;
    let rally = &Rally { hits: Default::default(), deadline: Instant::now() + PATIENCE };
    thread::scope(|scope| {
        let side = |cpu, side| {
            let play = move || os::pin_this_thread([cpu]).ok().and_then(|()| rally.play(side));
            thread::Builder::new().name("crossing".into()).spawn_scoped(scope, play).ok()
        };
        let (timed, _partner) = (side(first, 0)?, side(last, 1)?);
        timed.join().ok()?
    })
}

/// SMT siblings share a cache, so no line would cross between them.
fn far_apart(cpus: &[usize], core_of: fn(usize) -> usize) -> Option<(usize, usize)> {
    let &first = cpus.first()?;
    let elsewhere = cpus.iter().copied().filter(|&cpu| core_of(cpu) != core_of(first));
    Some((first, elsewhere.max_by_key(|&cpu| core_of(cpu))?))
}

/// Two threads take turns to raise one count.
struct Rally {
    /// Relaxed: it carries no data.
    hits: CachePadded<AtomicU64>,
    deadline: Instant,
}

impl Rally {
    /// The best batch, since noise only adds.
    fn play(&self, side: u64) -> Option<u64> {
        let mut best = Duration::MAX;
        for batch in 0..BATCHES {
            let began = Instant::now();
            for trip in batch * ROUND_TRIPS..(batch + 1) * ROUND_TRIPS {
                self.hit(2 * trip + side)?;
            }
            best = best.min(began.elapsed());
        }
        Some(best.as_nanos() as u64 / (2 * ROUND_TRIPS))
    }

    fn hit(&self, turn: u64) -> Option<()> {
        while !(0..LOOKS_A_READING).any(|_| self.hits.load(Relaxed) == turn) {
            if Instant::now() > self.deadline {
                return None;
            }
            // The partner may need this core to reach its own.
            thread::yield_now();
        }
        self.hits.store(turn + 1, Relaxed);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rally(patience: Duration) -> Rally {
        Rally { hits: Default::default(), deadline: Instant::now() + patience }
    }

    #[test]
    fn the_two_sides_are_never_siblings() {
        let pick = |cpus| far_apart(cpus, |cpu| cpu / 2);
        assert_eq!([&[0, 2, 4, 1][..], &[0, 1], &[3]].map(pick), [Some((0, 4)), None, None]);
    }

    #[test]
    fn two_sides_play_a_rally_to_its_end() {
        let rally = rally(Duration::from_secs(3_600));
        let crossing = thread::scope(|scope| {
            scope.spawn(|| rally.play(1));
            rally.play(0)
        });
        assert!(crossing.is_some());
        assert_eq!(rally.hits.load(Relaxed), 2 * BATCHES * ROUND_TRIPS);
    }

    #[test]
    fn a_side_with_no_partner_gives_up() {
        assert_eq!([0, 1].map(|side| rally(PATIENCE).play(side)), [None, None]);
    }
}
