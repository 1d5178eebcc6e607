//! Loom models of the shipped lanes. A lost wake-up shows as a deadlock.

use std::sync::Arc;

use loom::{
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    thread::{
        JoinHandle, {self},
    },
};

use super::{Monitor, Pairing, Polled};
use crate::{
    spec::Work,
    strategy::{
        Closed, Condition, Lane, Layout, Port, TokenPort,
        handle::Handle,
        wait::{ADAPTIVE, PARK, Policy},
    },
    workload::numbers::{
        seat::{
            Dealer, Unwatched, {self},
        },
        tally::Tallies,
    },
};

/// Up to `room` non-zero bytes in one relaxed word. It orders nothing, so every ordering that a
/// model needs must come from the lane.
#[derive(Clone)]
struct StandIn {
    word: Arc<AtomicU32>,
    room: u32,
    /// Added to the length for as long as a pop is running, as a queue's contract allows.
    excess: Option<Arc<AtomicU32>>,
}

fn bytes_in(word: u32) -> u32 {
    4 - word.leading_zeros() / 8
}

impl Handle for StandIn {
    type Item = u32;

    fn try_send(&mut self, token: u32) -> Result<(), u32> {
        let push = |word| (bytes_in(word) < self.room).then(|| word | token << (8 * bytes_in(word)));
        self.word.fetch_update(Relaxed, Relaxed, push).map(drop).map_err(|_| token)
    }

    fn try_recv(&mut self) -> Option<u32> {
        self.excess.as_ref().map(|excess| excess.fetch_add(9, Relaxed));
        let word = self.word.fetch_update(Relaxed, Relaxed, |word| (word != 0).then_some(word >> 8));
        self.excess.as_ref().map(|excess| excess.fetch_sub(9, Relaxed));
        word.ok().map(|word| word & 0xff)
    }

    fn len(&self) -> Option<usize> {
        let excess = self.excess.as_ref().map_or(0, |excess| excess.load(Relaxed));
        Some((bytes_in(self.word.load(Relaxed)) + excess) as usize)
    }
}

fn polled(layout: &Layout, wait: &'static Policy, held: bool, overstates: bool) -> Polled<StandIn> {
    let room = if held { 4 } else { layout.capacity.unwrap_or(4) as u32 };
    let queue = StandIn { word: Arc::default(), room, excess: overstates.then(Arc::default) };
    Polled::new(Box::new(move |_| queue.clone()), layout, Pairing { wait, held, trusted_len: true }, None)
}

/// `LOOM_MAX_PREEMPTIONS` raises the bound, which is otherwise set to keep a model within seconds.
pub fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.max(Some(preemptions));
    builder.check(model);
}

fn spawn<L: Lane<Item = u32>, T: 'static>(
    lane: &Arc<L>,
    thread: usize,
    part: impl FnOnce(&mut TokenPort) -> T + 'static,
) -> JoinHandle<T> {
    let lane = lane.clone();
    thread::spawn(move || part(&mut lane.port(thread)))
}

/// As `spawn`, but the thread never leaves, which would close a shared lane.
fn stay<L: Lane<Item = u32>, T: 'static>(
    lane: &Arc<L>,
    thread: usize,
    part: impl FnOnce(&mut TokenPort) -> T + 'static,
) -> JoinHandle<T> {
    let lane = lane.clone();
    thread::spawn(move || part(&mut *std::mem::ManuallyDrop::new(lane.port(thread))))
}

const SHARED: Layout = Layout { senders: 0..3, receivers: 0..3, capacity: Some(4) };
const FUNNEL: Layout = Layout { senders: 0..2, receivers: 2..3, capacity: Some(1) };
const FAN: Layout = Layout { senders: 0..1, receivers: 1..3, capacity: Some(1) };

fn every_token_wakes_a_player<L: Lane<Item = u32>>(lane: Arc<L>) {
    let players = [1, 2].map(|thread| stay(&lane, thread, |port| port.take().unwrap()));
    let mut dealer = lane.port(0);
    dealer.put(1).unwrap();
    dealer.put(2).unwrap();
    assert_eq!(players.map(|player| player.join().unwrap()).iter().sum::<u32>(), 3);
}

/// The player pops once and never polls again, as if it slept on its number.
fn a_pop_that_leaves_room_wakes_the_dealer<L: Lane<Item = u32>>(lane: Arc<L>) {
    let mut dealer = lane.port(0);
    (1..=2).for_each(|token| dealer.send_once_at_most(1, token).unwrap());
    let player = stay(&lane, 1, |port| port.take());
    dealer.send_once_at_most(1, 3).unwrap();
    assert_eq!(player.join().unwrap(), Ok(1));
}

