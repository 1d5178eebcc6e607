//! Tests of the channel through its public calls.

mod futures;
mod items;
mod sequential;
mod support;
mod threads;
