//! Reads the time, and accounts for where a thread's went.

mod counter;
mod thread_time;

pub use counter::{Clock, hold};
pub use thread_time::{SchedulerReading, ThreadTime, ticks_since};
