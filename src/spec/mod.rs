//! What a user can ask for, how it is spelled, and its limits.

/// What serde needs to save a type in the spelling that users type.
macro_rules! saved_as_text {
    ($type:ty) => {
        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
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

mod case;
pub mod duration;
pub mod limits;
pub mod list;
mod plan;
mod roster;
mod seed;
mod shard;
mod strategy_name;
mod work;

pub use case::{Axis, Case, Game, Pin};
pub use plan::Plan;
pub use roster::Roster;
pub use seed::Seed;
pub use shard::Shard;
pub use strategy_name::{covers, queue_of, wait_of};
pub use work::Work;
