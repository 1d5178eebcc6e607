//! The primitives that the waits are built on: the standard ones, or loom's under its models.

#[cfg(all(test, croupier_loom))]
pub use loom::{
    sync::{Condvar, Mutex, MutexGuard, atomic},
    thread::yield_now,
};
#[cfg(not(all(test, croupier_loom)))]
pub use std::{
    sync::{Condvar, Mutex, MutexGuard, atomic},
    thread::yield_now,
};

/// A panic closes its table and is reported there, so poison has nothing to add.
#[inline]
pub fn unpoisoned<T>(result: std::sync::LockResult<T>) -> T {
    result.unwrap_or_else(std::sync::PoisonError::into_inner)
}
