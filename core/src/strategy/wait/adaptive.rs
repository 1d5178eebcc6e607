//! The wait `adaptive` spins while spinning has been paying, then yields while yields are cheap, then sleeps.
//!
//! Its looks are spaced out where that pays. Each pulls the queue's cache lines away from the thread
//! that is using them, so a thread that looks less often lets the other work in longer runs.

use std::hint::spin_loop;

use super::{
    FIRST_RUN, LONGEST_RUN, Next, Policy, Sleeps, Wait, WaitFor,
    neighbours::{Neighbour, now_ns},
};

pub const ADAPTIVE: Policy = Policy {
    name: "adaptive",
    about: "spins, yields, then sleeps: quick when busy, asleep when idle",
    recipe: None,
    sleeps: Sleeps::Rarely,
    new: |awaited| Box::new(Adaptive::new(awaited)),
};

/// Loom explores every poll, and cannot tell a spin from a yield, so its models make just one.
const MODELLED: bool = cfg!(croupier_loom);

/// A spin lasts about as long as two context switches, at this cost a look.
const SPIN_NS: u64 = 5_000;
const LOOK_NS: u64 = 40;
const FEWEST_LOOKS: u64 = 4;
/// Items pour in when a receiver finds one for each this much of its gap.
const SLOWEST_ITEM_NS: u64 = 100;
const YIELDS: u32 = if MODELLED { 0 } else { 32 };
/// Under a scheduler's time slice. A thread that yields between calls is seldom preempted within one,
/// where it could leave others spinning inside the queue for whole slices.
const SENDER_RUN_NS: u64 = 700_000;
/// Shorter, or a receiver would keep the others on its core from receiving.
const RECEIVER_RUN_NS: u64 = 150_000;
const MOST_DOUBT: u32 = 9;

/// What one thread's wait has learnt from its earlier waits.
struct Adaptive {
    neighbour: Neighbour,
    gap_ns: u64,
    /// A receiver's gap moves between 0 and this. A sender's stays.
    widest_gap_ns: Option<u64>,
    longest_run_ns: u64,
    /// The first look at the clock since this thread last gave way.
    running_since: Option<u64>,
    /// The length of this run of receipts, and when it began.
    run: (u64, u64),
    /// The looks allowed in this wait, and whether they have all failed.
    looks: u32,
    spun_in_vain: bool,
    /// Rises when a spin fails and falls when one succeeds. On one core no spin can succeed.
    doubt: u32,
    /// Waits still to go without spinning.
    resting: u32,
}

/// What follows a failed poll.
#[derive(Debug, PartialEq)]
enum Pause {
    Spin,
    Yield,
    Sleep,
}

impl Adaptive {
    fn new(awaited: WaitFor) -> Adaptive {
        let (gap_ns, widest_gap_ns, longest_run_ns) = match awaited {
            // Well short of the time that senders take to fill the queue.
            WaitFor::Item { capacity } => (0, Some(100 + 6 * capacity.min(1_024) as u64), RECEIVER_RUN_NS),
            // About as long as receivers take to empty half of a short queue.
            WaitFor::Room { capacity } => {
                let slots = capacity.clamp(1, 128) as u64;
                ((100 * (slots - 1)).min(220 + 30 * slots), None, SENDER_RUN_NS)
            }
        };
        Adaptive {
            neighbour: Neighbour::new(matches!(awaited, WaitFor::Room { .. }), now_ns()),
            gap_ns,
            widest_gap_ns,
            longest_run_ns,
            running_since: None,
            run: (FIRST_RUN, 0),
            looks: 0,
            spun_in_vain: false,
            doubt: 0,
            resting: 0,
        }
    }

    fn next(&mut self, earlier: u32) -> Pause {
        if earlier < self.looks {
            return Pause::Spin;
        }
        self.spun_in_vain = self.looks > 0;
        self.running_since = None;
        if earlier < self.looks + YIELDS { Pause::Yield } else { Pause::Sleep }
    }

    /// Whether this thread has had its core for long enough.
    fn ends_run(&mut self, now_ns: u64) -> bool {
        self.running_since.get_or_insert(now_ns);
        self.running_since.take_if(|since| now_ns.saturating_sub(*since) > self.longest_run_ns).is_some()
    }

    /// Few enough receipts that, at their pace so far, the clock is read a few times in each stay on the core.
    fn next_run(&mut self, now_ns: u64) -> u64 {
        let (receipts, began_ns) = self.run;
        let is_brief = now_ns.saturating_sub(began_ns) < RECEIVER_RUN_NS / 4;
        self.run = (if is_brief { LONGEST_RUN.min(2 * receipts) } else { receipts.div_ceil(2) }, now_ns);
        self.run.0
    }

