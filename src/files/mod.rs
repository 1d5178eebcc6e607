//! Opens the files that a command reads, and claims and writes those that it makes.

mod destination;
mod exports;
mod lock;
pub mod open;
mod output;

pub use destination::{Destination, saved_at};
pub use exports::Resumed;
pub use output::{OutputFile, spare_inputs};
