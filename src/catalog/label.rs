//! What a cell's `labels` may say.

/// The receivers fell further and further behind the schedule.
pub const SATURATED: &str = "saturated";
/// The trials spanned too few batches or bursts to show a lasting speed or a backlog.
pub const TOO_SHORT: &str = "too-short";
/// The queue was allowed not to be FIFO.
pub const REORDERS: &str = "reorders";
/// The queue keeps each sender's order, but not one order over all of them.
pub const ORDER_BY_SENDER: &str = "order-by-sender";
/// The harness kept a count: of a queue with no `len`, or to hold a roomier one to the capacity.
pub const COUNTED: &str = "counted";
/// The queue has a little more room than the capacity.
pub const ROUNDED_UP: &str = "rounded-up";
/// The queue was too slow to finish the audit before timing.
pub const SHORT_AUDIT: &str = "short-audit";
/// The channel has no batch calls that the harness could use, so each item of a batch took a call.
pub const LOOPED: &str = "looped";
