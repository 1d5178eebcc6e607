//! What a user can ask for, how it is spelled, and its limits.

mod case;
pub mod duration;
pub mod limits;
pub mod list;
mod plan;
mod roster;
mod seed;
mod strategy_name;
mod work;

pub use case::{Axis, Case, Game, Pin};
pub use plan::Plan;
pub use roster::Roster;
pub use seed::Seed;
pub use strategy_name::{covers, queue_of, wait_of};
pub use work::Work;
