//! Threads that sleep until a condition on a queue may have changed.

use std::sync::atomic::compiler_fence;

use super::fences::{
    Fences, {self},
};
use crate::sync::{
    Condvar, Mutex,
    atomic::{
        AtomicUsize,
        Ordering::{Relaxed, SeqCst},
        fence,
    },
    unpoisoned,
};

/// The bit of `word` that tells wakers to fence, and the unit of the count above it.
const ALERT: usize = 1;
const ONE_WAITING: usize = 2;

pub struct Sleepers {
    /// `ALERT`, and the threads that mean to sleep and have no wake-up on its way. Written only under
    /// `state`'s lock. Relaxed throughout: the lock orders the writes, and the fences order the read.
    word: AtomicUsize,
    fences: Fences,
    state: Mutex<State>,
    bell: Condvar,
}

#[derive(Default)]
struct State {
    /// Wake-ups granted and not yet used. Any sleeper may use one.
    permits: usize,
    closed: bool,
    /// A thread has meant to sleep since `relax` last looked.
    was_used: bool,
}

impl Sleepers {
    pub fn new(fences: Fences) -> Sleepers {
        let word = AtomicUsize::new(if fences == Fences::Always { ALERT } else { 0 });
        Sleepers { word, fences, state: Mutex::default(), bell: Condvar::default() }
    }

    /// Sleeps until woken, unless `ready` holds once this thread is counted. Tells whether it stayed up,
    /// as every thread does once the group is closed.
    #[cold]
    pub fn sleep_unless(&self, ready: &dyn Fn() -> bool) -> bool {
        {
            let mut state = unpoisoned(self.state.lock());
            if state.closed || !self.alert_wakers() {
                return true;
            }
            state.was_used = true;
            self.word.store(self.word.load(Relaxed) + ONE_WAITING, Relaxed);
        }
        // SeqCst: pairs with the fence in `any_after_change`.
        fence(SeqCst);
        // Outside the lock, so that a queue which hangs here cannot block `close`.
        let ready = ready();
        let mut state = unpoisoned(self.state.lock());
        if ready && self.uncount_one() {
            return true;
        }
        while state.permits == 0 {
            if state.closed {
                return self.uncount_one();
            }
            state = unpoisoned(self.bell.wait(state));
        }
        state.permits -= 1;
        ready
    }

    /// Whether any thread waits. Called after a change to the queue: either this sees the sleeper,
    /// or the sleeper sees the change.
    #[inline(always)]
    pub fn any_after_change(&self) -> bool {
        // SeqCst: keeps the change ahead of the load, for the kernel's fence to fall on either side.
        compiler_fence(SeqCst);
        if self.word.load(Relaxed) == 0 {
            return false;
        }
        // SeqCst: pairs with the fence in `sleep_unless`.
        fence(SeqCst);
        self.word.load(Relaxed) >= ONE_WAITING
    }

    #[cold]
    pub fn wake_one(&self) {
        let mut state = unpoisoned(self.state.lock());
        if self.uncount_one() {
            state.permits += 1;
            drop(state);
            self.bell.notify_one();
        }
    }

    pub fn close(&self) {
        unpoisoned(self.state.lock()).closed = true;
        self.bell.notify_all();
    }

    /// The caller holds the lock, so nobody relies on the alert before every waker has it.
    fn alert_wakers(&self) -> bool {
        if self.word.load(Relaxed) != 0 {
            return true;
        }
        self.word.store(ALERT, Relaxed);
        let all_have_it = fences::run_on_every_thread();
        self.word.store(usize::from(all_have_it), Relaxed);
        all_have_it
    }

    /// Spares the wakers their fences once nobody has slept for a while.
    pub fn relax(&self) {
        if self.fences == Fences::WhileAlert && self.word.load(Relaxed) == ALERT {
            let was_used = &mut unpoisoned(self.state.lock()).was_used;
            if !std::mem::take(was_used) && self.word.load(Relaxed) == ALERT && fences::may_end_an_alert() {
                self.word.store(0, Relaxed);
            }
        }
    }

    /// The caller holds the lock.
    fn uncount_one(&self) -> bool {
        let fewer = self.word.load(Relaxed).checked_sub(ONE_WAITING);
        fewer.inspect(|&word| self.word.store(word, Relaxed)).is_some()
    }
}

#[cfg(all(test, not(croupier_loom)))]
mod tests {
    use super::*;
    use crate::strategy::wait::Sleeps;

    #[test]
    fn an_alert_lasts_while_a_thread_sleeps_and_ends_after_a_quiet_spell() {
        let sleepers = Sleepers::new(Fences::for_waits_that(Sleeps::Rarely));
        std::thread::scope(|scope| {
            scope.spawn(|| assert!(!sleepers.sleep_unless(&|| false)));
            while !sleepers.any_after_change() {
                std::thread::yield_now();
            }
            (0..3).for_each(|_| sleepers.relax());
            let word = sleepers.word.load(Relaxed);
            sleepers.wake_one();
            assert_eq!(word, ALERT + ONE_WAITING);
        });
        assert!(!sleepers.any_after_change());
        // Other tests compete for the one end of an alert in each millisecond.
        let has_ended = (0..100_000).any(|_| {
            sleepers.relax();
            std::thread::sleep(std::time::Duration::from_micros(50));
            sleepers.word.load(Relaxed) == 0 || sleepers.fences == Fences::Always
        });
        assert!(has_ended);
    }
}
