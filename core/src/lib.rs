//! What the rest of croupier stands on: the adapter API and the workers, and under the feature `timing` all that is
//! timed or must be fast. That is one crate, so that a queue's calls are inlined into the loops that time them.
//!
//! Only what the crate `croupier` re-exports is a stable API.

#![forbid(unsafe_code)]

pub mod adapter;
#[cfg(feature = "timing")]
pub mod catalog;
pub mod clock;
#[cfg(feature = "timing")]
pub mod input;
#[cfg(feature = "timing")]
pub mod measure;
pub mod os;
pub mod plugin;
pub mod spec;
#[cfg(feature = "timing")]
pub mod strategy;
pub mod sync;
pub mod text;
pub mod threads;
#[cfg(feature = "timing")]
pub mod trial;
#[cfg(feature = "timing")]
pub mod verify;
pub mod worker;
#[cfg(feature = "timing")]
pub mod workload;

/// Has the versions that the built-in queues require.
pub const MANIFEST: &str = include_str!("../Cargo.toml");

/// Property tests draw the same cases on every run.
#[cfg(any(test, feature = "_testing"))]
pub fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
