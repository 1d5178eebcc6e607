//! The orders that a queue may promise.

use serde::{Deserialize, Serialize};

/// Which of its items a queue keeps in the order they were sent. The later variants promise less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Order {
    #[default]
    Total,
    BySender,
    Any,
}
