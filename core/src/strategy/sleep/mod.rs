//! The parts from which lanes make their threads wait and wake. `README.md` here argues why no
//! wake-up is lost.

mod fences;
#[cfg(all(test, croupier_loom))]
pub mod models;
mod monitor;
mod sleepers;
mod waiter;

pub use monitor::{Monitor, MonitorGuard};
pub use sleepers::Sleepers;
pub use waiter::{ClosedFlag, Waiter};
