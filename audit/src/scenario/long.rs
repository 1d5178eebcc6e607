//! The long scenario finds what shows only after many items have gone through one queue.
//!
//! Each thread sends a short burst and then receives as many items as it sent. So a sound queue always
//! has an item for a thread that asks, and an unsound one comes to a standstill. At the end one thread
//! checks alone that the queue is empty, holds its whole capacity, and knows its length.

use std::time::Duration;

use croupier_core::{
    adapter::Layout,
    spec::{Dice, Seed},
};

use super::{Call, Client, ClientStep, LongRun, Mode, Role, Scenario, Threading};

const LONGEST_BURST: usize = 8;
/// The usual layout. It has room for every thread's longest burst, and as in a game its capacity is no
/// power of two.
pub const LAYOUT: Layout = Layout { senders: 0..4, receivers: 0..4, capacity: Some(4 * LONGEST_BURST + 1) };
/// For a channel that has no room for that.
pub const SMALL_LAYOUT: Layout = Layout { capacity: Some(7), ..LAYOUT };

const SEND: Call = Call::Send(Mode::Retry);
const RECV: Call = Call::Recv(Mode::Retry);

/// Sends up to `items` through a shared layout, for at most `time`.
pub fn scenario(layout: &Layout, items: usize, time: Duration) -> Scenario {
    let threads = layout.threads();
    let longest_burst = (layout.capacity.unwrap_or(usize::MAX) / threads).clamp(1, LONGEST_BURST);
    let client =
        |thread| Client::new(Role::Both, bursts(items / threads, longest_burst, Seed(thread as u64)));
    let clients = (0..threads).map(client).collect();
    Scenario {
        has_racy_room: false,
        long: Some(LongRun { items, time, finale: layout.capacity.map_or(Vec::new(), fill_and_drain) }),
        ..Scenario::new(layout.shape(), clients, Threading::Threads, Seed(0))
    }
}

fn bursts(mut items: usize, longest: usize, seed: Seed) -> Vec<ClientStep> {
    let mut dice = Dice::new(seed);
    let mut steps = Vec::new();
    while items > 0 {
        let burst = items.min(1 + dice.below(longest));
        steps.push(ClientStep { call: SEND, times: burst as u16 });
        steps.push(ClientStep { call: RECV, times: burst as u16 });
        items -= burst;
    }
    steps
}

fn fill_and_drain(capacity: usize) -> Vec<ClientStep> {
    let mut calls = vec![Call::Recv(Mode::Try), Call::Len];
    calls.extend([SEND, Call::Len].repeat(capacity));
    calls.extend([RECV].repeat(capacity));
    calls.into_iter().map(ClientStep::once).collect()
}
