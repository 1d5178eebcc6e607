//! How a task receives.

use std::{
    future::Future,
    pin::Pin,
    task::{ready, Context, Poll},
};

use crate::{
    debug::opaque_debug,
    end::End,
    error::RecvError,
    flavour::{Booking, Buffered},
    queue::Refusal,
    receiver::{append, Flavour, Receiver},
    wait::{Alarm, Attempt, Need, TaskWait, Watched},
};

impl<T> Receiver<T> {
    /// Receives the oldest item, and is pending for as long as there is none.
    ///
    /// If it is cancelled, by being dropped before it is ready, no item is lost, and any wake-up that it had goes to the
    /// next receiver that waits. On a rendezvous, an item that had been handed to it stays in the channel, first in line.
    ///
    /// While tasks await timers that are not yet due, one thread of this crate sleeps until the first of them.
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
        RecvFuture { receiver: self, receiving: Receiving::new() }
    }

    /// As [`recv_many`](Receiver::recv_many), for a task. It appends only in the poll in which it is ready, so
    /// cancelling it is as for [`recv_async`](Receiver::recv_async).
    ///
    /// # Errors
    ///
    /// Fails once the channel is empty and every sender has been dropped.
    ///
    /// ```
    /// async fn all(rx: croupier_mpmc::Receiver<u32>) -> Vec<u32> {
    ///     let mut items = Vec::new();
    ///     while rx.recv_many_async(&mut items, 64).await.is_ok() {}
    ///     items
    /// }
    /// ```
    #[inline]
    pub fn recv_many_async<'a>(&'a self, into: &'a mut Vec<T>, most: usize) -> RecvManyFuture<'a, T> {
        RecvManyFuture { single: self.recv_async(), into, most }
    }
}

/// The state of a task's receive. If it is dropped while pending, `leave` must come first.
pub(super) struct Receiving<T> {
    wait: TaskWait,
    booking: Option<Booking<T>>,
    alarm: Option<Box<Alarm>>,
}

impl<T> Receiving<T> {
    #[inline(always)]
    pub fn new() -> Receiving<T> {
        Receiving { wait: TaskWait::default(), booking: None, alarm: None }
    }

    #[inline(always)]
    fn is_booked(&self) -> bool {
        self.booking.is_some() || self.alarm.is_some()
    }

    #[inline(always)]
    fn should_yield(&mut self, receiver: &Receiver<T>, context: &Context) -> bool {
        let (is_booked, booking) = (self.is_booked(), &self.booking);
        let seems_ready = || match &receiver.0 {
            Flavour::Buffered(end) => end.seems_ready(Need::Item),
            Flavour::Timer(timer) => timer.is_due(),
            _ => booking.as_ref().is_some_and(|booking| booking.seat.is_settled()),
        };
        self.wait.should_yield(is_booked, seems_ready, context)
    }

    #[inline(always)]
    pub fn poll(&mut self, receiver: &Receiver<T>, context: &Context) -> Poll<Result<T, RecvError>> {
        if self.should_yield(receiver, context) {
            return Poll::Pending;
        }
        let received = match receiver.receive_quickly() {
            Some(item) => Ok(item),
            None => ready!(self.poll_slowly(receiver, context)),
        };
        self.leave(receiver);
        Poll::Ready(received)
    }

    #[cold]
    #[inline(never)]
    fn poll_slowly(&mut self, receiver: &Receiver<T>, context: &Context) -> Poll<Result<T, RecvError>> {
        as_a_poll(match &receiver.0 {
            Flavour::Buffered(end) => self.settle(end, Buffered::receive_now, context),
            Flavour::Rendezvous(end) => {
                let mut item = None;
                end.poll_exchange(Need::Item, &mut item, &mut self.booking, context)
                    .and(item.ok_or(Refusal::NotNow))
            }
            Flavour::Timer(timer) => {
                let taken = timer.take(self.alarm.is_some());
                let due = timer.due().filter(|_| taken.is_err());
                self.alarm = due.map(|due| Box::new(Alarm::set(due, context.waker().clone())));
                taken
            }
            Flavour::Never => Err(Refusal::NotNow),
        })
    }

    fn settle<R>(
        &mut self,
        end: &End<Buffered<T>, false>,
        receive: impl FnMut(&Buffered<T>) -> Result<R, Refusal>,
        context: &Context,
    ) -> Result<R, Refusal> {
        end.settle(Need::Item, receive, |attempt: Attempt| self.wait.poll(end.side(), attempt, context))
    }

    #[inline(always)]
    pub fn leave(&mut self, receiver: &Receiver<T>) {
        if self.wait.is_listed() || self.booking.is_some() {
            self.leave_slowly(receiver);
        }
    }

    #[cold]
    #[inline(never)]
    fn leave_slowly(&mut self, receiver: &Receiver<T>) {
        match (&receiver.0, self.booking.take()) {
            (Flavour::Buffered(end), _) => self.wait.leave(end.side()),
            (Flavour::Rendezvous(end), Some(booking)) => end.cancel(Need::Item, &booking),
            _ => {}
        }
    }
}

fn as_a_poll<R>(outcome: Result<R, Refusal>) -> Poll<Result<R, RecvError>> {
    match outcome {
        Err(Refusal::NotNow) => Poll::Pending,
        settled => Poll::Ready(settled.or(Err(RecvError))),
    }
}

/// The future of [`Receiver::recv_async`].
#[must_use = "a future does nothing until it is polled"]
pub struct RecvFuture<'a, T> {
    receiver: &'a Receiver<T>,
    receiving: Receiving<T>,
}

impl<T> Future for RecvFuture<'_, T> {
    type Output = Result<T, RecvError>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let RecvFuture { receiver, receiving } = self.get_mut();
        receiving.poll(receiver, context)
    }
}

impl<T> Drop for RecvFuture<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.receiving.leave(self.receiver);
    }
}

/// The future of [`Receiver::recv_many_async`].
#[must_use = "a future does nothing until it is polled"]
pub struct RecvManyFuture<'a, T> {
    single: RecvFuture<'a, T>,
    into: &'a mut Vec<T>,
    most: usize,
}

impl<T> Future for RecvManyFuture<'_, T> {
    type Output = Result<usize, RecvError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let RecvManyFuture { single: RecvFuture { receiver, receiving }, into, most } = self.get_mut();
        match &receiver.0 {
            _ if *most == 0 => Poll::Ready(Ok(0)),
            Flavour::Buffered(_) if receiving.should_yield(receiver, context) => Poll::Pending,
            Flavour::Buffered(end) => {
                let receive = |channel: &Buffered<T>| channel.receive_many_now(into, *most);
                let count = ready!(as_a_poll(receiving.settle(end, receive, context)));
                receiving.leave(receiver);
                Poll::Ready(count)
            }
            _ => receiving.poll(receiver, context).map_ok(|item| append(into, item)),
        }
    }
}

opaque_debug!(RecvFuture<'_, T> for T, RecvManyFuture<'_, T> for T);
