//! Telling a queue's panic from the harness's own, at no cost until there is one.

use std::cell::Cell;

thread_local!(static QUEUE_PANICKED: Cell<bool> = const { Cell::new(false) });

/// A guard that is dropped only if a call into a queue unwinds, and then notes that on this thread.
pub struct Unwinding;

impl Drop for Unwinding {
    fn drop(&mut self) {
        QUEUE_PANICKED.set(true);
    }
}

/// Goes round every call into a queue's code. A closure could keep that call from being inlined.
#[macro_export]
macro_rules! in_queue {
    ($call:expr) => {{
        let unwinding = $crate::adapter::Unwinding;
        let result = $call;
        std::mem::forget(unwinding);
        result
    }};
}

pub use in_queue;

/// Whether the panic that this thread has just caught came out of a queue.
pub fn queue_panicked() -> bool {
    QUEUE_PANICKED.take()
}
