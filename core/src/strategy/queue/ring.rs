//! A bounded, lock-free FIFO in which pushes write only the slots, and pops only the head.
//! `ring/README.md` argues that it is correct and lock-free, and gives its limits.

mod handle;
#[cfg(all(test, croupier_loom))]
mod models;
#[cfg(all(test, not(croupier_loom)))]
mod tests;

pub use handle::open;
#[cfg(all(test, not(croupier_loom)))]
use tests::checkpoint;

use crate::plugin::About;

pub const ABOUT: About = About {
    summary: "our own: bounded, one compare-and-swap a call if nobody races it, for 32-bit tokens only",
    progress: "unhindered, and lock-free by design: a thread stopped at any point holds nobody up. Sleeping waits take a lock to wake",
    source: None,
};

/// Marks a point in a call at which the tests freeze a thread.
#[cfg(not(all(test, not(croupier_loom))))]
#[inline(always)]
fn checkpoint() {}
