//! The primitives that the waits are built on: the standard ones, or loom's under its models.

#[cfg(not(all(test, croupier_loom)))]
pub use std::{
    sync::{Condvar, Mutex, MutexGuard, atomic},
    thread::yield_now,
};

#[cfg(all(test, croupier_loom))]
pub use loom::{
    sync::{Condvar, Mutex, MutexGuard, atomic},
    thread::yield_now,
};

/// A panic closes its table and is reported there, so poison has nothing to add.
#[inline]
pub fn unpoisoned<T>(result: std::sync::LockResult<T>) -> T {
    result.unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// An asymmetric pair of fences. A light one costs nothing, and is ordered only against a heavy one,
/// for which the kernel runs a full fence on every thread of the process.
#[cfg(not(all(test, croupier_loom)))]
pub mod asymmetric {
    use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

    pub use crate::os::kernel::{fence_every_thread as heavy_fence, offers_fences as is_available};

    #[inline(always)]
    pub fn light_fence() {
        // SeqCst: keeps earlier accesses ahead of later ones, for the kernel's fence to fall on either side.
        compiler_fence(SeqCst);
    }
}

/// The same pair as loom can see it. Each thread has a word that only its own light fences and everyone's
/// heavy fences exchange, so those two are ordered one way or the other, and two light ones are not.
#[cfg(all(test, croupier_loom))]
pub mod asymmetric {
    use loom::sync::atomic::{
        AtomicUsize,
        Ordering::{AcqRel, Relaxed, SeqCst},
        fence,
    };

    loom::lazy_static! {
        static ref WORDS: [AtomicUsize; 3] = Default::default();
        // Not loom's atomic, since handing out the words is no part of a model.
        static ref THREADS: std::sync::atomic::AtomicUsize = Default::default();
    }

    loom::thread_local!(static THREAD: usize = THREADS.fetch_add(1, Relaxed));

    /// A model asks this before it starts a thread, so that making the words orders nothing.
    pub fn is_available() -> bool {
        THREAD.with(|&thread| thread < WORDS.len())
    }

    pub fn light_fence() {
        THREAD.with(|&thread| WORDS[thread].swap(0, AcqRel));
    }

    pub fn heavy_fence() -> bool {
        fence(SeqCst);
        WORDS.iter().for_each(|word| _ = word.swap(0, AcqRel));
        fence(SeqCst);
        true
    }
}

/// Explores a loom model. `LOOM_MAX_PREEMPTIONS` raises the bound, which is otherwise set to keep it within seconds.
#[cfg(all(test, croupier_loom))]
pub fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.max(Some(preemptions));
    builder.check(move || {
        assert!(asymmetric::is_available());
        model();
    });
}