/// Neither pop is enough alone, so one player must see the other's.
fn two_pops_at_once_wake_the_dealer<L: Lane<Item = u32>>(lane: Arc<L>) {
    let mut dealer = lane.port(0);
    (1..=2).for_each(|token| dealer.put(token).unwrap());
    let players = [1, 2].map(|thread| stay(&lane, thread, |port| port.take().unwrap()));
    dealer.await_that(Condition::AtMost(0)).unwrap();
    assert_eq!(players.map(|player| player.join().unwrap()).iter().sum::<u32>(), 3);
}

fn closing_wakes_everyone<L: Lane<Item = u32>>(lane: Arc<L>) {
    let player = stay(&lane, 1, |port| port.take().map(drop));
    let dealer = stay(&lane, 0, |port| port.await_that(Condition::Settled(&|| false)));
    lane.close();
    assert_eq!([player, dealer].map(|thread| thread.join().unwrap()), [Err(Closed), Err(Closed)]);
}

/// A 3 scores 1 and comes back as a 2, which scores 2. Either player may make either move.
fn the_dealer_sees_the_end_and_every_score<L: Lane<Item = u32>>(lane: Arc<L>) {
    let tallies = Arc::new(Tallies::new(2));
    let players = [0, 1].map(|seat| {
        let tallies = tallies.clone();
        stay(&lane, seat + 1, move |port| seat::play(seat, &tallies, Work::None, port, &mut Unwatched))
    });
    let mut port = lane.port(0);
    let mut dealer = Dealer::new(&tallies, &port);
    dealer.deal(&mut port, 3).unwrap();
    dealer.await_end(&mut port).unwrap();
    assert_eq!(tallies.totals().score, 3);
    drop(port);
    players.into_iter().for_each(|player| drop(player.join().unwrap()));
}

fn drain(port: &mut TokenPort) -> u32 {
    std::iter::from_fn(|| port.take().ok()).sum()
}

/// The lane starts full, so both senders may be asleep at once, and each must be woken in turn.
fn room_wakes_each_of_several_senders<L: Lane<Item = u32>>(lane: Arc<L>) {
    std::mem::ManuallyDrop::new(lane.port(0)).put(4).unwrap();
    let senders = [0, 1].map(|thread| stay(&lane, thread, move |port| port.put(1 + thread as u32).unwrap()));
    let mut receiver = lane.port(2);
    assert_eq!((0..3).map(|_| receiver.take().unwrap()).sum::<u32>(), 7);
    senders.into_iter().for_each(|sender| sender.join().unwrap());
}

fn receivers_drain_the_lane_and_leave_after_its_senders<L: Lane<Item = u32>>(lane: Arc<L>) {
    let receivers = [1, 2].map(|thread| spawn(&lane, thread, drain));
    lane.port(0).put(5).unwrap();
    assert_eq!(receivers.map(|receiver| receiver.join().unwrap()).iter().sum::<u32>(), 5);
}

#[test]
fn a_length_that_is_too_high_does_not_strand_the_dealer() {
    explore(3, || {
        let lane = Arc::new(polled(&SHARED, &ADAPTIVE, false, true));
        let player = stay(&lane, 1, |port| port.take());
        let mut dealer = lane.port(0);
        dealer.send_once_at_most(1, 1).unwrap();
        assert_eq!(player.join().unwrap(), Ok(1));
    });
}

#[test]
fn room_in_the_harness_s_count_wakes_each_of_several_senders() {
    explore(1, || room_wakes_each_of_several_senders(Arc::new(polled(&FUNNEL, &PARK, true, false))));
}

macro_rules! models {
    ($($model:ident: $layout:ident, $preemptions:literal;)*) => {$(
        mod $model {
            use super::*;

            #[test]
            fn park() {
                explore($preemptions, || $model(Arc::new(polled(&$layout, &PARK, false, false))));
            }

            #[test]
            fn adaptive() {
                explore($preemptions, || $model(Arc::new(polled(&$layout, &ADAPTIVE, false, false))));
            }

            #[test]
            fn monitor() {
                explore($preemptions, || $model(Arc::new(Monitor::new(&$layout))));
            }
        }
    )*};
}

models! {
    every_token_wakes_a_player: SHARED, 2;
    a_pop_that_leaves_room_wakes_the_dealer: SHARED, 4;
    two_pops_at_once_wake_the_dealer: SHARED, 2;
    closing_wakes_everyone: SHARED, 2;
    the_dealer_sees_the_end_and_every_score: SHARED, 1;
    room_wakes_each_of_several_senders: FUNNEL, 2;
    receivers_drain_the_lane_and_leave_after_its_senders: FAN, 2;
}
