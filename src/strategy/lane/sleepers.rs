//! Threads that sleep until a condition on a queue may have changed.

use super::fences::Fences;
use crate::sync::{
    Condvar, Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
    unpoisoned,
};

#[derive(Default)]
pub struct Sleepers {
    /// Threads that mean to sleep and have no wake-up on its way. Written only under `state`'s
    /// lock. Relaxed throughout: the lock orders the writes, and the fences order the read.
    waiting: AtomicUsize,
    state: Mutex<State>,
    bell: Condvar,
}

#[derive(Default)]
struct State {
    /// Wake-ups granted and not yet used. Any sleeper may use one.
    permits: usize,
    closed: bool,
}

impl Sleepers {
    /// Sleeps until woken, unless `ready` holds once this thread is counted. Tells whether it stayed up,
    /// as every thread does once the group is closed.
    #[cold]
    pub fn sleep_unless(&self, fences: Fences, ready: &dyn Fn() -> bool) -> bool {
        {
            let state = unpoisoned(self.state.lock());
            if state.closed {
                return true;
            }
            self.waiting.store(self.waiting.load(Relaxed) + 1, Relaxed);
        }
        // Outside the lock, so that a queue which hangs here cannot block `close`.
        let ready = !fences.before_sleep() || ready();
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

    /// Meaningful only after [`Fences::after_change`].
    #[inline]
    pub fn any(&self) -> bool {
        self.waiting.load(Relaxed) != 0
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

    /// The caller holds the lock.
    fn uncount_one(&self) -> bool {
        let waiting = self.waiting.load(Relaxed);
        self.waiting.store(waiting.saturating_sub(1), Relaxed);
        waiting > 0
    }
}
