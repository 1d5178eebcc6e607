//! The receiving end.

use std::{
    fmt,
    future::Future,
    iter::FusedIterator,
    pin::Pin,
    task::{Context, Poll},
    time::{Duration, Instant},
};

use crate::{
    channel::{Channel, End},
    error::{RecvError, RecvTimeoutError, TryRecvError},
    queue::Refusal,
    wait::{self, Attempt, LatestFuture, Need, TaskWait},
};

/// A receiving end of a channel. Share it by reference, or clone it; each item goes to one call.
///
/// The last receiver to be dropped closes the channel to the senders, and drops the items that it holds.
pub struct Receiver<T> {
    end: End<T, false>,
    latest: LatestFuture,
}

impl<T> Receiver<T> {
    pub(crate) fn new(end: End<T, false>) -> Receiver<T> {
        Receiver { end, latest: LatestFuture::new() }
    }

    #[inline(always)]
    fn channel(&self) -> &Channel<T> {
        self.end.channel()
    }

    /// Receives the oldest item, and blocks for as long as there is none.
    ///
    /// # Errors
    ///
    /// Fails once the channel is empty and every sender has been dropped.
    ///
    /// ```
    /// let (tx, rx) = croupier_mpmc::bounded(4);
    /// std::thread::spawn(move || tx.send(1));
    /// assert_eq!(rx.recv(), Ok(1));
    /// assert_eq!(rx.recv(), Err(croupier_mpmc::RecvError));
    /// ```
    #[inline]
    pub fn recv(&self) -> Result<T, RecvError> {
        match self.channel().receive_quickly() {
            Some(item) => Ok(item),
            None => self.block(None, Channel::receive_now).or(Err(RecvError)),
        }
    }

    /// Receives the oldest item if there is one now. It finds the item of any send that has returned.
    ///
    /// # Errors
    ///
    /// Fails if the channel is empty, and says whether every sender has been dropped.
    ///
    /// ```
    /// let (tx, rx) = croupier_mpmc::bounded(4);
    /// assert_eq!(rx.try_recv(), Err(croupier_mpmc::TryRecvError::Empty));
    /// tx.send(1).unwrap();
    /// assert_eq!(rx.try_recv(), Ok(1));
    /// ```
    #[inline]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        let received = self.channel().receive_quickly().map_or_else(|| self.channel().receive_now(), Ok);
        received.map_err(|refusal| match refusal {
            Refusal::NotNow => TryRecvError::Empty,
            Refusal::Closed => TryRecvError::Disconnected,
        })
    }

    /// Receives the oldest item, and blocks for at most `limit`. A limit too long for the clock is no limit.
    ///
    /// # Errors
    ///
    /// Fails if the time runs out, or once the channel is empty and every sender has been dropped.
    ///
    /// ```
    /// let (_tx, rx) = croupier_mpmc::bounded::<u32>(4);
    /// let limit = std::time::Duration::from_millis(1);
    /// assert_eq!(rx.recv_timeout(limit), Err(croupier_mpmc::RecvTimeoutError::Timeout));
    /// ```
    pub fn recv_timeout(&self, limit: Duration) -> Result<T, RecvTimeoutError> {
        let wait = || self.block(Instant::now().checked_add(limit), Channel::receive_now);
        self.channel().receive_quickly().map_or_else(wait, Ok).map_err(|refusal| match refusal {
            Refusal::NotNow => RecvTimeoutError::Timeout,
            Refusal::Closed => RecvTimeoutError::Disconnected,
        })
    }

    /// Receives the oldest item, and is pending for as long as there is none. It works on any runtime.
    ///
    /// It is safe to cancel: if the future is dropped before it is ready, it has taken no item, and any wake-up
    /// that it had goes to the next receiver that waits.
    ///
    /// # Errors
    ///
    /// Fails once the channel is empty and every sender has been dropped.
    ///
    /// ```
    /// async fn sum(rx: croupier_mpmc::Receiver<u32>) -> u32 {
    ///     let mut sum = 0;
    ///     while let Ok(number) = rx.recv_async().await {
    ///         sum += number;
    ///     }
    ///     sum
    /// }
    /// ```
    #[inline]
    pub fn recv_async(&self) -> RecvFuture<'_, T> {
        RecvFuture { receiver: self, wait: TaskWait::default() }
    }

    /// Appends up to `most` of the oldest items to `into`, without waiting, and says how many.
    ///
    /// ```
    /// let (tx, rx) = croupier_mpmc::bounded(4);
    /// tx.try_send_many(&mut [1, 2, 3].into());
    /// let mut items = Vec::new();
    /// assert_eq!(rx.try_recv_many(&mut items, 2), 2);
    /// assert_eq!(items, [1, 2]);
    /// ```
    #[inline]
    pub fn try_recv_many(&self, into: &mut Vec<T>, most: usize) -> usize {
        if most == 0 { 0 } else { self.channel().receive_many_now(into, most).unwrap_or(0) }
    }

    /// Blocks until there is an item, appends up to `most` to `into`, and says how many. With a `most` of 0 it gives
    /// `Ok(0)` at once.
    ///
    /// # Errors
    ///
    /// Fails once the channel is empty and every sender has been dropped.
    ///
    /// ```
    /// let (tx, rx) = croupier_mpmc::bounded(4);
    /// std::thread::spawn(move || (0..100).try_for_each(|number| tx.send(number)));
    /// let mut items = Vec::new();
    /// while rx.recv_many(&mut items, 64).is_ok() {}
    /// assert_eq!(items.len(), 100);
    /// ```
    #[inline]
    pub fn recv_many(&self, into: &mut Vec<T>, most: usize) -> Result<usize, RecvError> {
        if most == 0 {
            return Ok(0);
        }
        self.block(None, |channel| channel.receive_many_now(into, most)).or(Err(RecvError))
    }

    /// How many items the channel holds. This is exact while no call is running.
    #[inline]
    pub fn len(&self) -> usize {
        self.channel().queue.len()
    }

    /// Whether [`len`](Receiver::len) is 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many items the channel can hold, or `None` if it is unbounded.
    pub fn capacity(&self) -> Option<usize> {
        self.channel().capacity()
    }

    /// Whether every sender has been dropped. The channel may still hold items.
    pub fn is_closed(&self) -> bool {
        self.channel().is_closed(Need::Item)
    }

    #[cold]
    #[inline(never)]
    fn block<R>(
        &self,
        deadline: Option<Instant>,
        receive: impl FnMut(&Channel<T>) -> Result<R, Refusal>,
    ) -> Result<R, Refusal> {
        let wait =
            |attempt: Attempt| wait::block(self.channel(), Need::Item, &self.latest, attempt, deadline);
        self.channel().settle(Need::Item, receive, wait)
    }
}

