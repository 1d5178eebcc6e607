//! Yields that find out who else wants this thread's core.
//!
//! Beside threads that wait too, a yield is cheap: they soon hand the core back. Beside a stranger that
//! never does, such as another program, each yield costs a whole time slice.

// Not loom's yield: that would let the other threads finish, and the models would never sleep.
use std::{
    sync::{
        LazyLock,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    thread::yield_now,
};

use crossbeam_utils::CachePadded;

use crate::{clock::Clock, os};

/// Longer than a waiting thread runs between yields, and shorter than a scheduler's time slice.
const STRANGER_NS: u64 = 1_000_000;
/// How long yields are shunned on a core after one was lost to a stranger: many times a slice, so that
/// trying again costs little.
const SHUNNED_NS: u64 = 100_000_000;
/// A sender yields more often than this for as long as it stays on a core.
const SENDER_STAYS_NS: u64 = 2_000_000;
/// A receiver that spends this long on an item needs every core more than a sender needs its own.
const WORK_NS: u64 = 400;
/// A move stops the thread for some microseconds.
const BETWEEN_MOVES_NS: u64 = 1_000_000;

/// When things last happened on one CPU. Relaxed: these are hints, and carry no data.
#[derive(Default)]
struct Core {
    /// A waiting thread gave it up or got it back.
    seen_ns: AtomicU64,
    /// A sender gave it up.
    sender_ns: AtomicU64,
    /// A stranger gave it back.
    stranger_ns: AtomicU64,
}

/// For the whole process, since the threads of other lanes and tables are no strangers.
static CORES: LazyLock<[CachePadded<Core>; 256]> =
    LazyLock::new(|| std::array::from_fn(|_| Default::default()));

fn core(cpu: usize) -> &'static Core {
    &CORES[cpu % CORES.len()]
}

/// The record of `cpu`. Where the system does not say which CPU a thread is on, each thread keeps its own, so
/// that one thread's stranger does not stop all the others from yielding.
fn core_or_own(cpu: Option<usize>) -> &'static Core {
    // Relaxed: it only hands out numbers.
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static OWN: usize = THREADS.fetch_add(1, Relaxed));
    core(cpu.unwrap_or_else(|| OWN.with(|own| *own)))
}

pub fn now_ns() -> u64 {
    static CLOCK: LazyLock<Clock> = LazyLock::new(Clock::start);
    CLOCK.now()
}

/// One thread's way of sharing its core.
pub struct Neighbour {
    is_sender: bool,
    /// What was seen before this does not count, so that one trial cannot colour the next.
    born_ns: u64,
    may_move_ns: u64,
    /// When it was last seen waiting, its successful calls since, and whether those took it long.
    waited_ns: u64,
    successes: u64,
    has_work: bool,
}

impl Neighbour {
    pub fn new(is_sender: bool, now_ns: u64) -> Neighbour {
        Neighbour {
            is_sender,
            born_ns: now_ns,
            waited_ns: now_ns,
            successes: 0,
            has_work: false,
            may_move_ns: 0,
        }
    }

    pub fn count(&mut self, successes: u64) {
        self.successes += successes;
    }

    /// Gives `now_ns` back.
    pub fn waits_at(&mut self, now_ns: u64) -> u64 {
        let ran_ns = now_ns.saturating_sub(std::mem::replace(&mut self.waited_ns, now_ns));
        if let Some(ns_a_call) = ran_ns.checked_div(std::mem::take(&mut self.successes)) {
            self.has_work = ns_a_call >= WORK_NS;
        }
        now_ns
    }

    /// Yields, unless that would feed a stranger. Tells whether it did.
    pub fn give_way(&mut self, left_ns: u64) -> bool {
        if !self.leaves(core_or_own(os::current_cpu()), left_ns) {
            return false;
        }
        yield_now();
        let back_ns = now_ns();
        if self.returns(core_or_own(os::current_cpu()), left_ns, back_ns) {
            os::move_to_another_cpu(&|cpu| self.is_welcome(core(cpu), back_ns));
        }
        true
    }

