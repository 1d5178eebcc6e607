//! Defines the values that a user can ask for: how each is spelled, and its limits.

/// Implements the conversions with which serde saves a type in the spelling that users type.
macro_rules! saved_as_text {
    ($type:ty) => {
        impl TryFrom<String> for $type {
            type Error = anyhow::Error;

            fn try_from(text: String) -> anyhow::Result<Self> {
                text.parse()
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> String {
                value.to_string()
            }
        }
    };
}

#[cfg(feature = "timing")]
pub(crate) use saved_as_text;

mod dice;
pub mod duration;
mod flush;
pub mod limits;
pub mod list;
pub mod number;
mod seed;
mod shard;
mod size;
mod words;
mod work;

pub use dice::Dice;
pub use flush::Flush;
pub use seed::Seed;
pub use shard::Shard;
pub use size::Size;
pub use words::{EndUse, Pin, WhenFull};
pub use work::Work;
