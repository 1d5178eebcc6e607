//! Checks on what was played. Nothing here imports `game`: the rules are stated a second time,
//! so that the two can disagree.

pub mod history;
pub mod ledger;
pub mod log;
