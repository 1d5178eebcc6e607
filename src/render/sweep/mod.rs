//! A sweep's report is written in each format by one file here. The page has a folder of its own.

pub(super) mod causes;
pub(super) mod columns;
pub(super) mod csv;
pub(super) mod findings;
pub(super) mod github;
pub(super) mod histogram;
pub(super) mod hlog;
pub(super) mod markdown;
pub(super) mod memory;
pub(super) mod search;
pub mod terminal;
#[cfg(test)]
mod tests;
pub mod trace;
