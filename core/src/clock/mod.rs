//! Reads the time, spends it as work, and accounts for where a thread's went.

mod counter;
mod thread_time;
mod work;

pub use counter::Clock;
pub use thread_time::{SchedulerReading, ThreadTime, ticks_since};
pub use work::{hold, work_if_any};
