//! Running a plan: the order of trials, each trial's threads, and the watch kept over them.

mod audit;
pub mod forecast;
mod placement;
mod schedule;
mod supervisor;
mod table;
mod trial;

pub use audit::audit;
pub use schedule::{Ending, Progress, run};
pub use trial::{Failure, Games, Order};
