//! The receiving end.

use std::{
    panic::{RefUnwindSafe, UnwindSafe},
    sync::Arc,
    time::{Duration, Instant},
};

use crate::{
    debug::opaque_debug,
    end::End,
    error::{RecvError, RecvTimeoutError, TryRecvError},
    flavour::{Buffered, Rendezvous, Timer},
    queue::Refusal,
    wait::{self, Attempt, Limit, Need},
};

/// A receiving end of a channel. Share it by reference, or clone it; each item goes to one call.
///
/// The last receiver to be dropped closes the channel to the senders, and drops the items that it holds.
pub struct Receiver<T>(pub(crate) Flavour<T>);

pub enum Flavour<T> {
    Buffered(End<Buffered<T>, false>),
    Rendezvous(End<Rendezvous<T>, false>),
    Timer(Arc<Timer<T>>),
    Never,
}

impl<T> UnwindSafe for Receiver<T> {}
impl<T> RefUnwindSafe for Receiver<T> {}

impl<T> Receiver<T> {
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
        match self.receive_quickly() {
            Some(item) => Ok(item),
            None => self.receive_within(Limit::Forever).or(Err(RecvError)),
        }
    }

    /// Receives the oldest item if there is one now. It finds the item of any send that has returned, and on a
    /// rendezvous that of a send which is waiting.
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
        let received = self.receive_quickly().map_or_else(|| self.receive_now(), Ok);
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
        self.receive_quickly().map_or_else(|| self.receive_timed(Limit::after(limit)), Ok)
    }

    /// As [`recv_timeout`](Receiver::recv_timeout), until `deadline`. It tries once even if that has passed.
    ///
    /// # Errors
    ///
    /// Fails if the time runs out, or once the channel is empty and every sender has been dropped.
    pub fn recv_deadline(&self, deadline: Instant) -> Result<T, RecvTimeoutError> {
        self.receive_quickly().map_or_else(|| self.receive_timed(Limit::Until(deadline)), Ok)
    }

    /// Appends up to `most` of the oldest items to `into`, without waiting, and says how many. A rendezvous or a timer
    /// gives one at a time.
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
        let received = match &self.0 {
            _ if most == 0 => Ok(0),
            Flavour::Buffered(end) => end.receive_many_now(into, most),
            _ => self.receive_now().map(|item| append(into, item)),
        };
        received.unwrap_or(0)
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
        let received = match &self.0 {
            _ if most == 0 => Ok(0),
            Flavour::Buffered(end) => {
                block(end, Limit::Forever, |channel| channel.receive_many_now(into, most))
            }
            _ => self.receive_within(Limit::Forever).map(|item| append(into, item)),
        };
        received.or(Err(RecvError))
    }

    /// How many items the channel holds. This is exact while no call is running.
    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Flavour::Buffered(end) => end.len(),
            Flavour::Rendezvous(end) => end.len(),
            Flavour::Timer(timer) => timer.is_due().into(),
            Flavour::Never => 0,
        }
    }

    /// Whether [`len`](Receiver::len) is 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether it holds as many items as it can, as a rendezvous always does.
    pub fn is_full(&self) -> bool {
        match &self.0 {
            Flavour::Buffered(end) => end.is_full(),
            Flavour::Timer(timer) => timer.is_due(),
            Flavour::Rendezvous(_) | Flavour::Never => true,
        }
    }

    /// How many items the channel can hold, or `None` if it is unbounded.
    pub fn capacity(&self) -> Option<usize> {
        match &self.0 {
            Flavour::Buffered(end) => end.capacity(),
            Flavour::Timer(_) => Some(1),
            Flavour::Rendezvous(_) | Flavour::Never => Some(0),
        }
    }

    /// Whether every sender has been dropped. The channel may still hold items. A timer never closes.
    pub fn is_closed(&self) -> bool {
        match &self.0 {
            Flavour::Buffered(end) => end.is_closed(Need::Item),
            Flavour::Rendezvous(end) => end.is_closed(Need::Item),
            Flavour::Timer(_) | Flavour::Never => false,
        }
    }

    /// Whether both receive from one channel. Every [`never`](crate::never) counts as the same.
    pub fn same_channel(&self, other: &Receiver<T>) -> bool {
        match (&self.0, &other.0) {
            (Flavour::Buffered(one), Flavour::Buffered(other)) => one.is_of_the_same_channel(other),
            (Flavour::Rendezvous(one), Flavour::Rendezvous(other)) => one.is_of_the_same_channel(other),
            (Flavour::Timer(one), Flavour::Timer(other)) => Arc::ptr_eq(one, other),
            (Flavour::Never, Flavour::Never) => true,
            _ => false,
        }
    }

    /// Receives an item if that takes no more than the usual steps. `None` means nothing.
    #[inline(always)]
    pub(crate) fn receive_quickly(&self) -> Option<T> {
        match &self.0 {
            Flavour::Buffered(end) => end.receive_quickly(),
            _ => None,
        }
    }

    #[inline]
    fn receive_now(&self) -> Result<T, Refusal> {
        match &self.0 {
            Flavour::Buffered(end) => end.receive_now(),
            _ => self.receive_within(Limit::Now),
        }
    }

    fn receive_timed(&self, limit: Limit) -> Result<T, RecvTimeoutError> {
        self.receive_within(limit).map_err(|refusal| match refusal {
            Refusal::NotNow => RecvTimeoutError::Timeout,
            Refusal::Closed => RecvTimeoutError::Disconnected,
        })
    }

    #[cold]
    #[inline(never)]
    fn receive_within(&self, limit: Limit) -> Result<T, Refusal> {
        match &self.0 {
            Flavour::Buffered(end) => block(end, limit, Buffered::receive_now),
            Flavour::Rendezvous(end) => {
                let mut item = None;
                end.exchange(Need::Item, &mut item, limit).and(item.ok_or(Refusal::NotNow))
            }
            Flavour::Timer(timer) => timer.receive(limit),
            Flavour::Never => {
                while !limit.is_over() {
                    wait::park(limit.deadline());
                }
                Err(Refusal::NotNow)
            }
        }
    }
}

/// Gives the size of this batch of one.
pub fn append<T>(into: &mut Vec<T>, item: T) -> usize {
    into.push(item);
    1
}

fn block<T, R>(
    end: &End<Buffered<T>, false>,
    limit: Limit,
    receive: impl FnMut(&Buffered<T>) -> Result<R, Refusal>,
) -> Result<R, Refusal> {
    end.settle(Need::Item, receive, |attempt: Attempt| wait::block(end.side(), attempt, limit.deadline()))
}

impl<T> Clone for Receiver<T> {
    #[inline]
    fn clone(&self) -> Receiver<T> {
        Receiver(match &self.0 {
            Flavour::Buffered(end) => Flavour::Buffered(end.clone()),
            Flavour::Rendezvous(end) => Flavour::Rendezvous(end.clone()),
            Flavour::Timer(timer) => Flavour::Timer(timer.clone()),
            Flavour::Never => Flavour::Never,
        })
    }
}

opaque_debug!(Receiver<T> for T);
