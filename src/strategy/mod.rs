//! Strategies: the queue that holds the items, and what a thread does when it cannot go on. Nothing
//! here knows a workload.

pub mod blame;
pub mod channel;
pub mod erased;
pub mod handle;
pub mod lane;
mod layout;
pub mod name;
pub mod payload;
pub mod pulse;
pub mod queue;
pub mod sleep;
pub mod tracked;
pub mod wait;

pub use layout::Layout;
pub use payload::Payload;
pub use queue::{Queue, Setup};

/// The error of a call on a lane that has closed. The thread should then leave.
#[derive(Debug, PartialEq)]
pub struct Closed;
