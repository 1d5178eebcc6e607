//! Lets the supervisor watch each thread's count of moves, and find the longest wait from those counts.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use super::clock::hold;
use crate::spec::Work;

/// How often the supervisor reads the counters.
pub const LOOK_GAP: Duration = Duration::from_millis(2);
/// The same in a trial at a fixed rate. Its cores are mostly idle, so more frequent wake-ups would themselves
/// make up the latency tail.
pub const PACED_LOOK_GAP: Duration = Duration::from_millis(20);

/// A `MoveCounter` shows the supervisor one player's or receiver's progress. Only its own thread writes it.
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

/// A `MoveCount` is one reading of a `MoveCounter`.
#[derive(Clone, Copy)]
pub struct MoveCount {
    pub moves: u64,
    pub working: bool,
}

/// A `WaitTracker` finds the longest wait from outside, so that a move pays nothing and a thread stuck inside
/// a call still shows. It counts from the first look that saw a thread stand still to the last, so it never
/// overstates, and falls short by at most two gaps between looks.
#[derive(Clone)]
pub struct WaitTracker {
    /// Each thread's moves, and since when it has been seen waiting with that many.
    seen: Vec<(u64, Option<u64>)>,
    pub longest_ns: u64,
}

impl WaitTracker {
    /// Times are from the start, at which every thread is waiting.
    pub fn new(threads: usize) -> WaitTracker {
        WaitTracker { seen: vec![(0, Some(0)); threads], longest_ns: 0 }
    }

    /// Takes in one reading of every counter, made between `before_ns` and `after_ns`.
    pub fn look(&mut self, before_ns: u64, counts: &[MoveCount], after_ns: u64) {
        for ((moves, since), count) in self.seen.iter_mut().zip(counts) {
            match since.filter(|_| count.moves == *moves && !count.working) {
                Some(since) => self.longest_ns = self.longest_ns.max(before_ns.saturating_sub(since)),
                None => {
                    *moves = count.moves;
                    *since = (!count.working).then_some(after_ns);
                }
            }
        }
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
    fn a_wait_runs_from_the_start_or_the_last_move_and_leaves_out_work() {
        assert_eq!(longest(&[(0, false), (0, false), (0, false)]), 30);
        assert_eq!(longest(&[(1, false), (2, false), (2, false), (2, false), (3, false)]), 20);
        assert_eq!(longest(&[(0, true), (0, true), (0, true), (1, false), (1, false)]), 10);
    }
}
