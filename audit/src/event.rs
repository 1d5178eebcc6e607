//! Each call to a queue is recorded as an event.

use serde::{Deserialize, Serialize};

use crate::scenario::Call;

/// An event is one call and its result. Its times are ticks of a counter that each call advances as it
/// ends, so `a.ended <= b.began` proves that `a` was over before `b` began, on any hardware.
///
/// The fields are narrow because a long scenario records a million events.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallEvent {
    pub client: u16,
    pub call: Call,
    /// The id of the item that was offered or received.
    pub item: Option<u32>,
    pub result: CallResult,
    pub began: u32,
    /// `u32::MAX` while the call is open.
    pub ended: u32,
    /// How long a timed call took, and otherwise 0.
    pub wall_us: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CallResult {
    /// It has not returned.
    Open,
    /// It succeeded. For `len` this means that the queue gave no length.
    Done,
    /// The queue was full or empty, or time ran out. A send that cannot tell full from closed gives this too.
    Refused,
    Closed,
    /// Its future was dropped while pending.
    Cancelled,
    Length(usize),
    /// It gave something that is not a whole item, or handed back another item than it was offered.
    Garbled {
        /// The value that it gave, where items are bare tokens.
        token: Option<u32>,
    },
}

impl CallEvent {
    pub fn client(&self) -> usize {
        self.client.into()
    }
}
