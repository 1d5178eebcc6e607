//! The sending end.

use std::{
    collections::VecDeque,
    panic::{RefUnwindSafe, UnwindSafe},
    time::{Duration, Instant},
};

use crate::{
    debug::opaque_debug,
    end::End,
    error::{SendError, SendTimeoutError, TrySendError},
    flavour::{Buffered, Rendezvous},
    queue::Refusal,
    wait::{self, Attempt, Limit, Need, Side},
};

/// A sending end of a channel. Share it by reference, or clone it.
///
/// The channel closes to the receivers once every sender has been dropped. They still get what it holds.
pub struct Sender<T>(pub(crate) Flavour<T>);

pub enum Flavour<T> {
    Buffered(End<Buffered<T>, true>),
    Rendezvous(End<Rendezvous<T>, true>),
}

impl<T> UnwindSafe for Sender<T> {}
impl<T> RefUnwindSafe for Sender<T> {}

impl<T> Sender<T> {
    /// Sends `item`, and blocks for as long as the channel is full.
    ///
    /// # Errors
    ///
    /// Hands the item back if every receiver has been dropped.
    ///
    /// ```
    /// let (tx, rx) = croupier_mpmc::bounded(4);
    /// assert_eq!(tx.send(1), Ok(()));
    /// drop(rx);
    /// assert_eq!(tx.send(2), Err(croupier_mpmc::SendError(2)));
    /// ```
    #[inline]
    pub fn send(&self, item: T) -> Result<(), SendError<T>> {
        let Err(item) = self.send_quickly(item) else { return Ok(()) };
        let mut unsent = Some(item);
        self.send_within(&mut unsent, Limit::Forever);
        unsent.map_or(Ok(()), |item| Err(SendError(item)))
    }

    /// Sends `item` if there is room now. Sends that are still running count towards the capacity. A rendezvous has
    /// room while a receiver is waiting.
    ///
    /// # Errors
    ///
    /// Hands the item back if the channel is full, or if every receiver has been dropped.
    ///
    /// ```
    /// let (tx, _rx) = croupier_mpmc::bounded(1);
    /// assert_eq!(tx.try_send(1), Ok(()));
    /// assert_eq!(tx.try_send(2), Err(croupier_mpmc::TrySendError::Full(2)));
    /// ```
    #[inline]
    pub fn try_send(&self, item: T) -> Result<(), TrySendError<T>> {
        let Err(item) = self.send_quickly(item) else { return Ok(()) };
        let mut unsent = Some(item);
        let is_closed = self.send_now(&mut unsent) == Err(Refusal::Closed);
        unsent.map_or(Ok(()), |item| {
            Err(if is_closed { TrySendError::Disconnected(item) } else { TrySendError::Full(item) })
        })
    }

    /// Sends `item`, and blocks for at most `limit`. A limit too long for the clock is no limit.
    ///
    /// # Errors
    ///
    /// Hands the item back if the time runs out, or if every receiver has been dropped.
    ///
    /// ```
    /// use croupier_mpmc::SendTimeoutError;
    ///
    /// let (tx, _rx) = croupier_mpmc::bounded(1);
    /// let limit = std::time::Duration::from_millis(1);
    /// assert_eq!(tx.send_timeout(1, limit), Ok(()));
    /// assert_eq!(tx.send_timeout(2, limit), Err(SendTimeoutError::Timeout(2)));
    /// ```
    pub fn send_timeout(&self, item: T, limit: Duration) -> Result<(), SendTimeoutError<T>> {
        self.send_quickly(item).or_else(|item| self.send_timed(item, Limit::after(limit)))
    }

    /// As [`send_timeout`](Sender::send_timeout), until `deadline`. It tries once even if that has passed.
    ///
    /// # Errors
    ///
    /// Hands the item back if the time runs out, or if every receiver has been dropped.
    pub fn send_deadline(&self, item: T, deadline: Instant) -> Result<(), SendTimeoutError<T>> {
        self.send_quickly(item).or_else(|item| self.send_timed(item, Limit::Until(deadline)))
    }

