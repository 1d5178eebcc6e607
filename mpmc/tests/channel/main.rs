//! Tests of the channel through its public calls.

mod futures;
mod items;
mod memory;
mod rendezvous;
mod select;
mod sequential;
#[cfg(feature = "futures")]
mod streams;
mod support;
mod threads;
mod timers;
