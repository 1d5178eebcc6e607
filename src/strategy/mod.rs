//! Strategies: what holds the tokens, and what a thread does when it cannot go on.
//!
//! Games see only [`Lane`] and [`Port`]. `README.md` in this folder argues why no wake-up is lost.

pub mod blame;
mod fences;
#[cfg(all(test, croupier_loom))]
mod models;
mod monitor;
mod polled;
pub mod queue;
mod recv;
mod sleepers;
pub mod wait;

pub use monitor::Monitor;
pub use polled::Polled;
pub use queue::{Queue, Setup};
pub use recv::Recv;

/// The table has closed, and the thread should leave.
#[derive(Debug, PartialEq)]
pub struct Closed;

/// One shared FIFO with its way of waiting.
pub trait Lane: Send + Sync + 'static {
    /// Called on the thread that will use the port. Thread 0 is the dealer.
    fn port(&self, thread: usize) -> impl Port;

    /// Makes every wait end with [`Closed`]. Never calls a [`Queue`], which might not return.
    fn close(&self);
}

/// One thread's end of a lane.
pub trait Port {
    /// Adds a token at the back, whatever the length.
    fn put(&mut self, token: u32) -> Result<(), Closed>;

    /// Removes the front token, waiting for one if need be.
    fn take(&mut self) -> Result<u32, Closed>;

    /// Waits until the queue holds no more tokens than there are players.
    fn await_room(&mut self) -> Result<(), Closed>;

    /// The dealer's look, and then its insert.
    #[inline]
    fn deal(&mut self, token: u32) -> Result<(), Closed> {
        self.await_room()?;
        self.put(token)
    }

    /// Waits until a token has been seen, and leaves it there.
    fn await_token(&mut self) -> Result<(), Closed>;

    /// Waits for `over`, which a player makes true before it next finds the queue empty.
    fn await_end(&mut self, over: &dyn Fn() -> bool) -> Result<(), Closed>;

    /// How often this thread found no token, or no room.
    fn failed_polls(&self) -> u64;
}
