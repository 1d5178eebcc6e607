//! A waker that sets a flag.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    task::{Wake, Waker},
};

/// SeqCst, so that the next poll sees what it was woken for.
#[derive(Default)]
pub struct WakeFlag(AtomicBool);

impl WakeFlag {
    /// It is a clone, since `will_wake` can take the first of an `Arc`'s wakers for another than its clones.
    pub fn waker(self: &Arc<Self>) -> Waker {
        Waker::from(self.clone()).clone()
    }

    pub fn is_set(&self) -> bool {
        self.0.load(SeqCst)
    }

    /// Clears it, and tells whether it was set.
    pub fn take(&self) -> bool {
        self.0.swap(false, SeqCst)
    }
}

impl Wake for WakeFlag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}
