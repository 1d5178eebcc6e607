//! The primitives that the channel is built on: the standard ones, or loom's under its models.

#[cfg(all(test, mpmc_loom))]
pub(crate) use self::modelled::*;
#[cfg(not(all(test, mpmc_loom)))]
pub(crate) use self::standard::*;

/// Whether this is a model, which has no clock and must explore every poll.
pub const IS_MODELLED: bool = cfg!(all(test, mpmc_loom));

/// A value with cache lines of its own. CPUs fetch them in pairs.
#[repr(align(128))]
pub struct Padded<T>(pub T);

/// No panic under one of our locks leaves anything half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(not(all(test, mpmc_loom)))]
mod standard {
    pub use std::{
        sync::{atomic, Mutex, MutexGuard},
        thread,
    };

    macro_rules! shared_static {
        ($name:ident: $type:ty = $value:expr) => {
            static $name: $type = $value;
        };
    }

    macro_rules! thread_static {
        ($name:ident: $type:ty = $value:expr) => {
            thread_local!(static $name: $type = const { $value });
        };
    }

    pub(crate) use {shared_static, thread_static};

    /// The standard cell, with the calls of loom's.
    #[repr(transparent)]
    pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

    /// Makes fresh memory an empty cell. It is one already, and a value of a large item's size would not fit the stack.
    ///
    /// # Safety
    ///
    /// `place` may be written.
    #[inline(always)]
    pub unsafe fn make_empty<T>(_place: *mut UnsafeCell<std::mem::MaybeUninit<T>>) {}

    impl<T> UnsafeCell<T> {
        #[inline(always)]
        pub fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
            access(self.0.get())
        }
    }

    /// Lets a model check that every use of some memory comes before its freeing. Here it is nothing.
    pub struct Liveness;

    impl Liveness {
        pub fn new() -> Liveness {
            Liveness
        }

        #[inline(always)]
        pub fn touch(&self) {}

        /// Tells whether the memory is really to be freed.
        pub fn end(&self) -> bool {
            true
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
        sync::{atomic, Mutex, MutexGuard},
    };

    macro_rules! shared_static {
        ($name:ident: $type:ty = $value:expr) => {
            loom::lazy_static!(static ref $name: $type = $value;);
        };
    }

    macro_rules! thread_static {
        ($name:ident: $type:ty = $value:expr) => {
            loom::thread_local!(static $name: $type = $value);
        };
    }

    pub(crate) use {shared_static, thread_static};

    /// # Safety
    ///
    /// `place` may be written.
    pub unsafe fn make_empty<T>(place: *mut UnsafeCell<std::mem::MaybeUninit<T>>) {
        // SAFETY: the caller promises that.
        unsafe { place.write(UnsafeCell::new(std::mem::MaybeUninit::uninit())) }
    }

    /// A use reads this cell and the freeing writes it, so loom reports a race unless they are in order.
    pub struct Liveness(UnsafeCell<bool>);

    impl Liveness {
        pub fn new() -> Liveness {
            Liveness(UnsafeCell::new(true))
        }

        pub fn touch(&self) {
            // SAFETY: loom runs one thread at a time.
            assert!(self.0.with(|is_alive| unsafe { *is_alive }), "used after it was freed");
        }

        /// The memory is kept, so that a later use is seen, and so that no run depends on which address comes next.
        pub fn end(&self) -> bool {
            // SAFETY: as above.
            assert!(self.0.with_mut(|is_alive| unsafe { is_alive.replace(false) }), "freed twice");
            false
        }
    }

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
                *self.0 .0.lock().unwrap() = true;
                self.0 .1.notify_one();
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
