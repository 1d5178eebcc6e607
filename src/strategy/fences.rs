//! The pair of fences between a thread that changes a queue and one that is going to sleep.
//! Either the first sees the sleeper, or the sleeper sees the change.

use std::sync::atomic::compiler_fence;

use crate::{
    measure::os::kernel,
    sync::atomic::{Ordering::SeqCst, fence},
};

#[derive(Clone, Copy)]
pub enum Fences {
    /// Each side runs a full fence.
    Even,
    /// The sleeper has the kernel run a fence on every running thread, for some microseconds, so
    /// that a push or a pop need run none.
    Lopsided,
}

impl Fences {
    pub fn lopsided_if_possible() -> Fences {
        if kernel::offers_fences() { Fences::Lopsided } else { Fences::Even }
    }

    /// Goes between changing the queue and looking for sleepers.
    #[inline(always)]
    pub fn after_change(self) {
        // SeqCst: pairs with `before_sleep`.
        match self {
            Fences::Even => fence(SeqCst),
            Fences::Lopsided => compiler_fence(SeqCst),
        }
    }

    /// Goes between being counted as a sleeper and the last look at the queue. If it fails, the
    /// thread must stay up.
    #[must_use]
    pub fn before_sleep(self) -> bool {
        // SeqCst: pairs with `after_change`.
        fence(SeqCst);
        matches!(self, Fences::Even) || kernel::fence_every_thread()
    }
}
