//! Strategies: what holds the items, and what a thread does when it cannot go on. Nothing here knows
//! a workload, and workloads see only [`Lane`] and [`Port`].

pub mod blame;
pub mod channel;
pub mod erased;
pub mod handle;
pub mod lane;
mod layout;
pub mod name;
pub mod payload;
pub mod queue;

pub mod tracked;
pub mod wait;

pub use layout::Layout;
pub use payload::Payload;
pub use queue::{Queue, Setup};

/// The lane has closed, and the thread should leave.
#[derive(Debug, PartialEq)]
pub struct Closed;

/// One FIFO with its way of waiting.
pub trait Lane: Send + Sync + 'static {
    type Item: Payload;
    /// Whether it can have a shared layout.
    const SHARES: bool = true;

    /// Called once, on the thread that will use the port. Dropping the port leaves the lane.
    fn port(&self, thread: usize) -> impl Port<Item = Self::Item>;

    /// Makes every wait end with [`Closed`]. Never calls a queue, which might not return.
    fn close(&self);
}

/// One thread's use of a lane.
pub trait Port {
    type Item: Payload;

    /// Adds an item at the back, waiting for room if need be.
    fn send(&mut self, item: Self::Item) -> Result<(), Closed>;

    /// Removes the front item, waiting for one if need be.
    fn recv(&mut self) -> Result<Self::Item, Closed>;

    /// Waits until `condition` has been seen to hold. For shared lanes, in which one thread at most
    /// waits for anything but an item.
    fn await_that(&mut self, condition: Condition) -> Result<(), Closed>;

    /// A look at the length and then a send, which a lock can make one step.
    #[inline(always)]
    fn send_once_at_most(&mut self, len: usize, item: Self::Item) -> Result<(), Closed> {
        self.await_that(Condition::AtMost(len))?;
        self.send(item)
    }

    /// Whether [`Condition::AtMost`] may end early, on a length that is stale.
    fn may_understate(&self) -> bool {
        false
    }

    /// How often this thread found that it had to wait.
    fn failed_polls(&self) -> u64;

    /// Sends a bare token.
    #[inline(always)]
    fn put(&mut self, token: u32) -> Result<(), Closed> {
        self.send(Payload::write(token, 0))
    }

    /// Receives a bare token.
    #[inline(always)]
    fn take(&mut self) -> Result<u32, Closed> {
        Ok(self.recv()?.token())
    }
}

#[derive(Clone, Copy)]
pub enum Condition<'a> {
    /// The lane holds an item, which is left there.
    NotEmpty,
    /// The lane holds this many items or fewer.
    AtMost(usize),
    /// Something that a receiver makes true before it next finds the lane empty.
    Settled(&'a dyn Fn() -> bool),
}

pub type TokenPort<'a> = dyn Port<Item = u32> + 'a;
