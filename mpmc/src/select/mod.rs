//! Waits on several operations, and begins exactly one: as a macro, or over a list that is made at run time.

mod list;
pub mod macros;
mod operand;
mod protocol;

pub use self::list::{Select, SelectedOperation};
