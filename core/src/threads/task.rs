//! Polls a future as a runtime would.

use std::task::Context;

/// Runs `poll` as one turn of a task on tokio's runtime, where a channel may draw on the task's budget.
#[cfg(feature = "tokio")]
pub fn in_a_task<R>(mut poll: impl FnMut(&mut Context) -> R) -> R {
    let runtime =
        tokio::runtime::Builder::new_current_thread().build().expect("it needs nothing of the system");
    runtime.block_on(std::future::poll_fn(|context| std::task::Poll::Ready(poll(context))))
}

#[cfg(not(feature = "tokio"))]
pub fn in_a_task<R>(mut poll: impl FnMut(&mut Context) -> R) -> R {
    poll(&mut Context::from_waker(std::task::Waker::noop()))
}
