//! Tests of the channel through its public calls.

mod futures;
mod items;
mod memory;
mod sequential;
mod support;
mod threads;
