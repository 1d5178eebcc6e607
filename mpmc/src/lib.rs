#![doc = include_str!("../README.md")]

mod debug;
mod end;
mod error;
mod flavour;
mod future;
mod iter;
mod memory;
#[cfg(all(test, mpmc_loom))]
mod models;
mod queue;
mod receiver;
mod select;
mod sender;
mod sync;
mod unwind;
mod wait;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

#[doc(hidden)]
pub use crate::select::macros as __private;
pub use crate::{
    error::*,
    future::*,
    iter::{IntoIter, Iter, TryIter},
    receiver::Receiver,
    select::{Select, SelectedOperation},
    sender::Sender,
};
use crate::{
    flavour::{Buffered, Rendezvous, Timer},
    queue::{Queue, Storage},
};

/// Opens a channel that holds at most `capacity` items. Its memory follows the number that it does hold.
///
/// With a capacity of 0 it is a *rendezvous*: each send waits for a receive, and hands its item over.
///
/// ```
/// let (tx, rx) = croupier_mpmc::bounded(1);
/// assert!(tx.try_send('a').is_ok() && tx.try_send('b').is_err());
/// assert_eq!(rx.recv(), Ok('a'));
/// ```
#[inline]
#[must_use]
pub fn bounded<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    if capacity > 0 {
        return open(Some(capacity), Storage::Elastic);
    }
    let (sending, receiving) = end::open(Rendezvous::new);
    (Sender(sender::Flavour::Rendezvous(sending)), Receiver(receiver::Flavour::Rendezvous(receiving)))
}

/// Opens a channel that holds any number of items, so that a send never waits.
///
/// ```
/// let (tx, rx) = croupier_mpmc::unbounded();
/// (0..1_000).for_each(|number| tx.send(number).unwrap());
/// assert_eq!((rx.len(), rx.capacity()), (1_000, None));
/// ```
#[inline]
#[must_use]
pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    open(None, Storage::Elastic)
}

/// Opens a channel that holds at most `capacity` items, and allocates all of its memory now.
///
/// No later call allocates, but for a `select`, or if over 64 wait on one side at once. The price is that it is not lock-free: a call may
/// wait for another that is stopped halfway through a slot.
///
/// # Panics
///
/// If `capacity` is 0, or so large that its memory cannot be allocated.
///
/// ```
/// let (tx, rx) = croupier_mpmc::preallocated(1_024);
/// tx.send('a').unwrap();
/// assert_eq!(rx.recv(), Ok('a'));
/// ```
#[must_use]
#[track_caller]
pub fn preallocated<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    assert!(capacity > 0, "a preallocated channel needs a capacity of at least 1");
    open(Some(capacity), Storage::Fixed)
}

/// A receiver of one item, which comes after `duration` and is the time at which it was due. It never closes.
///
/// ```
/// let began = std::time::Instant::now();
/// let pause = std::time::Duration::from_millis(2);
/// assert!(croupier_mpmc::after(pause).recv().unwrap() >= began + pause);
/// ```
#[must_use]
pub fn after(duration: Duration) -> Receiver<Instant> {
    timer(Instant::now().checked_add(duration), None)
}

/// A receiver of one item, which is `when` and comes then, or at once if that has passed. It never closes.
#[must_use]
pub fn at(when: Instant) -> Receiver<Instant> {
    timer(Some(when), None)
}

/// A receiver of an item every `period`, which is the time at which it was due. It never closes.
///
/// It holds one item at most. If that is received late, the next is due a whole period later.
#[must_use]
pub fn tick(period: Duration) -> Receiver<Instant> {
    timer(Instant::now().checked_add(period), Some(period))
}

/// A receiver that has no item and never closes, to switch an arm of a [`select!`] off.
#[must_use]
pub const fn never<T>() -> Receiver<T> {
    Receiver(receiver::Flavour::Never)
}

/// A time too far off for the clock never comes.
fn timer(due: Option<Instant>, period: Option<Duration>) -> Receiver<Instant> {
    due.map_or_else(never, |due| Receiver(receiver::Flavour::Timer(Arc::new(Timer::new(due, period)))))
}

#[inline]
#[track_caller]
fn open<T>(bound: Option<usize>, storage: Storage) -> (Sender<T>, Receiver<T>) {
    let capacity = bound.unwrap_or(usize::MAX);
    let Some(queue) = Queue::prepare(capacity, storage) else {
        panic!("a channel with a capacity of {capacity} does not fit in memory");
    };
    ends_of(|| Buffered::new(queue(), bound.is_some(), storage))
}

#[inline]
fn ends_of<T>(make: impl FnOnce() -> Buffered<T>) -> (Sender<T>, Receiver<T>) {
    let (sending, receiving) = end::open(make);
    (Sender(sender::Flavour::Buffered(sending)), Receiver(receiver::Flavour::Buffered(receiving)))
}
