//! What a call does between failing and sleeping: it spins, and then yields, as far as each has been paying.
//!
//! None of this bears on correctness. It decides the speed, and what an idle end costs.

use std::{
    cell::Cell,
    hint::spin_loop,
    time::{Duration, Instant},
};

use super::{
    clock::{is_past, now_ns},
    neighbours::{self, Yields},
    source::{Attempt, Need, Shape, Watched},
    stream::{Stream, NAP, NAPS_A_QUEUE},
    tactic::Tactic,
};
use crate::sync::{thread, IS_MODELLED};

/// A spin lasts about as long as two context switches, and has at least this many looks.
const SPIN_NS: u64 = 5_000;
const FEWEST_LOOKS: u64 = 4;
/// About what one look at the channel and the clock takes.
const LOOK_NS: u64 = 40;
/// Items pour in when a receiver finds one for each this much of its gap.
const SLOWEST_ITEM_NS: u64 = 100;
/// Yielding stops once the channel has stood still for about as long as a sleeping thread takes to wake.
const STILL_NS: u64 = 60_000;
/// It stops after this long, or this many yields, in any case.
const LONGEST_YIELDING_NS: u64 = 2_000_000;
const MOST_YIELDS: u32 = 4_000;
/// A sleep this long shows that the channel is idle, and not merely that spinning just missed.
const LONG_SLEEP_NS: u64 = 150_000;
/// One of several ends yields after this long on its core, so that the others get their share. A sender's turn is
/// just under a time slice, so that it is seldom preempted halfway through a slot.
const SENDER_TURN_NS: u64 = 700_000;
const RECEIVER_TURN_NS: u64 = 150_000;
/// With less room than this, a wake-up for each queueful would cost more than yielding does.
const ROOMY: usize = 64;
/// A thread keeps what it has learnt for this many channels at once.
const LESSONS: usize = 8;

/// What a thread has learnt from its earlier waits on one side of a channel. It is the thread's and not the end's, so
/// that a fresh clone starts from it, and threads that share an end do not write to it.
#[derive(Clone, Copy)]
struct Lesson {
    /// The time between two of a receiver's looks. Each look takes cache lines from the senders, so while items pour
    /// in, looking less often lets them work in longer runs.
    gap_ns: u64,
    /// How many items had been received when it last had to wait, and for a sender when that was.
    received: u64,
    waited_ns: u64,
    spinning: Tactic,
    /// Staying awake at all, by spinning or by yielding.
    staying_awake: Tactic,
    yields: Yields,
    stream: Stream,
    /// The first reading of the clock since it last gave up its core.
    running_since_ns: Option<u64>,
}

const UNTAUGHT: Lesson = Lesson {
    gap_ns: 0,
    received: 0,
    waited_ns: 0,
    spinning: Tactic::TRUSTED,
    staying_awake: Tactic::TRUSTED,
    yields: Yields::NONE,
    stream: Stream::UNKNOWN,
    running_since_ns: None,
};

thread_local!(static LEARNT: Cell<[Lesson; 2 * LESSONS]> = const { Cell::new([UNTAUGHT; 2 * LESSONS]) });

fn with_lesson<R>(index: usize, access: impl FnOnce(&Cell<Lesson>) -> R) -> R {
    LEARNT.with(|lessons| access(&(lessons as &Cell<[Lesson]>).as_slice_of_cells()[index]))
}

/// One wait, up to the point of sleeping.
pub struct Backoff<'a, W: Watched + ?Sized> {
    source: &'a W,
    need: Need,
    capacity: usize,
    lesson: Lesson,
    index: usize,
    stayed_awake_in_vain: bool,
}

impl<W: Watched + ?Sized> Drop for Backoff<'_, W> {
    fn drop(&mut self) {
        with_lesson(self.index, |lesson| lesson.set(self.lesson));
    }
}

impl<'a, W: Watched + ?Sized> Backoff<'a, W> {
    pub fn resume(source: &'a W, need: Need) -> Self {
        let Shape { capacity, lane } = source.shape(need);
        let index = 2 * (lane % LESSONS) + need as usize;
        Backoff {
            source,
            need,
            capacity,
            lesson: with_lesson(index, Cell::get),
            index,
            stayed_awake_in_vain: false,
        }
    }

