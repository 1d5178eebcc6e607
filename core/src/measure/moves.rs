//! Lets the supervisor watch each thread's count of moves, and find the longest wait from those counts.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use crate::{clock::hold, spec::Work};

/// How often the supervisor reads the counters.
pub const LOOK_GAP: Duration = Duration::from_millis(2);
/// The same where its wake-ups would disturb the trial. At a fixed rate, for one, the cores are mostly idle, so
/// they would themselves make up the latency tail.
pub const SPARSE_LOOK_GAP: Duration = Duration::from_millis(20);

/// Shows the supervisor one player's or receiver's progress. Only its own thread writes it.
/// Relaxed: it carries no data.
#[derive(Default)]
pub struct MoveCounter {
    moves: AtomicU64,
    /// Set while the thread does its simulated work, which does not count as waiting.
    working: AtomicBool,
}

impl MoveCounter {
    #[inline(always)]
    pub fn count_move(&self) {
        self.set_moves(self.moves() + 1);
    }

    #[inline(always)]
    pub fn set_moves(&self, moves: u64) {
        self.moves.store(moves, Relaxed);
    }

    #[inline(always)]
    pub fn moves(&self) -> u64 {
        self.moves.load(Relaxed)
    }

    /// Does the work for `number`, marked as working meanwhile.
    #[inline(always)]
    pub fn hold(&self, work: Work, number: u32) {
        if !matches!(work, Work::None) {
            self.set_working(true);
            hold(work, number);
            self.set_working(false);
        }
    }

    #[inline(always)]
    pub fn set_working(&self, working: bool) {
        self.working.store(working, Relaxed);
    }

    pub fn read(&self) -> MoveCount {
        MoveCount { moves: self.moves(), working: self.working.load(Relaxed) }
    }
}

/// One reading of a `MoveCounter`.
#[derive(Clone, Copy)]
pub struct MoveCount {
    pub moves: u64,
    pub working: bool,
}

/// Finds the longest wait from outside, so that a move pays nothing and a thread stuck inside
/// a call still shows. It sees only the moments of its looks, so it gives a least and a most.
#[derive(Clone)]
pub struct WaitTracker {
    seen: Vec<Seen>,
    last_look_ns: u64,
    /// From the first look that saw a thread stand still to the last.
    pub longest_ns: u64,
    /// From the look before those to the look after them.
    pub bound_ns: u64,
}

/// What the looks so far have shown of one thread.
#[derive(Clone)]
struct Seen {
    moves: u64,
    /// Since when it has been seen waiting with that many.
    waiting_since_ns: Option<u64>,
    /// The earliest that its present wait can have begun.
    earliest_ns: u64,
}

impl WaitTracker {
    /// Times are from the start, at which every thread is waiting.
    pub fn new(threads: usize) -> WaitTracker {
        let seen = vec![Seen { moves: 0, waiting_since_ns: Some(0), earliest_ns: 0 }; threads];
        WaitTracker { seen, last_look_ns: 0, longest_ns: 0, bound_ns: 0 }
    }

    /// Takes in one reading of every counter, made between `before_ns` and `after_ns`.
    pub fn look(&mut self, before_ns: u64, counts: &[MoveCount], after_ns: u64) {
        for (seen, count) in self.seen.iter_mut().zip(counts) {
            self.bound_ns = self.bound_ns.max(after_ns.saturating_sub(seen.earliest_ns));
            match seen.waiting_since_ns.filter(|_| count.moves == seen.moves && !count.working) {
                Some(since) => self.longest_ns = self.longest_ns.max(before_ns.saturating_sub(since)),
                None => {
                    let waiting_since_ns = (!count.working).then_some(after_ns);
                    *seen = Seen { moves: count.moves, waiting_since_ns, earliest_ns: self.last_look_ns };
                }
            }
        }
        self.last_look_ns = before_ns;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One look every 10 ns.
    fn longest(looks: &[(u64, bool)]) -> u64 {
        let mut tracker = WaitTracker::new(1);
        for (at, &(moves, working)) in (10..).step_by(10).zip(looks) {
            tracker.look(at, &[MoveCount { moves, working }], at);
        }
        tracker.longest_ns
    }

    #[test]
    fn the_bound_goes_by_when_the_looks_really_came() {
        let bound = |times: [u64; 4]| {
            let mut tracker = WaitTracker::new(1);
            for (moves, at) in (1..).zip(times) {
                tracker.look(at, &[MoveCount { moves, working: false }], at);
            }
            (tracker.longest_ns, tracker.bound_ns)
        };
        assert_eq!([bound([2, 4, 6, 8]), bound([2, 4, 804, 806])], [(0, 4), (0, 802)]);
    }

    #[test]
    fn a_wait_runs_from_the_start_or_the_last_move_and_leaves_out_work() {
        assert_eq!(longest(&[(0, false), (0, false), (0, false)]), 30);
        assert_eq!(longest(&[(1, false), (2, false), (2, false), (2, false), (3, false)]), 20);
        assert_eq!(longest(&[(0, true), (0, true), (0, true), (1, false), (1, false)]), 10);
    }
}
