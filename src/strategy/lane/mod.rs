//! The ways to make a lane of a queue. `README.md` here argues why no wake-up is lost.

#[cfg(feature = "tokio")]
mod awaited;
mod blocked;
mod fences;
#[cfg(all(test, croupier_loom))]
pub mod models;
mod monitor;
mod polled;
mod signals;
mod sleepers;

#[cfg(feature = "tokio")]
pub use awaited::Awaited;
#[cfg(feature = "tokio")]
pub use awaited::TaskPort;
pub use blocked::Blocked;
pub use monitor::Monitor;
pub use polled::{Block, Pairing, Polled};