    fn leaves(&self, core: &Core, now_ns: u64) -> bool {
        core.seen_ns.store(now_ns, Relaxed);
        if self.is_sender {
            core.sender_ns.store(now_ns, Relaxed);
        }
        !self.is_recent(&core.stranger_ns, SHUNNED_NS, now_ns)
    }

    /// Whether to look for another core. A receiver that shares a sender's runs only while that sender
    /// does not, and so hardly ever finds an item. The scheduler sees equal loads, and leaves it there.
    fn returns(&mut self, core: &Core, left_ns: u64, now_ns: u64) -> bool {
        if now_ns.saturating_sub(core.seen_ns.load(Relaxed).max(left_ns)) >= STRANGER_NS {
            core.stranger_ns.store(now_ns, Relaxed);
        }
        core.seen_ns.store(now_ns, Relaxed);
        self.waited_ns += now_ns.saturating_sub(left_ns);
        let moves = !self.is_sender
            && !self.has_work
            && core.sender_ns.load(Relaxed) > left_ns
            && now_ns >= self.may_move_ns;
        if moves {
            self.may_move_ns = now_ns + BETWEEN_MOVES_NS;
        }
        moves
    }

    fn is_welcome(&self, core: &Core, now_ns: u64) -> bool {
        !self.is_recent(&core.sender_ns, SENDER_STAYS_NS, now_ns)
            && !self.is_recent(&core.stranger_ns, SHUNNED_NS, now_ns)
    }

    fn is_recent(&self, event_ns: &AtomicU64, span_ns: u64, now_ns: u64) -> bool {
        event_ns.load(Relaxed) > self.born_ns.max(now_ns.saturating_sub(span_ns))
    }
}

#[cfg(all(test, not(croupier_loom)))]
mod tests {
    use super::*;

    const MS: u64 = 1_000_000;

    #[test]
    fn a_long_yield_shuns_yields_for_a_while_unless_other_waiters_had_the_core() {
        let core = Core::default();
        let mut ours = Neighbour::new(false, 0);
        let other = Neighbour::new(false, 0);
        assert!(ours.leaves(&core, MS) && other.leaves(&core, 5 * MS));
        ours.returns(&core, MS, 5 * MS + 1);
        assert!(ours.leaves(&core, 6 * MS));

        ours.returns(&core, 6 * MS, 9 * MS);
        assert!(!ours.leaves(&core, 10 * MS) && !other.leaves(&core, 108 * MS));
        assert!(ours.leaves(&core, 110 * MS));
        let of_the_next_trial = Neighbour::new(false, 11 * MS);
        assert!(of_the_next_trial.leaves(&core, 12 * MS));
    }

    #[test]
    fn only_a_receiver_leaves_a_senders_core_and_not_for_anothers_nor_twice_in_a_millisecond() {
        let core = Core::default();
        let mut sender = Neighbour::new(true, 0);
        let mut receiver = Neighbour::new(false, 0);
        assert!(!receiver.returns(&core, MS, MS + 5));
        sender.leaves(&core, MS + 20);
        assert!(!sender.returns(&core, MS + 10, MS + 30));
        assert!(receiver.returns(&core, MS + 10, MS + 30) && !receiver.returns(&core, MS + 10, MS + 40));
        assert!(!receiver.is_welcome(&core, 2 * MS) && receiver.is_welcome(&core, 4 * MS));
    }

    #[test]
    fn threads_whose_cpu_is_unknown_do_not_share_a_record() {
        let of_a_new_thread = |cpu| std::thread::spawn(move || core_or_own(cpu)).join().unwrap();
        assert!(std::ptr::eq(of_a_new_thread(Some(3)), of_a_new_thread(Some(3))));
        assert!(!std::ptr::eq(of_a_new_thread(None), of_a_new_thread(None)));
    }

    #[test]
    fn a_receiver_with_work_stays_beside_a_sender() {
        let moves = |ns_an_item: u64| {
            let core = Core::default();
            let mut receiver = Neighbour::new(false, 0);
            receiver.count(10);
            let left_ns = receiver.waits_at(10 * ns_an_item);
            Neighbour::new(true, 0).leaves(&core, left_ns + 5);
            receiver.returns(&core, left_ns, left_ns + 10)
        };
        assert_eq!([50, 2_000].map(moves), [true, false]);
    }
}
