//! Turns a channel's own futures into those of [`Async`](super::Async).

use std::{
    pin::Pin,
    task::{Context, Poll},
};

pin_project_lite::pin_project! {
    /// An `async fn` would hold its argument twice, and copying that costs a fast channel up to a third of its speed.
    struct Mapped<F, M> {
        #[pin]
        future: F,
        map: M,
    }
}

impl<F: Future, M: Fn(F::Output) -> R, R> Future for Mapped<F, M> {
    type Output = R;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<R> {
        let this = self.project();
        this.future.poll(context).map(this.map)
    }
}

/// The result of [`Async::send_async`](super::Async::send_async), from a channel's own future.
///
/// An adapter that is an `async fn` makes that future only at its first poll, so the audit could not drop it before that.
#[inline(always)]
pub fn sent<T, E>(sending: impl Future<Output = Result<T, E>>) -> impl Future<Output = bool> {
    Mapped { future: sending, map: |result: Result<T, E>| result.is_ok() }
}

/// The same for [`Async::recv_async`](super::Async::recv_async).
#[inline(always)]
pub fn received<T, E>(receiving: impl Future<Output = Result<T, E>>) -> impl Future<Output = Option<T>> {
    Mapped { future: receiving, map: Result::ok }
}
