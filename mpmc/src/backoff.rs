//! What an end does between a failed call and sleeping: it spins, and then yields, as far as each has been paying.
//!
//! None of this bears on correctness. It decides the speed, and what an idle end costs.

use std::{
    hint::spin_loop,
    sync::LazyLock,
    time::{Duration, Instant},
};

use crate::{
    cursors::{Cursors, distance},
    strangers::{self, Yields},
    sync::{IS_MODELLED, thread},
    waiter::{Call, Need, is_past},
};

/// A spin lasts about as long as two context switches, and has at least this many looks.
const SPIN_NS: u64 = 5_000;
const FEWEST_LOOKS: u64 = 4;
/// About what one look at the channel and the clock takes.
const LOOK_NS: u64 = 40;
/// Items pour in when a receiver finds one for each this much of its gap.
const SLOWEST_ITEM_NS: u64 = 100;
/// Yielding stops once the channel has stood still for about as long as a sleeping thread takes to wake.
const STILL_NS: u64 = 60_000;
/// It stops after this long in any case.
const LONGEST_YIELDING_NS: u64 = 2_000_000;
/// A sleep this long shows that the channel is idle, and not merely that spinning just missed.
const LONG_SLEEP_NS: u64 = 150_000;
/// One of several ends yields after this long on its core, so that the others get their share. A sender's turn is
/// just under a time slice, so that it is seldom preempted halfway through a slot.
const SENDER_TURN_NS: u64 = 700_000;
const RECEIVER_TURN_NS: u64 = 150_000;
const TASK_TURN_NS: u64 = 30_000;

pub fn now_ns() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// Lets another thread finish with a slot. It may have a lower priority, so in the end this naps.
pub fn await_a_stalled_call(earlier_tries: u64, nap: impl FnOnce(Duration)) {
    if IS_MODELLED || earlier_tries < 4 {
        thread::yield_now();
    } else {
        nap(Duration::from_micros(20 << (earlier_tries - 4).min(6)));
    }
}

/// Something that is tried less and less often while it fails.
#[derive(Default)]
struct Habit {
    doubt: u8,
    /// The occasions still to go by without it.
    resting: u16,
}

impl Habit {
    const MOST_DOUBT: u8 = 9;

    fn is_due(&mut self) -> bool {
        let is_due = self.resting == 0;
        self.resting = self.resting.saturating_sub(1);
        is_due
    }

    fn paid(&mut self) {
        self.doubt = self.doubt.saturating_sub(1);
    }

    fn failed(&mut self, weight: u8) {
        self.doubt = Habit::MOST_DOUBT.min(self.doubt + weight);
        self.resting = (1 << self.doubt) / 4;
    }
}

/// What one end has learnt from its earlier waits.
pub struct Backoff {
    need: Need,
    /// The time between two looks. Each look takes cache lines from the other side, so while items pour in, an
    /// end that looks less often lets that side work in longer runs.
    gap_ns: u64,
    /// Where its side's cursor stood when it last had to wait.
    position: u64,
    spinning: Habit,
    /// Staying awake at all, by spinning or by yielding.
    staying_awake: Habit,
    stayed_awake_in_vain: bool,
    yields: Yields,
    /// The first reading of the clock since it last gave up its core.
    running_since_ns: Option<u64>,
}

impl Backoff {
    pub fn new(need: Need, cursors: &Cursors) -> Backoff {
        Backoff {
            need,
            // A sender's is about as long as receivers take to empty half of a short queue.
            gap_ns: if need == Need::Room { 12 * cursors.capacity.min(320) as u64 } else { 0 },
            position: 0,
            spinning: Habit::default(),
            staying_awake: Habit::default(),
            stayed_awake_in_vain: false,
            yields: Yields::default(),
            running_since_ns: None,
        }
    }

    /// Repeats a thread's call for as long as staying awake is likely to pay. Tells whether it was settled.
    pub fn poll(&mut self, call: &mut dyn Call, deadline: Option<Instant>) -> bool {
        if IS_MODELLED || !self.staying_awake.is_due() {
            return false;
        }
        let turn_ns = if self.need == Need::Room { SENDER_TURN_NS } else { RECEIVER_TURN_NS };
        if let Some(now_ns) = self.end_of_turn(call.cursors(), turn_ns) {
            self.give_way(call.cursors(), now_ns);
        }
        let is_settled = self.spin(call) || self.keep_yielding(call, deadline);
        if is_settled {
            self.staying_awake.paid();
        }
        is_settled
    }

