//! The primitives that the channel is built on: the standard ones, or loom's under its models.

#[cfg(all(test, mpmc_loom))]
pub use self::modelled::*;
#[cfg(not(all(test, mpmc_loom)))]
pub use self::standard::*;

/// Whether this is a model, which has no clock and must explore every poll.
pub const IS_MODELLED: bool = cfg!(all(test, mpmc_loom));

/// A value with cache lines of its own. CPUs fetch them in pairs.
#[repr(align(128))]
pub struct Padded<T>(pub T);

#[cfg(not(all(test, mpmc_loom)))]
mod standard {
    pub use std::{
        sync::{Arc, Mutex, MutexGuard, atomic},
        thread,
    };

    /// The standard cell, with the calls of loom's.
    pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        #[inline(always)]
        pub fn new(value: T) -> UnsafeCell<T> {
            UnsafeCell(std::cell::UnsafeCell::new(value))
        }

        #[inline(always)]
        pub fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
            access(self.0.get())
        }
    }

    /// Stands between a `SeqCst` write and a `SeqCst` read, which the language already keeps in order.
    #[inline(always)]
    pub fn between_seq_cst_accesses() {}
}

#[cfg(all(test, mpmc_loom))]
mod modelled {
    pub use loom::{
        cell::UnsafeCell,
        sync::{Arc, Mutex, MutexGuard, atomic},
    };

    /// Loom's own `unpark` also wakes a thread that waits for a lock, so parking is built on a condition variable.
    pub mod thread {
        use std::{cell::Cell, sync::Arc};

        use loom::sync::{Condvar, Mutex};

        #[derive(Clone, Default)]
        pub struct Thread(Arc<(Mutex<bool>, Condvar)>);

        loom::thread_local! {
            static CURRENT: Thread = Thread::default();
            static YIELDS: Cell<u32> = Cell::new(0);
        }

        impl Thread {
            pub fn unpark(&self) {
                *self.0.0.lock().unwrap() = true;
                self.0.1.notify_one();
            }
        }

        pub fn current() -> Thread {
            CURRENT.with(Thread::clone)
        }

        pub fn park() {
            let Thread(shared) = current();
            let mut is_unparked = shared.0.lock().unwrap();
            while !std::mem::take(&mut *is_unparked) {
                is_unparked = shared.1.wait(is_unparked).unwrap();
            }
        }

        /// Two threads could yield to each other for ever, so after a few yields a run is only played out.
        pub fn yield_now() {
            if YIELDS.with(|yields| yields.replace(yields.get() + 1)) >= 2 {
                loom::skip_branch();
            }
            loom::thread::yield_now();
        }
    }

    /// Loom takes `SeqCst` accesses for `AcqRel` ones, and orders only fences.
    pub fn between_seq_cst_accesses() {
        atomic::fence(atomic::Ordering::SeqCst);
    }
}
