//! Checks on what was played. Nothing here imports `workload`: the rules are stated a second time,
//! so that the two can disagree.

pub mod arrivals;
pub mod ledger;
pub mod log;