    /// Repeats a thread's call for as long as staying awake is likely to pay. Tells whether it was settled.
    pub fn stay_awake(&mut self, attempt: Attempt, deadline: Option<Instant>) -> bool {
        if IS_MODELLED || !self.lesson.staying_awake.is_due() {
            return false;
        }
        let turn_ns = if self.need == Need::Room { SENDER_TURN_NS } else { RECEIVER_TURN_NS };
        if let Some(now_ns) = self.end_of_turn(turn_ns) {
            self.give_way(now_ns);
        }
        let is_settled = self.spin(attempt) || self.keep_yielding(attempt, deadline);
        if is_settled {
            self.lesson.staying_awake.paid();
        }
        is_settled
    }

    /// Whether its spins on a roomy channel keep failing, as they do when the other side needs this core. Beside
    /// a busy stranger that does not count, since the core would go to the stranger and not to the other side.
    pub fn is_crowded(&self) -> bool {
        let spins_fail = self.lesson.spinning.keeps_failing() && self.capacity >= ROOMY;
        IS_MODELLED || spins_fail && !neighbours::cpu_is_shared(now_ns())
    }

    /// Whether this sender keeps finding a roomy channel full, while its receivers work steadily but would not run out
    /// of items in a nap. Waiting for each free place would then only take a core from them, or make them wake it.
    pub fn is_far_ahead(&mut self) -> bool {
        let capacity = self.capacity as u64;
        if IS_MODELLED || capacity < ROOMY as u64 {
            return false;
        }
        let (lesson, received, now_ns) = (&mut self.lesson, self.source.received(), now_ns());
        let items = received.wrapping_sub(std::mem::replace(&mut lesson.received, received));
        let elapsed_ns = now_ns.saturating_sub(std::mem::replace(&mut lesson.waited_ns, now_ns));
        let nap_ns = NAP.as_nanos() as u64;
        (1..capacity).contains(&items)
            && (NAPS_A_QUEUE * nap_ns / capacity..nap_ns / 2).contains(&(elapsed_ns / items))
    }

    /// Lets a steady stream gather, by a `nap` of at most the given time, if that has been paying. The nap gives how long
    /// it meant to be, and how many items are then waiting. Tells whether it napped.
    pub fn let_items_gather(&mut self, nap: impl FnOnce(Duration) -> (Duration, usize)) -> bool {
        let Backoff { source, capacity, lesson: Lesson { stream, .. }, .. } = self;
        if IS_MODELLED || *capacity < ROOMY || !stream.is_worth_a_look() {
            return false;
        }
        let (now_ns, before) = (now_ns(), source.received());
        let Some(longest) = stream.nap(now_ns, before, *capacity, neighbours::cpu_is_shared(now_ns)) else {
            return false;
        };
        let (time, waiting) = nap(longest);
        stream.after_a_nap(time, source.received() - before + waiting as u64, waiting > *capacity / 4 * 3);
        true
    }

    /// As `stay_awake`, for a task, which only spins. One of several receivers looks just once while items pour in, so
    /// that it gives its thread to the next whenever the senders pause.
    pub fn spin_in_a_task(&mut self, attempt: Attempt) -> bool {
        let takes_turns =
            self.need == Need::Item && self.lesson.gap_ns > SPIN_NS / 4 && self.source.has_rivals(self.need);
        if takes_turns {
            pause(self.gap_ns(), now_ns);
            return attempt();
        }
        !IS_MODELLED && self.spin(attempt)
    }

    /// Sleeps by `park`, and learns from how long that took.
    pub fn sleep(&mut self, park: impl FnOnce()) {
        self.lesson.running_since_ns = None;
        let began_ns = std::mem::take(&mut self.stayed_awake_in_vain).then(now_ns);
        park();
        if let Some(began_ns) = began_ns {
            self.lesson.staying_awake.failed(if now_ns() - began_ns > LONG_SLEEP_NS { 4 } else { 1 });
        }
    }

