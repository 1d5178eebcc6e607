//! Spins while spinning has been paying, then yields, then sleeps.
//!
//! Its looks are spaced out on purpose. Each pulls the queue's cache lines away from the thread
//! that is using them, so a thread that looks less often lets the other work in longer runs.

// Not loom's yield: that would let the other threads finish, and the models would never sleep.
use std::{
    hint::spin_loop,
    thread::yield_now,
    time::{Duration, Instant},
};

use super::{Next, Sleeps, Wait};

/// Loom explores every poll, and cannot tell a spin from a yield, so its models make just one.
const MODELLED: bool = cfg!(croupier_loom);

const PLAYER_GAP: Duration = Duration::from_nanos(150);
/// Enough to outlast the dealer's longest gap.
const PLAYER_LOOKS: u32 = if MODELLED { 1 } else { 32 };
/// Few, because if room is slow to come then the players have work, and want the core.
const DEALER_LOOKS: u32 = if MODELLED { 1 } else { 5 };
const YIELDS: u32 = if MODELLED { 0 } else { 32 };
/// After this many waits with no yield a player yields anyway, or it would keep the others on its
/// core from ever playing.
const PLAYER_STREAK: u32 = 64;
const MOST_DOUBT: u32 = 9;

pub struct Adaptive {
    gap: Duration,
    most_looks: u32,
    longest_streak: u32,
    /// The looks allowed in this wait, and whether they have all failed.
    looks: u32,
    spun_in_vain: bool,
    /// Rises when a spin fails and falls when one succeeds. On one core no spin can succeed.
    doubt: u32,
    /// Waits still to go without spinning.
    resting: u32,
    streak: u32,
}

impl Adaptive {
    fn begin_wait(&mut self) {
        if self.spun_in_vain {
            self.doubt = MOST_DOUBT.min(self.doubt + 1);
            self.resting = (1 << self.doubt) / 4;
        } else if self.looks > 0 {
            self.doubt = self.doubt.saturating_sub(1);
        }
        self.looks = if self.resting > 0 || self.streak >= self.longest_streak { 0 } else { self.most_looks };
        self.spun_in_vain = false;
        self.resting = self.resting.saturating_sub(1);
        self.streak = self.streak.wrapping_add(1);
    }

    fn next(&mut self, earlier: u32) -> Step {
        if earlier == 0 {
            self.begin_wait();
        }
        if earlier < self.looks {
            return Step::Spin;
        }
        (self.spun_in_vain, self.streak) = (self.looks > 0, 0);
        if earlier < self.looks + YIELDS { Step::Yield } else { Step::Sleep }
    }
}

#[derive(Debug, PartialEq)]
enum Step {
    Spin,
    Yield,
    Sleep,
}

impl Wait for Adaptive {
    const NAME: &str = "adaptive";
    const ABOUT: &str = "spins, yields, then sleeps: quick when busy, asleep when idle";
    const SLEEPS: Sleeps = Sleeps::Rarely;

    fn new(thread: usize, players: usize) -> Adaptive {
        // About as long as the players take to empty a full queue.
        let dealer_gap = Duration::from_nanos(250 + 60 * players.min(32) as u64);
        let (gap, most_looks, longest_streak) = match thread {
            0 => (dealer_gap, DEALER_LOOKS, u32::MAX),
            _ => (PLAYER_GAP, PLAYER_LOOKS, PLAYER_STREAK),
        };
        Adaptive {
            gap,
            most_looks,
            longest_streak,
            looks: 0,
            spun_in_vain: false,
            doubt: 0,
            resting: 0,
            streak: 0,
        }
    }

    fn pause(&mut self, earlier: u32) -> Next {
        match self.next(earlier) {
            Step::Spin => {
                // By the clock, because one `spin_loop` takes from 3 to 40 ns, depending on the CPU.
                let began = Instant::now();
                spin_loop();
                while began.elapsed() < self.gap {
                    spin_loop();
                }
            }
            Step::Yield => yield_now(),
            Step::Sleep => return Next::Sleep,
        }
        Next::Poll
    }
}

#[cfg(all(test, not(croupier_loom)))]
mod tests {
    use super::*;

    /// How many of `waits` waits begin by spinning, when each has `failures` failed polls.
    fn spins(wait: &mut Adaptive, waits: usize, failures: u32) -> usize {
        let mut first_step = || (0..failures).map(|earlier| wait.next(earlier)).collect::<Vec<_>>().remove(0);
        (0..waits).filter(|_| first_step() == Step::Spin).count()
    }

    #[test]
    fn spinning_is_given_up_while_it_fails_and_taken_up_again_when_it_pays() {
        let mut wait = Adaptive::new(0, 4);
        assert!(spins(&mut wait, 1_000, 40) < 20);
        spins(&mut wait, 200, 1);
        assert_eq!(spins(&mut wait, 1_000, 1), 1_000);
    }

    #[test]
    fn a_lucky_player_still_yields_now_and_then_and_an_idle_one_sleeps() {
        let mut wait = Adaptive::new(1, 4);
        assert_eq!(spins(&mut wait, 650, 1), 640);
        assert_eq!((0..100).map(|earlier| wait.next(earlier)).last(), Some(Step::Sleep));
    }
}