    fn share_the_core(&mut self, now_ns: u64) {
        if self.ends_run(now_ns) {
            self.neighbour.give_way(now_ns);
        }
    }

    fn yields(&mut self) -> bool {
        let now_ns = self.neighbour.waits_at(now_ns());
        self.neighbour.give_way(now_ns)
    }
}

impl Wait for Adaptive {
    fn begin(&mut self, successes: u64) {
        self.neighbour.count(successes);
        // A gap pays only while items pour in. One that gathers few just delays them.
        if let Some(widest_ns) = self.widest_gap_ns {
            let pays = successes >= 2 + self.gap_ns / SLOWEST_ITEM_NS;
            self.gap_ns = if pays { (2 * self.gap_ns).clamp(LOOK_NS, widest_ns) } else { self.gap_ns / 2 };
        }
        if self.spun_in_vain {
            self.doubt = MOST_DOUBT.min(self.doubt + 1);
            self.resting = (1 << self.doubt) / 4;
        } else if self.looks > 0 {
            self.doubt = self.doubt.saturating_sub(1);
        }
        let looks = if MODELLED { 1 } else { FEWEST_LOOKS.max(SPIN_NS / (self.gap_ns + LOOK_NS)) as u32 };
        self.looks = if self.resting > 0 { 0 } else { looks };
        self.spun_in_vain = false;
        self.resting = self.resting.saturating_sub(1);
    }

    fn pause(&mut self, earlier: u32) -> Next {
        match self.next(earlier) {
            Pause::Spin if self.gap_ns == 0 && earlier == 0 => spin_loop(),
            Pause::Spin => {
                // By the clock, because one `spin_loop` takes from 3 to 40 ns, depending on the CPU.
                let began_ns = self.neighbour.waits_at(now_ns());
                self.share_the_core(began_ns);
                spin_loop();
                while self.gap_ns > LOOK_NS && now_ns() < began_ns + self.gap_ns {
                    spin_loop();
                }
            }
            Pause::Yield if self.yields() => {}
            Pause::Yield | Pause::Sleep => return Next::Sleep,
        }
        Next::Poll
    }

    fn after_a_run(&mut self) -> u64 {
        let now_ns = now_ns();
        self.share_the_core(now_ns);
        self.next_run(now_ns)
    }
}

#[cfg(all(test, not(croupier_loom)))]
mod tests {
    use super::*;

    /// How many of `waits` waits begin by spinning, when each has `failures` failed polls.
    fn spins(wait: &mut Adaptive, waits: usize, failures: u32) -> usize {
        let mut first_step = || {
            wait.begin(1);
            (0..failures).map(|earlier| wait.next(earlier)).collect::<Vec<_>>().remove(0)
        };
        (0..waits).filter(|_| first_step() == Pause::Spin).count()
    }

    #[test]
    fn spinning_is_given_up_while_it_fails_and_taken_up_again_when_it_pays() {
        let mut wait = Adaptive::new(WaitFor::Room { capacity: 9 });
        assert!(spins(&mut wait, 1_000, 40) < 20);
        spins(&mut wait, 200, 1);
        assert_eq!(spins(&mut wait, 1_000, 1), 1_000);
    }

    #[test]
    fn a_long_run_ends_in_one_yield_and_any_yield_starts_a_new_run() {
        let mut wait = Adaptive::new(WaitFor::Room { capacity: 9 });
        assert_eq!(
            [0, 600, 800, 900].map(|micros| wait.ends_run(1_000 * micros)),
            [false, false, true, false]
        );
        assert_eq!(wait.next(wait.looks), Pause::Yield);
        assert!(!wait.ends_run(5_000_000));
    }

    #[test]
    fn a_receiver_spaces_its_looks_only_while_items_pour_in_and_an_idle_one_sleeps() {
        let mut wait = Adaptive::new(WaitFor::Item { capacity: 1_024 });
        let mut gap_after = |successes| {
            (0..20).for_each(|_| wait.begin(successes));
            wait.gap_ns
        };
        assert!(gap_after(1) == 0 && gap_after(500) > 5_000 && gap_after(1) == 0);
        assert_eq!((0..200).map(|earlier| wait.next(earlier)).last(), Some(Pause::Sleep));
    }

    #[test]
    fn a_receiver_with_work_looks_at_the_clock_after_fewer_receipts() {
        let run_at = |ns_an_item: u64| {
            let mut wait = Adaptive::new(WaitFor::Item { capacity: 9 });
            let mut now_ns = 0;
            let next = |receipts: u64, _| {
                now_ns += receipts * ns_an_item;
                wait.next_run(now_ns)
            };
            (0..20).fold(8, next)
        };
        assert_eq!([run_at(20), run_at(1_000_000)], [LONGEST_RUN, 1]);
        assert!((16..=32).contains(&run_at(2_000)));
    }
}
