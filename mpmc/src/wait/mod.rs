//! How a call waits, as a thread or as a task. None of it knows the type of the items, so it is compiled once.

mod alarm;
mod backoff;
mod blocking;
mod budget;
mod clock;
mod list;
mod neighbours;
mod place;
mod sleepers;
mod source;
mod stream;
mod tactic;
mod task;

pub use self::{
    alarm::Alarm,
    backoff::Backoff,
    blocking::{block, park},
    clock::{is_past, Limit},
    list::{List, Ticket},
    place::{leave, LatestFuture, Side},
    sleepers::{Sleeper, Sleepers},
    source::{Attempt, Gauge, Need, Shape, Source, Watched},
    task::TaskWait,
};
