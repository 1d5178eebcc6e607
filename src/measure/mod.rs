//! Clocks, histograms, and what the operating system can tell.

mod clock;
mod crossing;
mod host;
mod latency;
mod load;
pub mod os;
mod recorder;

pub use clock::{Clock, hold};
pub use crossing::crossing_ns;
pub use host::{Host, cores};
pub use latency::{FEWEST_BEYOND, Latency};
pub use load::{Load, LoadMeter, TICK_NS};
pub use recorder::{Metric, Recorder, empty_histogram};

/// What one thread has cost so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub cpu_ns: u64,
    pub context_switches: u64,
}
