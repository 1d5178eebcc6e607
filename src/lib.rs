//! A benchmark harness that compares concurrent queues, and ways of waiting on them, by playing
//! audited games.
//!
//! Implement [`Queue`] for a handle to your own queue and give it to a [`Harness`]. The result is
//! the whole `croupier` program, with your queue beside the built-in ones.

#![forbid(unsafe_code)]

mod audit;
mod catalog;
mod cli;
mod harness;
#[doc(hidden)]
pub mod internals;
mod measure;
mod plan;
mod referee;
mod render;
mod report;
mod spec;
mod stats;
mod strategy;
mod sweep;
mod sync;
mod text;
mod threads;
mod worker;
mod workload;

pub use harness::Harness;
pub use strategy::{Queue, Setup};

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
