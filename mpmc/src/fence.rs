//! An asymmetric pair of fences. A light one costs nothing, and is ordered only against a heavy one, for which
//! the kernel runs a full fence on every thread of the process.

#[cfg(not(all(test, mpmc_loom)))]
pub use self::kernel::*;
#[cfg(all(test, mpmc_loom))]
pub use self::modelled::*;

#[cfg(not(all(test, mpmc_loom)))]
mod kernel {
    use std::{
        sync::{
            LazyLock,
            atomic::{
                AtomicBool, AtomicU64,
                Ordering::{Relaxed, SeqCst},
                compiler_fence,
            },
        },
        thread,
        time::Duration,
    };

    use crate::backoff::now_ns;

    /// The whole process may run up one heavy fence in this time on average, and this many at once after a quiet spell.
    const NS_A_HEAVY_FENCE: u64 = 1_000_000;
    const MOST_AT_ONCE: u64 = 16;
    /// Far longer than any CPU keeps a store from the others.
    const STORES_ARRIVE_WITHIN: Duration = Duration::from_millis(1);

    const PRIVATE_EXPEDITED: i32 = 1 << 3;
    const REGISTER_PRIVATE_EXPEDITED: i32 = 1 << 4;

    /// Whether the kernel has so far done as it was asked. Relaxed: a stale `true` costs only a slow heavy fence.
    static IS_OFFERED: LazyLock<AtomicBool> =
        LazyLock::new(|| AtomicBool::new(membarrier(REGISTER_PRIVATE_EXPEDITED)));

    #[cfg(all(target_os = "linux", not(miri)))]
    fn membarrier(command: i32) -> bool {
        // SAFETY: this system call takes no pointer, and reads and writes none of our memory.
        unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
    }

    #[cfg(not(all(target_os = "linux", not(miri))))]
    fn membarrier(_command: i32) -> bool {
        false
    }

    /// Registers with the kernel, which is slow once, so that no send or receive has to.
    pub fn prepare() {
        LazyLock::force(&IS_OFFERED);
    }

    #[inline(always)]
    pub fn light() {
        // SeqCst: keeps earlier accesses ahead of later ones, for the kernel's fence to fall on either side.
        compiler_fence(SeqCst);
    }

    pub fn heavy() {
        // A sandbox may begin to refuse the call while light fences are in use.
        if !membarrier(PRIVATE_EXPEDITED) {
            IS_OFFERED.store(false, Relaxed);
            thread::sleep(STORES_ARRIVE_WITHIN);
        }
    }

    /// Whether a side may go over to light fences now. Each yes may cost one heavy fence later, which interrupts
    /// every core that runs one of the process's threads, so they are rationed.
    pub fn may_go_light() -> bool {
        static RATION: Ration = Ration(AtomicU64::new(0));
        IS_OFFERED.load(Relaxed) && RATION.take(now_ns())
    }

    /// The time up to which the allowance has been spent. Relaxed: it carries no data.
    struct Ration(AtomicU64);

    impl Ration {
        fn take(&self, now_ns: u64) -> bool {
            let spend = |until_ns: u64| {
                let until_ns = until_ns.max(now_ns) + NS_A_HEAVY_FENCE;
                (until_ns <= now_ns + MOST_AT_ONCE * NS_A_HEAVY_FENCE).then_some(until_ns)
            };
            self.0.fetch_update(Relaxed, Relaxed, spend).is_ok()
        }
    }

    #[test]
    fn heavy_fences_are_rationed_to_a_thousand_a_second() {
        let ration = Ration(AtomicU64::new(0));
        let granted = (0..100_000).filter(|tick| ration.take(tick * 10_000)).count();
        assert_eq!(granted, 1_015);
    }
}

/// The same pair as loom can see it. A thread's light fence exchanges a word that only it and the heavy fences
/// touch, so those two are ordered one way or the other, and two light ones are not.
#[cfg(all(test, mpmc_loom))]
mod modelled {
    use std::cell::Cell;

    use loom::sync::atomic::{
        AtomicBool,
        Ordering::{AcqRel, SeqCst},
        fence,
    };

    loom::lazy_static!(static ref WORDS: ([AtomicBool; 4], Cell<usize>) = Default::default(););
    loom::thread_local!(static OWN_WORD: &'static AtomicBool = &WORDS.0[WORDS.1.replace(WORDS.1.get() + 1)]);

    /// Makes the words before any thread starts, so that making them orders nothing.
    pub fn prepare() {
        OWN_WORD.with(|_| ());
    }

    pub fn light() {
        OWN_WORD.with(|word| word.swap(false, AcqRel));
    }

    pub fn heavy() {
        fence(SeqCst);
        for word in &WORDS.0 {
            word.swap(false, AcqRel);
        }
        fence(SeqCst);
    }

    pub fn may_go_light() -> bool {
        true
    }
}
