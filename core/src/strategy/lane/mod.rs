//! Lanes. A lane is one queue with its way of waiting, which carries items one way: from threads that
//! only send to threads that only receive.
//!
//! Its ends move a run of items at a time, with one call to the queue for each unless the case has
//! batches. Only the few lines that loop over a run are compiled for each type of queue and item. Whatever else a thread
//! has to do, such as publishing its count, it does once a run, in code that is compiled once.

#[cfg(feature = "tokio")]
mod awaited;
mod batch;
mod blocked;
mod buffer;
mod handle;
mod held;
#[cfg(all(test, croupier_loom))]
mod models;
pub mod oneshot;
mod polled;
mod run;

#[cfg(feature = "tokio")]
pub use awaited::Awaited;
pub use batch::{BatchCaller, Outbox, batch_caller};
pub use blocked::Blocked;
pub use buffer::Buffer;
pub use handle::{NOBODY, PolledHandle, PolledHandles, polled_handles};
pub use held::Held;
pub use oneshot::Oneshots;
pub use polled::Polled;
pub use run::{Inbox, MARK, Run};

use crate::threads::Closed;

/// A thread's way to the batch calls of its channel, if that has any.
pub type Caller<'a> = Option<&'a mut (dyn BatchCaller + 'static)>;

/// A lane closes once its senders have all left and it is empty.
pub trait Lane: Send + Sync {
    /// Called once for each sending thread, on that thread. Dropping the end leaves the lane.
    fn sender(&self, thread: usize) -> Box<dyn Sender + '_>;

    /// Likewise for each receiving thread.
    fn receiver(&self, thread: usize) -> Box<dyn Receiver + '_>;

    /// Ends every wait of ours with [`Closed`]. Never calls the queue, which might not return.
    fn close(&self);
}

/// One thread's sending end.
pub trait Sender {
    /// Builds the first item of `run` ahead, so that a timed send does not include that.
    fn prepare(&mut self, run: Run);

    /// Sends every item of `run`, waiting for room if need be.
    fn send(&mut self, run: Run) -> Result<(), Closed>;

    /// Sends some of `run` without waiting, and takes that off it. If an item is refused, that one is taken off too, and
    /// dropped, and this gives its token.
    fn offer(&mut self, run: &mut Run) -> Option<u32>;

    /// Goes over to a clone of its end, or drops the clone and goes back.
    fn swap_clone(&mut self);

    /// Sends what fits of `outbox` in one batch call, or marks it as looped. It never waits.
    fn try_send_many(&mut self, outbox: &mut Outbox, caller: Caller);

    /// How often this thread found that it had to wait.
    fn failed_polls(&self) -> u64;
}

/// One thread's receiving end.
pub trait Receiver {
    /// Receives one item or more into `inbox`, waiting for the first if need be.
    fn recv(&mut self, inbox: &mut Inbox) -> Result<(), Closed>;

    /// Receives what is there without waiting: in one batch call, or else in a run of single ones.
    fn try_recv_many(&mut self, inbox: &mut Inbox, caller: Caller);

    /// How often this thread found that it had to wait.
    fn failed_polls(&self) -> u64;
}
