//! A receiver as a `Stream`, and a sender as a `Sink`.

use std::{
    borrow::Cow,
    pin::Pin,
    task::{ready, Context, Poll},
};

use futures_core::{FusedStream, Stream};
use futures_sink::Sink;

use super::{receive::Receiving, send::Sending};
use crate::{
    debug::opaque_debug,
    error::{SendError, TrySendError},
    receiver::Receiver,
    sender::{Flavour, Sender},
};

impl<T> Receiver<T> {
    /// Its items as a `Stream`, which ends once the channel is empty and every sender has been dropped.
    ///
    /// Cancelling a `next` loses nothing. But the stream keeps its place in line until it is polled again or dropped,
    /// and so may get a wake-up, or on a rendezvous an item, that another receiver could use.
    /// Dropping it is as for [`recv_async`](Receiver::recv_async).
    pub fn stream(&self) -> RecvStream<'_, T> {
        RecvStream { receiver: Cow::Borrowed(self), receiving: Receiving::new(), has_ended: false }
    }

    /// As [`stream`](Receiver::stream), and owns this receiver.
    pub fn into_stream<'a>(self) -> RecvStream<'a, T> {
        RecvStream { receiver: Cow::Owned(self), receiving: Receiving::new(), has_ended: false }
    }
}

/// The stream of [`Receiver::stream`] and [`Receiver::into_stream`].
#[must_use = "a stream does nothing until it is polled"]
pub struct RecvStream<'a, T> {
    receiver: Cow<'a, Receiver<T>>,
    receiving: Receiving<T>,
    has_ended: bool,
}

impl<T> Stream for RecvStream<'_, T> {
    type Item = T;

    #[inline]
    fn poll_next(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<T>> {
        let RecvStream { receiver, receiving, has_ended } = self.get_mut();
        let item = ready!(receiving.poll(receiver, context)).ok();
        *has_ended = item.is_none();
        Poll::Ready(item)
    }
}

impl<T> FusedStream for RecvStream<'_, T> {
    fn is_terminated(&self) -> bool {
        self.has_ended
    }
}

impl<T> Drop for RecvStream<'_, T> {
    fn drop(&mut self) {
        self.receiving.leave(&self.receiver);
    }
}

impl<T> Sender<T> {
    /// A `Sink` into the channel. An error hands back the item that every receiver was gone for.
    ///
    /// The sink holds one item until it is flushed: on a rendezvous, or if another sender took the room that it had
    /// waited for. Cancelling a `send` or a `flush` leaves that item in the sink. Dropping the sink then is as for
    /// [`send_async`](Sender::send_async).
    pub fn sink(&self) -> SendSink<'_, T> {
        SendSink { sender: Some(Cow::Borrowed(self)), sending: Sending::new(None) }
    }

    /// As [`sink`](Sender::sink), and owns this sender. Closing the sink drops it.
    pub fn into_sink<'a>(self) -> SendSink<'a, T> {
        SendSink { sender: Some(Cow::Owned(self)), sending: Sending::new(None) }
    }
}

/// The sink of [`Sender::sink`] and [`Sender::into_sink`].
#[must_use = "a sink does nothing until it is given items"]
pub struct SendSink<'a, T> {
    /// `None` once it has been closed.
    sender: Option<Cow<'a, Sender<T>>>,
    sending: Sending<T>,
}

impl<T> Sink<T> for SendSink<'_, T> {
    type Error = SendError<T>;

    fn poll_ready(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<(), SendError<T>>> {
        ready!(self.as_mut().poll_flush(context))?;
        let SendSink { sender, sending } = self.get_mut();
        match sender.as_deref() {
            Some(sender @ Sender(Flavour::Buffered(_))) => sending.poll_for_room(sender, context).map(Ok),
            // A receiver that only tries would never find a sink that only waits for room.
            _ => Poll::Ready(Ok(())),
        }
    }

    fn start_send(self: Pin<&mut Self>, item: T) -> Result<(), SendError<T>> {
        let SendSink { sender, sending } = self.get_mut();
        assert!(!sending.is_unsent(), "a sink was given an item before `poll_ready` said that it was ready");
        let Some(sender) = sender else { return Err(SendError(item)) };
        match sender.try_send(item) {
            Ok(()) => {}
            Err(TrySendError::Full(item)) => sending.item = Some(item),
            Err(TrySendError::Disconnected(item)) => return Err(SendError(item)),
        }
        Ok(())
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<(), SendError<T>>> {
        match self.get_mut() {
            SendSink { sender: Some(sender), sending } if sending.is_unsent() => {
                sending.poll(sender, context)
            }
            _ => Poll::Ready(Ok(())),
        }
    }

    fn poll_close(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<(), SendError<T>>> {
        let flushed = ready!(self.as_mut().poll_flush(context));
        self.leave();
        Poll::Ready(flushed)
    }
}

impl<T> SendSink<'_, T> {
    fn leave(&mut self) {
        if let Some(sender) = self.sender.take() {
            self.sending.leave(&sender);
        }
    }
}

impl<T> Drop for SendSink<'_, T> {
    fn drop(&mut self) {
        self.leave();
    }
}

opaque_debug!(RecvStream<'_, T> for T, SendSink<'_, T> for T);
