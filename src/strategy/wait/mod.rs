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

/// How often `pause` answers `Sleep`, which decides who pays to keep wake-ups from being lost.
#[derive(PartialEq)]
pub enum Sleeps {
    Never,
    Rarely,
    Often,
}

/// One thread's waiting policy.
pub trait Wait: 'static {
    const NAME: &str;
    /// What the policy trades, in a line.
    const ABOUT: &str;
    const SLEEPS: Sleeps;

    /// Thread 0 is the dealer.
    fn new(thread: usize, players: usize) -> Self;

    /// Called after each failed poll. `earlier` counts the failures before it in this wait.
    fn pause(&mut self, earlier: u32) -> Next;
}
