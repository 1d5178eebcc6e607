//! The saved record of a sweep, and what can be worked out from it.

mod baseline;
pub mod cautions;
pub mod compare;
pub mod crossings;
pub mod duel;
pub mod findings;
mod load;
mod lock;
#[cfg(test)]
pub mod made_up;
pub mod merge;
mod model;
pub mod paired;
mod plan;
mod read;
mod regions;
#[cfg(test)]
mod schema;
mod soundness;
pub mod store;
mod summary;

pub use model::*;
pub use plan::Plan;
pub use read::{Saved, read};
