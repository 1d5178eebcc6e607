//! Measures time and CPU use: it has the clock, the histograms, and the questions put to the operating system.

mod backlog;
mod clock;
mod crossing;
mod host;
mod latency;
mod load;
mod meter;
mod moves;
pub mod os;
mod recorder;
mod thread_time;
pub mod timeline;
mod topology;
mod trial;
mod watcher;

pub use backlog::Backlog;
pub use clock::Clock;
pub use crossing::crossing_ns;
pub use host::{Host, cores, usable_cores};
pub use latency::{FEWEST_BEYOND, Latency};
pub use load::{Load, LoadMeter, TICK_NS};
pub use meter::{Meter, Sampler};
pub use moves::{LOOK_GAP, MoveCount, MoveCounter, SPARSE_LOOK_GAP, WaitTracker};
pub use recorder::{Metric, Recorder, empty_histogram};
pub use thread_time::{SchedulerReading, ThreadTime, ticks_since};
pub use trial::Trial;
pub use watcher::{WaitsByCause, Watcher};