    /// Moves as many items as there is room for from the front of `items`, without waiting, and says how many. It
    /// moves none if every receiver has been dropped.
    ///
    /// ```
    /// let (tx, _rx) = croupier_mpmc::bounded(2);
    /// let mut items = std::collections::VecDeque::from([1, 2, 3]);
    /// assert_eq!(tx.try_send_many(&mut items), 2);
    /// assert_eq!(items, [3]);
    /// ```
    #[inline]
    pub fn try_send_many(&self, items: &mut VecDeque<T>) -> usize {
        if let Flavour::Buffered(end) = &self.0 {
            return end.send_many_now(items);
        }
        let offered = items.len();
        while let Some(item) = items.pop_front() {
            if let Err(refusal) = self.try_send(item) {
                items.push_front(refusal.into_inner());
                break;
            }
        }
        offered - items.len()
    }

    /// How many items the channel holds. This is exact while no call is running.
    pub fn len(&self) -> usize {
        match &self.0 {
            Flavour::Buffered(end) => end.len(),
            Flavour::Rendezvous(end) => end.len(),
        }
    }

    /// Whether [`len`](Sender::len) is 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether it holds as many items as it can, as a rendezvous always does.
    pub fn is_full(&self) -> bool {
        match &self.0 {
            Flavour::Buffered(end) => end.is_full(),
            Flavour::Rendezvous(_) => true,
        }
    }

    /// How many items the channel can hold, or `None` if it is unbounded.
    pub fn capacity(&self) -> Option<usize> {
        match &self.0 {
            Flavour::Buffered(end) => end.capacity(),
            Flavour::Rendezvous(_) => Some(0),
        }
    }

    /// Whether every receiver has been dropped.
    pub fn is_closed(&self) -> bool {
        match &self.0 {
            // A sender lives, so it was the receivers that closed the queue.
            Flavour::Buffered(end) => end.queue.is_closed(),
            Flavour::Rendezvous(end) => end.is_closed(Need::Room),
        }
    }

    /// Whether both send into one channel.
    pub fn same_channel(&self, other: &Sender<T>) -> bool {
        match (&self.0, &other.0) {
            (Flavour::Buffered(one), Flavour::Buffered(other)) => one.is_of_the_same_channel(other),
            (Flavour::Rendezvous(one), Flavour::Rendezvous(other)) => one.is_of_the_same_channel(other),
            _ => false,
        }
    }

    #[inline(always)]
    pub(crate) fn side(&self) -> Side<'_> {
        match &self.0 {
            Flavour::Buffered(end) => end.side(),
            Flavour::Rendezvous(end) => end.side(),
        }
    }

    /// Sends `item` if that takes no more than the usual steps. A refusal means nothing.
    #[inline(always)]
    fn send_quickly(&self, item: T) -> Result<(), T> {
        match &self.0 {
            Flavour::Buffered(end) => end.send_quickly(item),
            Flavour::Rendezvous(_) => Err(item),
        }
    }

    #[inline(never)]
    fn send_now(&self, unsent: &mut Option<T>) -> Result<(), Refusal> {
        match &self.0 {
            Flavour::Buffered(end) => end.send_now(unsent),
            Flavour::Rendezvous(end) => end.exchange(Need::Room, unsent, Limit::Now),
        }
    }

    fn send_timed(&self, item: T, limit: Limit) -> Result<(), SendTimeoutError<T>> {
        let mut unsent = Some(item);
        let is_closed = self.send_within(&mut unsent, limit);
        let error = if is_closed { SendTimeoutError::Disconnected } else { SendTimeoutError::Timeout };
        unsent.map(error).map_or(Ok(()), Err)
    }

    /// Tells whether the channel was closed.
    #[cold]
    #[inline(never)]
    fn send_within(&self, unsent: &mut Option<T>, limit: Limit) -> bool {
        let outcome = match &self.0 {
            Flavour::Buffered(end) => {
                let wait = |attempt: Attempt| wait::block(end.side(), attempt, limit.deadline());
                end.settle(Need::Room, |channel| channel.send_now(unsent), wait)
            }
            Flavour::Rendezvous(end) => end.exchange(Need::Room, unsent, limit),
        };
        outcome == Err(Refusal::Closed)
    }
}

impl<T> Clone for Sender<T> {
    #[inline]
    fn clone(&self) -> Sender<T> {
        Sender(match &self.0 {
            Flavour::Buffered(end) => Flavour::Buffered(end.clone()),
            Flavour::Rendezvous(end) => Flavour::Rendezvous(end.clone()),
        })
    }
}

opaque_debug!(Sender<T> for T);
