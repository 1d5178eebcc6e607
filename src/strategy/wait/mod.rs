//! What a thread does after a failed poll, a file for each policy.

mod adaptive;
mod backoff;
mod park;
mod spin;
mod yielding;

pub use adaptive::Adaptive;
pub use backoff::Backoff;
pub use park::Park;
pub use spin::Spin;
pub use yielding::Yield;

#[derive(Debug, PartialEq)]
pub enum Next {
    Poll,
    /// Sleep until another thread changes the queue.
    Sleep,
}

/// One thread's waiting policy.
pub trait Wait: Default + 'static {
    const NAME: &str;
    /// What the policy trades, in a line.
    const ABOUT: &str;
    /// Whether `pause` ever answers `Sleep`. If not, nobody pays for wake-ups.
    const SLEEPS: bool;

    /// Called after each failed poll. `earlier` counts the failures before it in this wait.
    fn pause(&mut self, earlier: u32) -> Next;
}
