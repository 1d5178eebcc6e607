//! Defines the saved report of a sweep, and works out summaries, findings and comparisons from it.

mod baseline;
pub mod builds;
pub mod cautions;
pub mod compare;
pub mod crossings;
mod cut;
pub mod duel;
pub mod findings;
mod json_path;
pub mod keeping_up;
mod load;
mod lock;
#[cfg(test)]
pub mod made_up;
pub mod merge;
mod model;
pub mod paired;
mod plan;
mod read;
pub mod regions;
#[cfg(test)]
mod schema;
pub mod search;
pub mod store;
mod summary;
mod validation;
mod why;
mod write;

pub use model::*;
pub use plan::Plan;
pub use read::{SavedReport, read};
pub use why::Why;
pub use write::write_json;
