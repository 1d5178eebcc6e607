//! What a trial measures: its histograms, counts and timelines, and the machine that it ran on.

mod backlog;
mod crossing;
pub mod heap;
mod host;
mod latency;
mod load;
mod meter;
mod moves;
mod recorder;
pub mod timeline;
mod trial;
mod watcher;

pub use backlog::Backlog;
pub use crossing::crossing_ns;
pub use host::{Host, checksum};
pub use latency::{FEWEST_BEYOND, Latency};
pub use load::{Load, LoadMeter};
pub use meter::{Meter, Sampler};
pub use moves::{LOOK_GAP, MoveCount, MoveCounter, SPARSE_LOOK_GAP, WaitTracker};
pub use recorder::{Metric, Recorder, empty_histogram};
pub use trial::Trial;
pub use watcher::{WaitsByCause, Watcher};