    /// Likewise for a task, which only spins. At the end of its turn it does not, so that it goes behind the others.
    pub fn poll_in_a_task(&mut self, call: &mut dyn Call) -> bool {
        !IS_MODELLED && self.end_of_turn(call.cursors(), TASK_TURN_NS).is_none() && self.spin(call)
    }

    /// Sleeps by `park`, and learns from how long that took.
    pub fn sleep(&mut self, park: impl FnOnce()) {
        self.running_since_ns = None;
        let began_ns = std::mem::take(&mut self.stayed_awake_in_vain).then(now_ns);
        park();
        if let Some(began_ns) = began_ns {
            self.staying_awake.failed(if now_ns() - began_ns > LONG_SLEEP_NS { 4 } else { 1 });
        }
    }

    /// Repeats a call for a few microseconds, unless that has been failing, as it always does on one core.
    fn spin(&mut self, call: &mut dyn Call) -> bool {
        if !self.spinning.is_due() {
            return false;
        }
        self.space_the_looks(call.cursors());
        for _ in 0..FEWEST_LOOKS.max(SPIN_NS / (self.gap_ns + LOOK_NS)) {
            pause(self.gap_ns);
            if call.attempt() {
                self.spinning.paid();
                return true;
            }
        }
        self.spinning.failed(1);
        false
    }

    /// Widens a receiver's gap while that gathers many items, and narrows it when it would only delay a few.
    fn space_the_looks(&mut self, cursors: &Cursors) {
        if self.need == Need::Item {
            let head = cursors.head();
            let items = distance(std::mem::replace(&mut self.position, head), head).unsigned_abs();
            // Well short of the time that senders take to fill the channel.
            let widest_ns = LOOK_NS + 6 * cursors.capacity.min(1_024) as u64;
            let pays = items >= 2 + self.gap_ns / SLOWEST_ITEM_NS;
            self.gap_ns = if pays { (2 * self.gap_ns).clamp(LOOK_NS, widest_ns) } else { self.gap_ns / 2 };
        }
    }

    /// The time now, if this is one of several ends and has had its core for over `turn_ns`.
    fn end_of_turn(&mut self, cursors: &Cursors, turn_ns: u64) -> Option<u64> {
        let now_ns = self.need.sides(cursors).0.state().has_several_ends().then(now_ns)?;
        self.running_since_ns.get_or_insert(now_ns);
        self.running_since_ns.take_if(|since_ns| now_ns.saturating_sub(*since_ns) > turn_ns).map(|_| now_ns)
    }

    fn keep_yielding(&mut self, call: &mut dyn Call, deadline: Option<Instant>) -> bool {
        let began_ns = now_ns();
        let mut now_ns = began_ns;
        let mut moved_ns = began_ns;
        while now_ns - moved_ns < STILL_NS && now_ns - began_ns < LONGEST_YIELDING_NS && !is_past(deadline) {
            let Some((back_ns, items)) = self.give_way(call.cursors(), now_ns) else { return false };
            if call.attempt() {
                return true;
            }
            now_ns = back_ns;
            if items > 0 {
                moved_ns = now_ns;
            }
        }
        self.stayed_awake_in_vain = true;
        false
    }

    /// Yields, unless that is shunned. Gives the time at which it came back, and the items received meanwhile.
    fn give_way(&mut self, cursors: &Cursors, left_ns: u64) -> Option<(u64, u64)> {
        if strangers::are_about(left_ns) {
            return None;
        }
        let head = cursors.head();
        thread::yield_now();
        let back_ns = now_ns();
        let items = distance(head, cursors.head()).unsigned_abs();
        self.yields.judge(left_ns..back_ns, items, cursors.capacity);
        self.running_since_ns = None;
        Some((back_ns, items))
    }
}

/// Spins for `gap_ns`, by the clock, because one `spin_loop` takes from 3 to 40 ns, depending on the CPU.
fn pause(gap_ns: u64) {
    let until_ns = if gap_ns > LOOK_NS { now_ns() + gap_ns } else { 0 };
    spin_loop();
    while until_ns > 0 && now_ns() < until_ns {
        spin_loop();
    }
}
