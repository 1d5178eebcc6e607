//! The three ways to make a lane of a queue. `README.md` here argues why no wake-up is lost.

mod blocked;
mod fences;
#[cfg(all(test, croupier_loom))]
pub mod models;
mod monitor;
mod polled;
mod signals;
mod sleepers;

pub use blocked::Blocked;
pub use monitor::Monitor;
pub use polled::{Block, Pairing, Polled};
