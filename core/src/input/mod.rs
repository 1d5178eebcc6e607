//! Reads the text files that users give, as editors and shells save them.

mod decode;
mod lines;
mod roster;

pub use decode::{decoded, lenient_utf8};
pub use lines::{LineError, Lines};
pub use roster::Roster;
