//! The saved record of a sweep, and what can be worked out from it.

mod baseline;
pub mod cautions;
pub mod compare;
pub mod crossings;
mod description;
pub mod duel;
mod failure;
pub mod findings;
pub mod label;
mod load;
mod lock;
#[cfg(test)]
pub mod made_up;
pub mod merge;
mod model;
pub mod paired;
mod read;
mod regions;
#[cfg(test)]
mod schema;
mod soundness;
pub mod store;
mod summary;

pub use description::{Description, Package, Recipe, Unplayable};
pub use failure::Failure;
pub use model::*;
pub use read::{Saved, read};
