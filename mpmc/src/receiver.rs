//! The receiving end.

use std::{
    fmt,
    future::poll_fn,
    iter::FusedIterator,
    time::{Duration, Instant},
};

use crate::{
    RecvError, RecvTimeoutError, TryRecvError,
    cursors::Cursors,
    ring::Consumer,
    waiter::{Call, Need, Waiter},
};

/// A receiving end of a channel. Clone it for each thread or task that receives; each item goes to one of them.
///
/// The last receiver to be dropped closes the channel to the senders, and drops the items that it holds.
pub struct Receiver<T> {
    consumer: Consumer<T>,
    waiter: Waiter,
}

impl<T> Receiver<T> {
    pub(crate) fn new(consumer: Consumer<T>) -> Receiver<T> {
        Receiver { waiter: Waiter::new(Need::Item, consumer.cursors()), consumer }
    }

    /// Receives the oldest item, and blocks for as long as there is none.
    ///
    /// # Errors
    ///
    /// Fails once the channel is empty and every sender has been dropped.
    ///
    /// ```
    /// let (mut tx, mut rx) = croupier_mpmc::bounded(4);
    /// std::thread::spawn(move || tx.send(1));
    /// assert_eq!(rx.recv(), Ok(1));
    /// assert_eq!(rx.recv(), Err(croupier_mpmc::RecvError));
    /// ```
    #[inline]
    pub fn recv(&mut self) -> Result<T, RecvError> {
        self.consumer
            .try_recv()
            .or_else(|refusal| self.block(refusal, None, Consumer::try_recv).or(Err(RecvError)))
    }

    /// Receives the oldest item if there is one now. It never waits for another thread to finish with a slot, so
    /// while one send is running it may say empty though a later send has ended.
    ///
    /// # Errors
    ///
    /// Fails if the channel is empty, and says whether every sender has been dropped.
    ///
    /// ```
    /// let (mut tx, mut rx) = croupier_mpmc::bounded(4);
    /// assert_eq!(rx.try_recv(), Err(croupier_mpmc::TryRecvError::Empty));
    /// tx.send(1).unwrap();
    /// assert_eq!(rx.try_recv(), Ok(1));
    /// ```
    #[inline]
    pub fn try_recv(&mut self) -> Result<T, TryRecvError> {
        self.consumer.try_recv()
    }

