//! Clocks, histograms, and what the operating system can tell.

mod clock;
mod crossing;
mod host;
mod latency;
mod load;
mod meter;
pub mod os;
mod pulse;
mod recorder;

pub use clock::Clock;
pub use crossing::crossing_ns;
pub use host::{Host, cores};
pub use latency::{FEWEST_BEYOND, Latency};
pub use load::{Load, LoadMeter, TICK_NS};
pub use meter::{Meter, Sampler};
pub use pulse::{LOOK_GAP, PACED_LOOK_GAP, Pulse, Seat, Standstills};
pub use recorder::{Metric, Recorder, empty_histogram};
