//! Strategies: the queue that holds the items, and what a thread does when it cannot go on. Nothing
//! here knows a workload.

pub mod lane;
pub mod name;
pub mod queue;
pub mod sleep;
pub mod wait;