    /// Receives the oldest item, and blocks for at most `limit`. A limit too long for the clock is no limit.
    ///
    /// # Errors
    ///
    /// Fails if the time runs out, or once the channel is empty and every sender has been dropped.
    ///
    /// ```
    /// let (_tx, mut rx) = croupier_mpmc::bounded::<u32>(4);
    /// let limit = std::time::Duration::from_millis(1);
    /// assert_eq!(rx.recv_timeout(limit), Err(croupier_mpmc::RecvTimeoutError::Timeout));
    /// ```
    pub fn recv_timeout(&mut self, limit: Duration) -> Result<T, RecvTimeoutError> {
        let received = self
            .try_recv()
            .or_else(|refusal| self.block(refusal, Instant::now().checked_add(limit), Consumer::try_recv));
        received.map_err(|refusal| match refusal {
            TryRecvError::Empty => RecvTimeoutError::Timeout,
            TryRecvError::Disconnected => RecvTimeoutError::Disconnected,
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
    /// async fn sum(mut rx: croupier_mpmc::Receiver<u32>) -> u32 {
    ///     let mut sum = 0;
    ///     while let Ok(number) = rx.recv_async().await {
    ///         sum += number;
    ///     }
    ///     sum
    /// }
    /// ```
    #[inline]
    pub async fn recv_async(&mut self) -> Result<T, RecvError> {
        match self.consumer.try_recv() {
            Err(TryRecvError::Empty) => {}
            settled => return settled.or(Err(RecvError)),
        }
        let pending = Pending { waiter: &mut self.waiter, consumer: &mut self.consumer };
        let poll = |context: &mut std::task::Context| {
            let mut receiving = Receiving::new(pending.consumer, Consumer::try_recv);
            pending.waiter.poll(&mut receiving, context).map(|()| receiving.outcome.or(Err(RecvError)))
        };
        poll_fn(poll).await
    }

    /// Appends up to `most` of the oldest items to `into`, without waiting, and says how many.
    ///
    /// ```
    /// let (mut tx, mut rx) = croupier_mpmc::bounded(4);
    /// tx.try_send_many(&mut [1, 2, 3].into());
    /// let mut items = Vec::new();
    /// assert_eq!(rx.try_recv_many(&mut items, 2), 2);
    /// assert_eq!(items, [1, 2]);
    /// ```
    #[inline]
    pub fn try_recv_many(&mut self, into: &mut Vec<T>, most: usize) -> usize {
        if most == 0 { 0 } else { self.consumer.try_recv_many(into, most).unwrap_or(0) }
    }

    /// Blocks until there is an item, appends up to `most` to `into`, and says how many. With a `most` of 0 it gives
    /// `Ok(0)` at once.
    ///
    /// # Errors
    ///
    /// Fails once the channel is empty and every sender has been dropped.
    ///
    /// ```
    /// let (mut tx, mut rx) = croupier_mpmc::bounded(4);
    /// std::thread::spawn(move || (0..100).try_for_each(|number| tx.send(number)));
    /// let mut items = Vec::new();
    /// while rx.recv_many(&mut items, 64).is_ok() {}
    /// assert_eq!(items.len(), 100);
    /// ```
    #[inline]
    pub fn recv_many(&mut self, into: &mut Vec<T>, most: usize) -> Result<usize, RecvError> {
        if most == 0 {
            return Ok(0);
        }
        let mut attempt = |consumer: &mut Consumer<T>| consumer.try_recv_many(into, most);
        attempt(&mut self.consumer).or_else(|refusal| self.block(refusal, None, attempt)).or(Err(RecvError))
    }

    /// How many items the channel holds. This is exact while no call is running.
    #[inline]
    pub fn len(&self) -> usize {
        self.consumer.cursors().len()
    }

    /// Whether [`len`](Receiver::len) is 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many items the channel can hold.
    pub fn capacity(&self) -> usize {
        self.consumer.cursors().capacity
    }

    /// Whether every sender has been dropped. The channel may still hold items.
    pub fn is_closed(&self) -> bool {
        self.consumer.cursors().receivers.state().is_closed()
    }

    #[cold]
    #[inline(never)]
    fn block<R>(
        &mut self,
        refusal: TryRecvError,
        deadline: Option<Instant>,
        attempt: impl FnMut(&mut Consumer<T>) -> Result<R, TryRecvError>,
    ) -> Result<R, TryRecvError> {
        if refusal == TryRecvError::Disconnected {
            return Err(refusal);
        }
        let mut receiving = Receiving::new(&mut self.consumer, attempt);
        self.waiter.block(&mut receiving, deadline);
        receiving.outcome
    }
}

/// A receive that has found the channel empty at least once.
struct Receiving<'a, T, R, A> {
    consumer: &'a mut Consumer<T>,
    attempt: A,
    outcome: Result<R, TryRecvError>,
}

impl<'a, T, R, A: FnMut(&mut Consumer<T>) -> Result<R, TryRecvError>> Receiving<'a, T, R, A> {
    fn new(consumer: &'a mut Consumer<T>, attempt: A) -> Self {
        Receiving { consumer, attempt, outcome: Err(TryRecvError::Empty) }
    }
}

impl<T, R, A: FnMut(&mut Consumer<T>) -> Result<R, TryRecvError>> Call for Receiving<'_, T, R, A> {
    fn cursors(&self) -> &Cursors {
        self.consumer.cursors()
    }

    fn attempt(&mut self) -> bool {
        self.outcome = (self.attempt)(self.consumer);
        !matches!(self.outcome, Err(TryRecvError::Empty))
    }
}

/// A receive that a task awaits. It gives up its place among the sleepers however it ends.
struct Pending<'a, T> {
    waiter: &'a mut Waiter,
    consumer: &'a mut Consumer<T>,
}

impl<T> Drop for Pending<'_, T> {
    fn drop(&mut self) {
        self.waiter.leave(self.consumer.cursors());
    }
}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Receiver<T> {
        Receiver::new(self.consumer.clone())
    }
}

impl<T> Drop for Receiver<T> {
    /// A future that was forgotten has left its place among the sleepers behind.
    fn drop(&mut self) {
        self.waiter.leave(self.consumer.cursors());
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
