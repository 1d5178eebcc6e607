//! Defines the saved report of a sweep, and works out summaries, findings and comparisons from it.

pub mod axis_values;
mod baseline;
pub mod builds;
pub mod cautions;
pub mod compare;
pub mod crossings;
mod cut;
mod description;
pub mod duel;
pub mod findings;
pub mod keeping_up;
pub mod known_faults;
mod label;
mod load;
#[cfg(test)]
pub mod made_up;
pub mod merge;
mod model;
pub mod paired;
mod plan;
pub mod reach;
mod read;
pub mod regions;
#[cfg(test)]
mod schema;
pub mod search;
mod status;
mod summary;
mod validation;
mod why;
mod write;

pub use cut::Selection;
pub use description::{Description, Package, Recipe};
pub use label::Label;
pub use model::*;
pub use plan::Plan;
pub use read::{SavedReport, read};
pub use status::Status;
pub use why::Why;
pub use write::write_json;