    /// Watches the channel for a few microseconds, unless that has been failing, as it always does on one core.
    fn spin(&mut self, attempt: Attempt) -> bool {
        if !self.lesson.spinning.is_due() {
            return false;
        }
        let gap_ns = self.gap_ns();
        for _ in 0..FEWEST_LOOKS.max(SPIN_NS / (gap_ns + LOOK_NS)) {
            pause(gap_ns, now_ns);
            if self.source.seems_ready(self.need) && attempt() {
                self.lesson.spinning.paid();
                return true;
            }
        }
        self.lesson.spinning.failed(1);
        false
    }

    /// The time to leave between looks. A receiver's widens while that gathers many items, and narrows when it would
    /// only delay a few.
    fn gap_ns(&mut self) -> u64 {
        let capacity = self.capacity as u64;
        if self.need == Need::Room {
            // About as long as receivers take to empty half of a short queue.
            return 12 * capacity.min(320);
        }
        let (lesson, received) = (&mut self.lesson, self.source.received());
        let items = received.saturating_sub(std::mem::replace(&mut lesson.received, received));
        // Well short of the time that senders take to fill the channel.
        let widest_ns = LOOK_NS + 6 * capacity.min(1_024);
        let pays = items >= 2 + lesson.gap_ns / SLOWEST_ITEM_NS;
        lesson.gap_ns = if pays { (2 * lesson.gap_ns).clamp(LOOK_NS, widest_ns) } else { lesson.gap_ns / 2 };
        lesson.gap_ns
    }

    /// The time now, if this is one of several ends and has had its core for over `turn_ns`.
    fn end_of_turn(&mut self, turn_ns: u64) -> Option<u64> {
        let now_ns = self.source.has_rivals(self.need).then(now_ns)?;
        let since_ns = *self.lesson.running_since_ns.get_or_insert(now_ns);
        (now_ns.saturating_sub(since_ns) > turn_ns).then(|| {
            self.lesson.running_since_ns = None;
            now_ns
        })
    }

    fn keep_yielding(&mut self, attempt: Attempt, deadline: Option<Instant>) -> bool {
        let began_ns = now_ns();
        let (mut now_ns, mut moved_ns) = (began_ns, began_ns);
        for _ in 0..MOST_YIELDS {
            if now_ns - moved_ns >= STILL_NS || now_ns - began_ns >= LONGEST_YIELDING_NS || is_past(deadline)
            {
                break;
            }
            let Some((back_ns, items)) = self.give_way(now_ns) else { return false };
            if attempt() {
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
    fn give_way(&mut self, left_ns: u64) -> Option<(u64, u64)> {
        if neighbours::cpu_is_shared(left_ns) {
            return None;
        }
        let before = self.source.received();
        thread::yield_now();
        let back_ns = now_ns();
        let items = self.source.received() - before;
        self.lesson.yields.judge(left_ns..back_ns, items, self.capacity);
        self.lesson.running_since_ns = None;
        Some((back_ns, items))
    }
}

/// Spins for `gap_ns`, by the clock, because one `spin_loop` takes from 3 to 40 ns, depending on the CPU.
fn pause(gap_ns: u64, now_ns: fn() -> u64) {
    /// No round of the loop is quicker, so the count ends it only if the clock stands still.
    const QUICKEST_ROUND_NS: u64 = 8;
    let until_ns = if gap_ns > LOOK_NS { now_ns() + gap_ns } else { 0 };
    for _ in 0..=gap_ns / QUICKEST_ROUND_NS {
        spin_loop();
        if until_ns == 0 || now_ns() >= until_ns {
            break;
        }
    }
}

#[test]
fn a_pause_ends_under_a_frozen_clock() {
    thread_local!(static READINGS: Cell<u32> = const { Cell::new(0) });
    pause(6_000, || {
        assert!(READINGS.replace(READINGS.get() + 1) < 1_000, "it is still waiting for the clock");
        7
    });
    assert!(READINGS.get() > 100);
}
