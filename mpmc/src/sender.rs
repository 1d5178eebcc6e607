//! The sending end.

use std::{
    collections::VecDeque,
    fmt,
    future::poll_fn,
    time::{Duration, Instant},
};

use crate::{
    SendError, SendTimeoutError, TrySendError,
    cursors::Cursors,
    ring::Producer,
    waiter::{Call, Need, Waiter},
};

/// A sending end of a channel. Clone it for each thread or task that sends.
///
/// The channel closes to the receivers once every sender has been dropped. They still get what it holds.
pub struct Sender<T> {
    producer: Producer<T>,
    waiter: Waiter,
}

impl<T> Sender<T> {
    pub(crate) fn new(producer: Producer<T>) -> Sender<T> {
        Sender { waiter: Waiter::new(Need::Room, producer.cursors()), producer }
    }

    /// Sends `item`, and blocks for as long as the channel is full.
    ///
    /// # Errors
    ///
    /// Hands the item back if every receiver has been dropped.
    ///
    /// ```
    /// let (mut tx, rx) = croupier_mpmc::bounded(4);
    /// assert_eq!(tx.send(1), Ok(()));
    /// drop(rx);
    /// assert_eq!(tx.send(2), Err(croupier_mpmc::SendError(2)));
    /// ```
    #[inline]
    pub fn send(&mut self, item: T) -> Result<(), SendError<T>> {
        self.producer.try_send(item).or_else(|refusal| self.block(refusal, None).map_err(without_its_cause))
    }

    /// Sends `item` if there is room now. It never waits for another thread to finish with a slot, so while a
    /// receive is running it may say full though that receive has made room.
    ///
    /// # Errors
    ///
    /// Hands the item back if the channel is full, or if every receiver has been dropped.
    ///
    /// ```
    /// let (mut tx, _rx) = croupier_mpmc::bounded(1);
    /// assert_eq!(tx.try_send(1), Ok(()));
    /// assert_eq!(tx.try_send(2), Err(croupier_mpmc::TrySendError::Full(2)));
    /// ```
    #[inline]
    pub fn try_send(&mut self, item: T) -> Result<(), TrySendError<T>> {
        self.producer.try_send(item)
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
    /// let (mut tx, _rx) = croupier_mpmc::bounded(1);
    /// let limit = std::time::Duration::from_millis(1);
    /// assert_eq!(tx.send_timeout(1, limit), Ok(()));
    /// assert_eq!(tx.send_timeout(2, limit), Err(SendTimeoutError::Timeout(2)));
    /// ```
    pub fn send_timeout(&mut self, item: T, limit: Duration) -> Result<(), SendTimeoutError<T>> {
        let sent =
            self.try_send(item).or_else(|refusal| self.block(refusal, Instant::now().checked_add(limit)));
        sent.map_err(|refusal| match refusal {
            TrySendError::Full(item) => SendTimeoutError::Timeout(item),
            TrySendError::Disconnected(item) => SendTimeoutError::Disconnected(item),
        })
    }

    /// Sends `item`, and is pending for as long as the channel is full. It works on any runtime.
    ///
    /// It is safe to cancel: if the future is dropped before it is ready, it has sent nothing, and the item is
    /// dropped with it.
    ///
    /// # Errors
    ///
    /// Hands the item back if every receiver has been dropped.
    ///
    /// ```
    /// async fn count(mut tx: croupier_mpmc::Sender<u32>) {
    ///     for number in 0.. {
    ///         if tx.send_async(number).await.is_err() {
    ///             break;
    ///         }
    ///     }
    /// }
    /// ```
    #[inline]
    pub async fn send_async(&mut self, item: T) -> Result<(), SendError<T>> {
        let Err(refusal) = self.producer.try_send(item) else { return Ok(()) };
        let mut pending =
            Pending { waiter: &mut self.waiter, sending: Sending::after(refusal, &mut self.producer) };
        if !pending.sending.is_settled() {
            poll_fn(|context| pending.waiter.poll(&mut pending.sending, context)).await;
        }
        pending.sending.outcome().map_err(without_its_cause)
    }

    /// Moves as many items as there is room for from the front of `items`, without waiting, and says how many. No
    /// other sender's item comes between them. It moves none if every receiver has been dropped.
    ///
    /// ```
    /// let (mut tx, _rx) = croupier_mpmc::bounded(2);
    /// let mut items = std::collections::VecDeque::from([1, 2, 3]);
    /// assert_eq!(tx.try_send_many(&mut items), 2);
    /// assert_eq!(items, [3]);
    /// ```
    #[inline]
    pub fn try_send_many(&mut self, items: &mut VecDeque<T>) -> usize {
        self.producer.try_send_many(items)
    }

    /// How many items the channel holds. This is exact while no call is running.
    pub fn len(&self) -> usize {
        self.producer.cursors().len()
    }

    /// Whether [`len`](Sender::len) is 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many items the channel can hold.
    pub fn capacity(&self) -> usize {
        self.producer.cursors().capacity
    }

    /// Whether every receiver has been dropped.
    pub fn is_closed(&self) -> bool {
        self.producer.cursors().senders.state().is_closed()
    }

    #[cold]
    #[inline(never)]
    fn block(&mut self, refusal: TrySendError<T>, deadline: Option<Instant>) -> Result<(), TrySendError<T>> {
        let mut sending = Sending::after(refusal, &mut self.producer);
        if !sending.is_settled() {
            self.waiter.block(&mut sending, deadline);
        }
        sending.outcome()
    }
}

/// For a call with no time limit, which can fail only because the channel is closed.
fn without_its_cause<T>(
    (TrySendError::Full(item) | TrySendError::Disconnected(item)): TrySendError<T>,
) -> SendError<T> {
    SendError(item)
}

/// A send that has been refused at least once.
struct Sending<'a, T> {
    producer: &'a mut Producer<T>,
    /// The last refusal, with the item, until it has been sent.
    refusal: Option<TrySendError<T>>,
}

impl<'a, T> Sending<'a, T> {
    fn after(refusal: TrySendError<T>, producer: &'a mut Producer<T>) -> Sending<'a, T> {
        Sending { producer, refusal: Some(refusal) }
    }

    fn is_settled(&self) -> bool {
        !matches!(self.refusal, Some(TrySendError::Full(_)))
    }

    fn outcome(&mut self) -> Result<(), TrySendError<T>> {
        self.refusal.take().map_or(Ok(()), Err)
    }
}

impl<T> Call for Sending<'_, T> {
    fn cursors(&self) -> &Cursors {
        self.producer.cursors()
    }

    fn attempt(&mut self) -> bool {
        if let Some(refusal) = self.refusal.take() {
            self.refusal = self.producer.try_send(without_its_cause(refusal).0).err();
        }
        self.is_settled()
    }
}

/// A send that a task awaits. It gives up its place among the sleepers however it ends.
struct Pending<'a, T> {
    waiter: &'a mut Waiter,
    sending: Sending<'a, T>,
}

impl<T> Drop for Pending<'_, T> {
    fn drop(&mut self) {
        self.waiter.leave(self.sending.cursors());
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Sender<T> {
        Sender::new(self.producer.clone())
    }
}

impl<T> Drop for Sender<T> {
    /// A future that was forgotten has left its place among the sleepers behind.
    fn drop(&mut self) {
        self.waiter.leave(self.producer.cursors());
    }
}

impl<T> fmt::Debug for Sender<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Sender").field("len", &self.len()).field("capacity", &self.capacity()).finish()
    }
}
