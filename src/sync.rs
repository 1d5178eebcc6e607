//! The primitives that the waits are built on: the standard ones, or loom's under its models.

#[cfg(all(test, croupier_loom))]
pub use loom::sync::Condvar;
#[cfg(all(test, croupier_loom))]
pub use loom::sync::Mutex;
#[cfg(all(test, croupier_loom))]
pub use loom::sync::MutexGuard;
#[cfg(all(test, croupier_loom))]
pub use loom::sync::atomic;
#[cfg(all(test, croupier_loom))]
pub use loom::thread::yield_now;
#[cfg(not(all(test, croupier_loom)))]
pub use std::sync::Condvar;
#[cfg(not(all(test, croupier_loom)))]
pub use std::sync::Mutex;
#[cfg(not(all(test, croupier_loom)))]
pub use std::sync::MutexGuard;
#[cfg(not(all(test, croupier_loom)))]
pub use std::sync::atomic;
#[cfg(not(all(test, croupier_loom)))]
pub use std::thread::yield_now;

/// A panic closes its table and is reported there, so poison has nothing to add.
#[inline]
pub fn unpoisoned<T>(result: std::sync::LockResult<T>) -> T {
    result.unwrap_or_else(std::sync::PoisonError::into_inner)
}
