//! The sending end.

use std::{
    collections::VecDeque,
    fmt,
    future::Future,
    pin::Pin,
    task::{Context, Poll},
    time::{Duration, Instant},
};

use crate::{
    channel::{Channel, End},
    error::{SendError, SendTimeoutError, TrySendError},
    queue::Refusal,
    wait::{self, Attempt, LatestFuture, Need, TaskWait},
};

/// A sending end of a channel. Share it by reference, or clone it.
///
/// The channel closes to the receivers once every sender has been dropped. They still get what it holds.
pub struct Sender<T> {
    end: End<T, true>,
    latest: LatestFuture,
}

impl<T> Sender<T> {
    pub(crate) fn new(end: End<T, true>) -> Sender<T> {
        Sender { end, latest: LatestFuture::new() }
    }

    #[inline(always)]
    fn channel(&self) -> &Channel<T> {
        self.end.channel()
    }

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
        let Err(item) = self.channel().send_quickly(item) else { return Ok(()) };
        let mut unsent = Some(item);
        self.block(&mut unsent, None);
        unsent.map_or(Ok(()), |item| Err(SendError(item)))
    }

    /// Sends `item` if there is room now. Sends that are still running count towards the capacity.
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
        let Err(item) = self.channel().send_quickly(item) else { return Ok(()) };
        let mut unsent = Some(item);
        let is_closed = self.channel().send_now(&mut unsent) == Err(Refusal::Closed);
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
        let Err(item) = self.channel().send_quickly(item) else { return Ok(()) };
        let mut unsent = Some(item);
        let is_closed = self.block(&mut unsent, Instant::now().checked_add(limit));
        unsent.map_or(Ok(()), |item| {
            Err(if is_closed {
                SendTimeoutError::Disconnected(item)
            } else {
                SendTimeoutError::Timeout(item)
            })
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
    /// async fn count(tx: croupier_mpmc::Sender<u32>) {
    ///     for number in 0.. {
    ///         if tx.send_async(number).await.is_err() {
    ///             break;
    ///         }
    ///     }
    /// }
    /// ```
    #[inline]
    pub fn send_async(&self, item: T) -> SendFuture<'_, T> {
        SendFuture { sender: self, item: Some(item), wait: TaskWait::default() }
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
        self.channel().send_many_now(items)
    }

    /// How many items the channel holds. This is exact while no call is running.
    pub fn len(&self) -> usize {
        self.channel().queue.len()
    }

    /// Whether [`len`](Sender::len) is 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many items the channel can hold, or `None` if it is unbounded.
    pub fn capacity(&self) -> Option<usize> {
        self.channel().capacity()
    }

    /// Whether every receiver has been dropped.
    pub fn is_closed(&self) -> bool {
        self.channel().is_closed(Need::Room)
    }

    /// Tells whether the channel was closed.
    #[cold]
    #[inline(never)]
    fn block(&self, unsent: &mut Option<T>, deadline: Option<Instant>) -> bool {
        let wait =
            |attempt: Attempt| wait::block(self.channel(), Need::Room, &self.latest, attempt, deadline);
        self.channel().settle(Need::Room, |channel| channel.send_now(unsent), wait) == Err(Refusal::Closed)
    }
}

/// The future of [`Sender::send_async`].
#[must_use = "a future does nothing until it is polled"]
pub struct SendFuture<'a, T> {
    sender: &'a Sender<T>,
    /// `None` once it is ready.
    item: Option<T>,
    wait: TaskWait,
}

/// The item is only ever moved, and never pinned.
impl<T> Unpin for SendFuture<'_, T> {}

impl<T> Future for SendFuture<'_, T> {
    type Output = Result<(), SendError<T>>;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let channel = self.sender.channel();
        if self.wait.should_yield(channel, Need::Room, context) {
            return Poll::Pending;
        }
        assert!(self.item.is_some(), "a send was polled after it was ready");
        if channel.send_quickly_from(&mut self.item) {
            self.leave();
            return Poll::Ready(Ok(()));
        } else if self.poll_for_room(context) == Err(Refusal::NotNow) {
            return Poll::Pending;
        }
        self.leave();
        Poll::Ready(self.item.take().map_or(Ok(()), |item| Err(SendError(item))))
    }
}

impl<T> SendFuture<'_, T> {
    #[cold]
    #[inline(never)]
    fn poll_for_room(&mut self, context: &Context) -> Result<(), Refusal> {
        let SendFuture { sender, item, wait } = self;
        let poll =
            |attempt: Attempt| wait.poll(sender.channel(), Need::Room, &sender.latest, attempt, context);
        sender.channel().settle(Need::Room, |channel| channel.send_now(item), poll)
    }

    #[inline(always)]
    fn leave(&mut self) {
        self.wait.leave(self.sender.channel(), Need::Room, &self.sender.latest);
    }
}

impl<T> Drop for SendFuture<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.leave();
    }
}

impl<T> fmt::Debug for SendFuture<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("SendFuture").field(self.sender).finish()
    }
}

impl<T> Clone for Sender<T> {
    #[inline]
    fn clone(&self) -> Sender<T> {
        Sender::new(self.end.clone())
    }
}

impl<T> Drop for Sender<T> {
    /// A future that was forgotten has left its place among the sleepers behind.
    #[inline]
    fn drop(&mut self) {
        self.latest.displace(self.channel(), Need::Room);
    }
}

impl<T> fmt::Debug for Sender<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Sender").field("len", &self.len()).field("capacity", &self.capacity()).finish()
    }
}
