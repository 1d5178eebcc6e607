//! A benchmark harness that compares concurrent queues, and ways of waiting on them, by playing
//! audited games.
//!
//! Implement [`channel::Channel`] for your own channel, or the smaller [`Queue`] for a queue of
//! 32-bit tokens, and give it to a [`Harness`]. The result is
//! the whole `croupier` program, with your queue beside the built-in ones.

#![forbid(unsafe_code)]
// The build for loom leaves out the folders that its models do not need, to save time.
#![cfg_attr(croupier_loom, allow(dead_code, unused_imports))]

#[cfg(not(croupier_loom))]
mod audit;
mod catalog;
#[cfg(not(croupier_loom))]
mod cli;
#[cfg(not(croupier_loom))]
mod harness;
#[cfg(not(croupier_loom))]
#[doc(hidden)]
pub mod internals;
mod measure;
#[cfg(not(croupier_loom))]
mod render;
#[cfg(not(croupier_loom))]
mod report;
mod spec;
mod stats;
mod strategy;
#[cfg(not(croupier_loom))]
mod sweep;
mod sync;
mod text;
mod threads;
#[cfg(not(croupier_loom))]
mod trial;
#[cfg(not(croupier_loom))]
mod verify;
#[cfg(not(croupier_loom))]
mod worker;
mod workload;

/// Plugging in a channel as it was designed: with single ends, blocking calls or futures, and real items.
///
/// Implement [`Channel`](channel::Channel) for a marker type of your own, and any of the other traits
/// that fit. `examples/own_channel.rs` is a whole program.
pub mod channel {
    pub use crate::{
        catalog::Plugin,
        strategy::channel::{Async, Batch, Blocking, Channel, Item, Shape, Timed},
    };
}

#[cfg(not(croupier_loom))]
pub use harness::Harness;
pub use strategy::{Queue, Setup};

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
