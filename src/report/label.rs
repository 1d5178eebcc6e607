//! What a cell's `labels` may say.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Label {
    /// The harness kept a count: of a queue with no `len`, or to hold a roomier one to the capacity.
    Counted,
    /// The channel has no batch calls that the harness could use, so each item of a batch took a call.
    Looped,
    /// The queue keeps each sender's order, but not one order over all of them.
    OrderBySender,
    /// The queue was allowed not to be FIFO.
    Reorders,
    /// The queue has a little more room than the capacity.
    RoundedUp,
    /// The receivers fell further and further behind the schedule.
    Saturated,
    /// The queue was too slow to finish the audit before timing.
    ShortAudit,
    /// The trials were too short to show a lasting speed or a backlog.
    TooShort,
    /// A later release wrote it.
    #[serde(untagged)]
    Unknown(String),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
