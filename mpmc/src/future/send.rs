//! How a task sends, and waits for room.

use std::{
    future::Future,
    pin::Pin,
    task::{Context, Poll},
};

use crate::{
    debug::opaque_debug,
    error::SendError,
    flavour::Booking,
    queue::Refusal,
    sender::{Flavour, Sender},
    wait::{Attempt, Need, TaskWait},
};

impl<T> Sender<T> {
    /// Sends `item`, and is pending for as long as the channel is full.
    ///
    /// If it is cancelled, by being dropped before it is ready, the item is dropped with it and nothing has been sent.
    /// Only on a rendezvous may a receiver have taken the item since the last poll.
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
        SendFuture { sender: self, sending: Sending::new(Some(item)) }
    }

    /// Is pending until there is room, so that a task can wait without giving up its item. Cancelling it does nothing.
    ///
    /// It reserves no place. So a [`try_send`](Sender::try_send) that follows can still fail if another sender comes
    /// first, or on a rendezvous if the receiver stops waiting.
    ///
    /// # Errors
    ///
    /// Fails if every receiver has been dropped.
    ///
    /// ```
    /// async fn send_the_newest(tx: &croupier_mpmc::Sender<u32>, newest: impl Fn() -> u32) {
    ///     while tx.ready_async().await.is_ok() && tx.try_send(newest()).is_err() {}
    /// }
    /// ```
    pub fn ready_async(&self) -> ReadyFuture<'_, T> {
        ReadyFuture { sender: self, sending: Sending::new(None) }
    }
}

/// The state of a task's send. If it is dropped while pending, `leave` must come first.
pub(super) struct Sending<T> {
    pub item: Option<T>,
    wait: TaskWait,
    booking: Option<Booking<T>>,
}

/// The item is only ever moved, and never pinned.
impl<T> Unpin for Sending<T> {}

impl<T> Sending<T> {
    #[inline(always)]
    pub fn new(item: Option<T>) -> Sending<T> {
        Sending { item, wait: TaskWait::default(), booking: None }
    }

    #[inline(always)]
    pub fn is_unsent(&self) -> bool {
        self.item.is_some() || self.booking.is_some()
    }

    #[inline(always)]
    fn should_yield(&mut self, sender: &Sender<T>, context: &Context) -> bool {
        let booking = &self.booking;
        let seems_ready = || match booking {
            Some(booking) => booking.seat.is_settled(),
            None => sender.side().source.seems_ready(Need::Room),
        };
        self.wait.should_yield(booking.is_some(), seems_ready, context)
    }

    #[inline(always)]
    pub fn poll(&mut self, sender: &Sender<T>, context: &Context) -> Poll<Result<(), SendError<T>>> {
        if self.should_yield(sender, context) {
            return Poll::Pending;
        }
        if matches!(&sender.0, Flavour::Buffered(end) if end.send_quickly_from(&mut self.item)) {
            self.leave(sender);
            return Poll::Ready(Ok(()));
        } else if self.poll_slowly(sender, context) == Err(Refusal::NotNow) {
            return Poll::Pending;
        }
        self.leave(sender);
        Poll::Ready(self.item.take().map_or(Ok(()), |item| Err(SendError(item))))
    }

    #[cold]
    #[inline(never)]
    fn poll_slowly(&mut self, sender: &Sender<T>, context: &Context) -> Result<(), Refusal> {
        assert!(self.is_unsent(), "a send was polled after it was ready");
        let Sending { item, wait, booking } = self;
        match &sender.0 {
            Flavour::Buffered(end) => {
                let poll = |attempt: Attempt| wait.poll(end.side(), attempt, context);
                end.settle(Need::Room, |channel| channel.send_now(item), poll)
            }
            Flavour::Rendezvous(end) => end.poll_exchange(Need::Room, item, booking, context),
        }
    }

    /// It is ready once the channel has room, or is closed.
    pub fn poll_for_room(&mut self, sender: &Sender<T>, context: &Context) -> Poll<()> {
        if self.should_yield(sender, context) {
            return Poll::Pending;
        }
        let side = sender.side();
        let mut is_ready = side.source.is_ready(Need::Room);
        if !is_ready {
            let mut look = || {
                is_ready = side.source.is_ready(Need::Room);
                is_ready
            };
            self.wait.poll(side, &mut look, context);
        }
        if !is_ready {
            return Poll::Pending;
        }
        self.leave(sender);
        Poll::Ready(())
    }

    #[inline(always)]
    pub fn leave(&mut self, sender: &Sender<T>) {
        if self.wait.is_listed() || self.booking.is_some() {
            self.leave_slowly(sender);
        }
    }

    #[cold]
    #[inline(never)]
    fn leave_slowly(&mut self, sender: &Sender<T>) {
        self.wait.leave(sender.side());
        if let (Some(booking), Flavour::Rendezvous(end)) = (self.booking.take(), &sender.0) {
            end.cancel(Need::Room, &booking);
        }
    }
}

/// The future of [`Sender::send_async`].
#[must_use = "a future does nothing until it is polled"]
pub struct SendFuture<'a, T> {
    sender: &'a Sender<T>,
    sending: Sending<T>,
}

impl<T> Future for SendFuture<'_, T> {
    type Output = Result<(), SendError<T>>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let SendFuture { sender, sending } = self.get_mut();
        sending.poll(sender, context)
    }
}

impl<T> Drop for SendFuture<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.sending.leave(self.sender);
    }
}

/// The future of [`Sender::ready_async`].
#[must_use = "a future does nothing until it is polled"]
pub struct ReadyFuture<'a, T> {
    sender: &'a Sender<T>,
    sending: Sending<T>,
}

impl<T> Future for ReadyFuture<'_, T> {
    type Output = Result<(), SendError<()>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let ReadyFuture { sender, sending } = self.get_mut();
        sending.poll_for_room(sender, context).map(|()| {
            if sender.is_closed() {
                Err(SendError(()))
            } else {
                Ok(())
            }
        })
    }
}

impl<T> Drop for ReadyFuture<'_, T> {
    fn drop(&mut self) {
        self.sending.leave(self.sender);
    }
}

opaque_debug!(SendFuture<'_, T> for T, ReadyFuture<'_, T> for T);
