//! The saved record of a sweep, and what can be worked out from it.

pub mod cautions;
pub mod findings;
#[cfg(test)]
pub mod made_up;
mod model;
mod read;
mod regions;
pub mod store;
mod summary;

pub use model::*;
pub use read::read;
pub use summary::ratio;
