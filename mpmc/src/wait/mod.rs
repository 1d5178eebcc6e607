//! How a call waits, as a thread or as a task. None of it knows the type of the items, so it is compiled once.

mod backoff;
mod blocking;
pub mod budget;
mod clock;
mod neighbours;
mod place;
mod sleepers;
mod source;
mod task;

pub use self::{
    blocking::block,
    place::LatestFuture,
    sleepers::Sleepers,
    source::{Attempt, Need, Shape, Source},
    task::TaskWait,
};
