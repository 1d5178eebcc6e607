#![doc = include_str!("../README.md")]

mod backoff;
mod cursors;
mod error;
mod fence;
#[cfg(all(test, mpmc_loom))]
mod models;
mod receiver;
mod ring;
mod sender;
mod side;
mod strangers;
mod sync;
mod unwind;
mod waiter;

pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};

pub use error::SendTimeoutError;
pub use receiver::{IntoIter, Receiver};
pub use sender::Sender;

/// Opens one FIFO for any number of senders and receivers, which holds exactly `capacity` items.
///
/// All of its memory is allocated now. On Linux the first call in a process registers for `membarrier`, which
/// takes some milliseconds if the process already has threads.
///
/// # Panics
///
/// If `capacity` is 0, or so large that its memory cannot be allocated.
///
/// ```
/// let (mut tx, mut rx) = croupier_mpmc::bounded(1);
/// assert!(tx.try_send('a').is_ok() && tx.try_send('b').is_err());
/// assert_eq!(rx.recv(), Ok('a'));
/// ```
#[must_use]
#[track_caller]
pub fn bounded<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    assert!(capacity > 0, "a channel needs a capacity of at least 1");
    let (producer, consumer) = ring::open(capacity, ring::Layout::for_items::<T>(capacity));
    (Sender::new(producer), Receiver::new(consumer))
}
