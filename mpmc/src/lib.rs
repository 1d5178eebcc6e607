#![doc = include_str!("../README.md")]

mod channel;
mod error;
mod memory;
#[cfg(all(test, mpmc_loom))]
mod models;
mod queue;
mod receiver;
mod sender;
mod sync;
mod unwind;
mod wait;

pub use error::{RecvError, RecvTimeoutError, SendError, SendTimeoutError, TryRecvError, TrySendError};
use queue::{Queue, Storage};
pub use receiver::{IntoIter, Receiver, RecvFuture};
pub use sender::{SendFuture, Sender};

/// Opens a channel that holds at most `capacity` items. Its memory follows the number that it does hold.
///
/// # Panics
///
/// If `capacity` is 0.
///
/// ```
/// let (tx, rx) = croupier_mpmc::bounded(1);
/// assert!(tx.try_send('a').is_ok() && tx.try_send('b').is_err());
/// assert_eq!(rx.recv(), Ok('a'));
/// ```
#[must_use]
#[track_caller]
pub fn bounded<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    open(Some(capacity), Storage::Elastic)
}

/// Opens a channel that holds any number of items, so that a send never waits.
///
/// ```
/// let (tx, rx) = croupier_mpmc::unbounded();
/// (0..1_000).for_each(|number| tx.send(number).unwrap());
/// assert_eq!((rx.len(), rx.capacity()), (1_000, None));
/// ```
#[must_use]
pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    open(None, Storage::Elastic)
}

/// Opens a channel that holds at most `capacity` items, and allocates all of its memory now.
///
/// No later call allocates, unless over 64 wait on one side at once. The price is that it is not lock-free: a call may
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
    open(Some(capacity), Storage::Fixed)
}

#[track_caller]
fn open<T>(bound: Option<usize>, storage: Storage) -> (Sender<T>, Receiver<T>) {
    let capacity = bound.unwrap_or(usize::MAX);
    assert!(capacity > 0, "a channel needs a capacity of at least 1");
    let Some(queue) = Queue::new(capacity, storage) else {
        panic!("a channel with a capacity of {capacity} does not fit in memory");
    };
    let (sending, receiving) = channel::open(queue, bound.is_some(), storage);
    (Sender::new(sending), Receiver::new(receiving))
}
