//! An event count: threads sleep on it until a condition on a queue may have changed.

use super::fences::{self, Fences};
use crate::{
    strategy::wait::Sleeps,
    sync::{
        Condvar, Mutex,
        asymmetric::light_fence,
        atomic::{
            AtomicUsize,
            Ordering::{Relaxed, SeqCst},
            fence,
        },
        unpoisoned,
    },
};

/// The bit of `word` that tells wakers to fence, and the unit of the count above it.
const ALERT: usize = 1;
const ONE_WAITING: usize = 2;

/// The threads that wait for one kind of change.
pub struct Sleepers {
    /// `ALERT`, and the threads that mean to sleep and have no wake-up on its way. Written only under
    /// `state`'s lock. Relaxed throughout: the lock orders the writes, and the fences order the read.
    word: AtomicUsize,
    fences: Fences,
    state: Mutex<State>,
    condvar: Condvar,
}

/// What sleepers and wakers settle under the lock.
#[derive(Default)]
struct State {
    /// Wake-ups granted and not yet used. Any sleeper may use one.
    permits: usize,
    closed: bool,
    /// A thread has meant to sleep since `relax` last looked.
    was_used: bool,
}

impl Sleepers {
    pub fn new(sleeps: Sleeps) -> Sleepers {
        Sleepers::with_fences(Fences::for_waits_that(sleeps))
    }

    fn with_fences(fences: Fences) -> Sleepers {
        let word = AtomicUsize::new(if matches!(fences, Fences::Always) { ALERT } else { 0 });
        Sleepers { word, fences, state: Mutex::default(), condvar: Condvar::default() }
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
            state = unpoisoned(self.condvar.wait(state));
        }
        state.permits -= 1;
        ready
    }

    /// Whether a thread may be asleep. This is only a hint to publish a change soon: it orders nothing.
    #[inline(always)]
    pub fn are_on_alert(&self) -> bool {
        self.word.load(Relaxed) != 0
    }

    /// Whether any thread waits. Called after a change to the queue: either this sees the sleeper,
    /// or the sleeper sees the change.
    #[inline(always)]
    pub fn any_after_change(&self) -> bool {
        light_fence();
        if !self.are_on_alert() {
            return false;
        }
        // SeqCst: pairs with the fence in `sleep_unless`.
        fence(SeqCst);
        self.word.load(Relaxed) >= ONE_WAITING
    }

    /// Wakes a sleeper for each of `changes` that have just been published, as far as any sleep.
    #[inline(always)]
    pub fn notify(&self, changes: usize) {
        if self.any_after_change() {
            self.wake(changes);
        }
    }

    #[cold]
    pub fn wake(&self, most: usize) {
        let mut state = unpoisoned(self.state.lock());
        let woken = (0..most).take_while(|_| self.uncount_one()).count();
        state.permits += woken;
        drop(state);
        (0..woken).for_each(|_| self.condvar.notify_one());
    }

    /// Wakes every sleeper, and lets no thread sleep again.
    pub fn close(&self) {
        unpoisoned(self.state.lock()).closed = true;
        self.condvar.notify_all();
    }

    /// Raises the alert, unless it is up. The caller holds the lock, so nobody relies on the alert
    /// before every waker has it.
    fn alert_wakers(&self) -> bool {
        match self.fences {
            Fences::WhileAlert { fence_every_thread } if !self.are_on_alert() => {
                self.word.store(ALERT, Relaxed);
                let all_have_it = fence_every_thread();
                if !all_have_it {
                    self.word.store(0, Relaxed);
                }
                all_have_it
            }
            _ => true,
        }
    }

    /// Ends the alert if nobody has slept since the last call, which spares the wakers their fences.
    pub fn relax(&self) {
        if matches!(self.fences, Fences::WhileAlert { .. }) && self.word.load(Relaxed) == ALERT {
            let was_used = &mut unpoisoned(self.state.lock()).was_used;
            if !std::mem::take(was_used) && self.word.load(Relaxed) == ALERT && fences::may_end_an_alert() {
                self.word.store(0, Relaxed);
            }
        }
    }

    /// Takes one thread off the count, if there is one. The caller holds the lock.
    fn uncount_one(&self) -> bool {
        let fewer = self.word.load(Relaxed).checked_sub(ONE_WAITING);
        fewer.inspect(|&word| self.word.store(word, Relaxed)).is_some()
    }
}

#[cfg(all(test, not(croupier_loom)))]
mod tests {
    use std::{cell::Cell, time::Instant};

    use super::*;

    thread_local!(static KERNEL_CALLS: Cell<u128> = const { Cell::new(0) });

    /// On a made-up kernel that counts its calls, so that these tests mean the same on every system.
    fn with_alerts() -> Sleepers {
        let fence_every_thread = || {
            KERNEL_CALLS.set(KERNEL_CALLS.get() + 1);
            true
        };
        Sleepers::with_fences(Fences::WhileAlert { fence_every_thread })
    }

    #[test]
    fn an_alert_lasts_while_a_thread_sleeps() {
        let sleepers = with_alerts();
        std::thread::scope(|scope| {
            scope.spawn(|| assert!(!sleepers.sleep_unless(&|| false)));
            while !sleepers.any_after_change() {
                std::thread::yield_now();
            }
            (0..3).for_each(|_| sleepers.relax());
            let word = sleepers.word.load(Relaxed);
            sleepers.wake(1);
            assert_eq!(word, ALERT + ONE_WAITING);
        });
        assert!(!sleepers.any_after_change());
    }

    #[test]
    fn alerts_end_and_are_raised_again_but_at_most_once_a_millisecond() {
        const ALERTS: u128 = 20;
        let sleepers = with_alerts();
        let began = Instant::now();
        // Other tests compete for the one end of an alert in each millisecond.
        while KERNEL_CALLS.get() < ALERTS {
            assert!(began.elapsed().as_secs() < 120, "an alert never ends, or the kernel is never called");
            sleepers.sleep_unless(&|| true);
            (0..2).for_each(|_| sleepers.relax());
        }
        // Between 20 alerts lie 19 ends, and between those 18 gaps.
        assert!(began.elapsed().as_millis() >= ALERTS - 2);
    }

    #[test]
    fn nobody_sleeps_if_the_kernel_refuses() {
        let sleepers = Sleepers::with_fences(Fences::WhileAlert { fence_every_thread: || false });
        assert!(sleepers.sleep_unless(&|| false) && !sleepers.are_on_alert());
    }
}
