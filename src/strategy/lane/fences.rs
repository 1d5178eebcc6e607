//! The pair of fences between a thread that changes a queue and one that is going to sleep.
//! Either the first sees the sleeper, or the sleeper sees the change.

use std::sync::atomic::compiler_fence;

use crate::{
    measure::os::kernel,
    strategy::wait::Sleeps,
    sync::atomic::{Ordering::SeqCst, fence},
};

#[derive(Clone, Copy)]
pub enum Fences {
    /// Nobody sleeps.
    Needless,
    /// Each side runs a full fence.
    Symmetric,
    /// The sleeper has the kernel run a fence on every running thread, for some microseconds, so
    /// that a push or a pop need run none.
    Asymmetric,
}

impl Fences {
    pub fn for_waits_that(sleeps: Sleeps) -> Fences {
        match sleeps {
            Sleeps::Never => Fences::Needless,
            Sleeps::Rarely if kernel::offers_fences() => Fences::Asymmetric,
            Sleeps::Rarely | Sleeps::Often => Fences::Symmetric,
        }
    }

    /// Goes between changing the queue and looking for sleepers.
    #[inline(always)]
    pub fn after_change(self) {
        // SeqCst: pairs with `before_sleep`.
        match self {
            Fences::Symmetric => fence(SeqCst),
            Fences::Asymmetric | Fences::Needless => compiler_fence(SeqCst),
        }
    }

    /// Goes between being counted as a sleeper and the last look at the queue. If it fails, the
    /// thread must stay up.
    #[must_use]
    pub fn before_sleep(self) -> bool {
        // SeqCst: pairs with `after_change`.
        fence(SeqCst);
        matches!(self, Fences::Symmetric) || kernel::fence_every_thread()
    }
}
