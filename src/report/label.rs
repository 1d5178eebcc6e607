//! What a cell's `labels` may say.

/// The dealer fell behind its schedule.
pub const SATURATED: &str = "saturated";
/// The queue was allowed not to be FIFO.
pub const REORDERS: &str = "reorders";
/// The queue has no `len`, so the harness kept a count.
pub const COUNTED: &str = "counted";
/// The queue was too slow to be drilled with every token.
pub const SHORT_AUDIT: &str = "short-audit";
