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

use super::{Awaited, Next, Policy, Sleeps, Wait};

pub const ADAPTIVE: Policy = Policy {
    name: "adaptive",
    about: "spins, yields, then sleeps: quick when busy, asleep when idle",
    recipe: None,
    sleeps: Sleeps::Rarely,
    new: |awaited| Box::new(Adaptive::new(awaited)),
};

/// Loom explores every poll, and cannot tell a spin from a yield, so its models make just one.
const MODELLED: bool = cfg!(croupier_loom);

const RECEIVER_GAP: Duration = Duration::from_nanos(150);
/// Enough to outlast a sender's longest gap.
const RECEIVER_LOOKS: u32 = if MODELLED { 1 } else { 32 };
/// Few, because if room is slow to come then the receivers have work, and want the core.
const SENDER_LOOKS: u32 = if MODELLED { 1 } else { 5 };
const YIELDS: u32 = if MODELLED { 0 } else { 32 };
/// After this many waits with no yield a receiver yields anyway, or it would keep the others on its
/// core from ever receiving.
const RECEIVER_STREAK: u32 = 64;
/// Under a scheduler's time slice. A thread that yields in a wait is seldom preempted within a call,
/// where it could leave others spinning inside the queue for whole slices.
const LONGEST_RUN: Duration = Duration::from_micros(700);
const MOST_DOUBT: u32 = 9;

struct Adaptive {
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
    /// The first spin since this thread last yielded.
    running_since: Option<Instant>,
}

impl Adaptive {
    fn new(awaited: Awaited) -> Adaptive {
        let (gap, most_looks, longest_streak) = match awaited {
            Awaited::Item => (RECEIVER_GAP, RECEIVER_LOOKS, RECEIVER_STREAK),
            // About as long as receivers take to empty half of a full queue.
            Awaited::Room { capacity } => {
                (Duration::from_nanos(250 + 60 * (capacity / 2).min(32) as u64), SENDER_LOOKS, u32::MAX)
            }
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
            running_since: None,
        }
    }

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
        (self.spun_in_vain, self.streak, self.running_since) = (self.looks > 0, 0, None);
        if earlier < self.looks + YIELDS { Step::Yield } else { Step::Sleep }
    }

    /// Whether to yield before the spin that begins `now`.
    fn ends_run(&mut self, now: Instant) -> bool {
        self.running_since.get_or_insert(now);
        self.running_since.take_if(|since| now - *since > LONGEST_RUN).is_some()
    }
}

#[derive(Debug, PartialEq)]
enum Step {
    Spin,
    Yield,
    Sleep,
}

impl Wait for Adaptive {
    fn pause(&mut self, earlier: u32) -> Next {
        match self.next(earlier) {
            Step::Spin => {
                // By the clock, because one `spin_loop` takes from 3 to 40 ns, depending on the CPU.
                let began = Instant::now();
                if self.ends_run(began) {
                    yield_now();
                }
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
        let mut wait = Adaptive::new(Awaited::Room { capacity: 9 });
        assert!(spins(&mut wait, 1_000, 40) < 20);
        spins(&mut wait, 200, 1);
        assert_eq!(spins(&mut wait, 1_000, 1), 1_000);
    }

    #[test]
    fn a_long_run_ends_in_one_yield_and_any_yield_starts_a_new_run() {
        let (mut wait, start) = (Adaptive::new(Awaited::Room { capacity: 9 }), Instant::now());
        let at = |micros| start + Duration::from_micros(micros);
        assert_eq!([0, 600, 800, 900].map(|micros| wait.ends_run(at(micros))), [false, false, true, false]);
        assert_eq!((0..=SENDER_LOOKS).map(|earlier| wait.next(earlier)).last(), Some(Step::Yield));
        assert!(!wait.ends_run(at(5_000)));
    }

    #[test]
    fn a_lucky_receiver_still_yields_now_and_then_and_an_idle_one_sleeps() {
        let mut wait = Adaptive::new(Awaited::Item);
        assert_eq!(spins(&mut wait, 650, 1), 640);
        assert_eq!((0..100).map(|earlier| wait.next(earlier)).last(), Some(Step::Sleep));
    }
}
