//! Running a plan: the order of trials, each trial's threads, and the watch kept over them.

pub mod forecast;
mod placement;
mod schedule;
mod supervisor;
mod table;
mod trial;

pub use schedule::{Ending, Progress, run};
pub use trial::{Games, Order, Outcome};