/// The future of [`Receiver::recv_async`].
#[must_use = "a future does nothing until it is polled"]
pub struct RecvFuture<'a, T> {
    receiver: &'a Receiver<T>,
    wait: TaskWait,
}

impl<T> Future for RecvFuture<'_, T> {
    type Output = Result<T, RecvError>;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let channel = self.receiver.channel();
        if self.wait.should_yield(channel, Need::Item, context) {
            return Poll::Pending;
        }
        let received = match channel.receive_quickly() {
            Some(item) => Ok(item),
            None => std::task::ready!(self.poll_for_an_item(context)),
        };
        self.leave();
        Poll::Ready(received)
    }
}

impl<T> RecvFuture<'_, T> {
    #[cold]
    #[inline(never)]
    fn poll_for_an_item(&mut self, context: &Context) -> Poll<Result<T, RecvError>> {
        let RecvFuture { receiver, wait } = self;
        let poll =
            |attempt: Attempt| wait.poll(receiver.channel(), Need::Item, &receiver.latest, attempt, context);
        match receiver.channel().settle(Need::Item, Channel::receive_now, poll) {
            Err(Refusal::NotNow) => Poll::Pending,
            settled => Poll::Ready(settled.or(Err(RecvError))),
        }
    }

    #[inline(always)]
    fn leave(&mut self) {
        self.wait.leave(self.receiver.channel(), Need::Item, &self.receiver.latest);
    }
}

impl<T> Drop for RecvFuture<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.leave();
    }
}

impl<T> fmt::Debug for RecvFuture<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("RecvFuture").field(self.receiver).finish()
    }
}

impl<T> Clone for Receiver<T> {
    #[inline]
    fn clone(&self) -> Receiver<T> {
        Receiver::new(self.end.clone())
    }
}

impl<T> Drop for Receiver<T> {
    /// A future that was forgotten has left its place among the sleepers behind.
    #[inline]
    fn drop(&mut self) {
        self.latest.displace(self.channel(), Need::Item);
    }
}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Receiver").field("len", &self.len()).field("capacity", &self.capacity()).finish()
    }
}

/// An iterator that blocks for each item, and ends once the channel is empty and every sender has been dropped.
pub struct IntoIter<T>(Receiver<T>);

impl<T> IntoIterator for Receiver<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self)
    }
}

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.recv().ok()
    }
}

impl<T> FusedIterator for IntoIter<T> {}

impl<T> fmt::Debug for IntoIter<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("IntoIter").field(&self.0).finish()
    }
}
