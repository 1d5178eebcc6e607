//! Loom's models of the shipped shared lanes, and of the end of a number game. A lost wake-up shows
//! as a deadlock.

use std::{mem::ManuallyDrop, sync::Arc};

use loom::thread::{self, JoinHandle};

use super::{Condition, Port, SharedLane, SharedMonitor, SharedPolled};
use crate::{
    adapter::Layout,
    spec::Work,
    strategy::{
        sleep::models::StandIn,
        wait::{ADAPTIVE, PARK, Policy},
    },
    sync::explore,
    threads::Closed,
    workload::numbers::{
        seat::{self, Dealer, NoHooks},
        tally::Tallies,
    },
};

type AnyLane = Arc<dyn SharedLane>;

const LAYOUT: Layout = Layout { senders: 0..3, receivers: 0..3, capacity: Some(4) };

fn polled(queue: StandIn, policy: &'static Policy) -> AnyLane {
    Arc::new(SharedPolled::new(Box::new(move |_| queue.clone()), &LAYOUT, policy, None))
}

/// Starts a thread that never leaves, since that would close the lane.
fn stay<T: 'static>(
    lane: &AnyLane,
    thread: usize,
    part: impl FnOnce(&mut dyn Port) -> T + 'static,
) -> JoinHandle<T> {
    let lane = lane.clone();
    thread::spawn(move || part(&mut **ManuallyDrop::new(lane.port(thread))))
}

fn every_token_wakes_a_player(lane: AnyLane) {
    let players = [1, 2].map(|thread| stay(&lane, thread, |port| port.take().unwrap()));
    let mut dealer = lane.port(0);
    dealer.put(1).unwrap();
    dealer.put(2).unwrap();
    assert_eq!(players.map(|player| player.join().unwrap()).iter().sum::<u32>(), 3);
}

/// The player pops once and never polls again, as if it slept on its number.
fn a_pop_that_leaves_room_wakes_the_dealer(lane: AnyLane) {
    let mut dealer = lane.port(0);
    (1..=2).for_each(|token| dealer.put_once_at_most(1, token).unwrap());
    let player = stay(&lane, 1, |port| port.take());
    dealer.put_once_at_most(1, 3).unwrap();
    assert_eq!(player.join().unwrap(), Ok(1));
}

/// Neither pop is enough alone, so one player must see the other's.
fn two_pops_at_once_wake_the_dealer(lane: AnyLane) {
    let mut dealer = lane.port(0);
    (1..=2).for_each(|token| dealer.put(token).unwrap());
    let players = [1, 2].map(|thread| stay(&lane, thread, |port| port.take().unwrap()));
    dealer.await_that(Condition::AtMost(0)).unwrap();
    assert_eq!(players.map(|player| player.join().unwrap()).iter().sum::<u32>(), 3);
}

fn closing_wakes_everyone(lane: AnyLane) {
    let player = stay(&lane, 1, |port| port.take().map(drop));
    let dealer = stay(&lane, 0, |port| port.await_that(Condition::GameOver(&|| false)));
    lane.close();
    assert_eq!([player, dealer].map(|thread| thread.join().unwrap()), [Err(Closed), Err(Closed)]);
}

/// A 3 scores 1 and comes back as a 2, which scores 2. Either player may make either move.
fn the_dealer_sees_the_end_and_every_score(lane: AnyLane) {
    let tallies = Arc::new(Tallies::new(2));
    let players = [0, 1].map(|seat| {
        let tallies = tallies.clone();
        stay(&lane, seat + 1, move |port| seat::play(seat, &tallies, Work::None, port, &mut NoHooks))
    });
    let mut port = lane.port(0);
    let mut dealer = Dealer::new(&tallies, &*port);
    dealer.deal(&mut *port, 3).unwrap();
    dealer.await_end(&mut *port).unwrap();
    assert_eq!(tallies.totals().score, 3);
    drop(port);
    players.into_iter().for_each(|player| drop(player.join().unwrap()));
}

#[test]
fn a_length_that_is_too_high_does_not_strand_the_dealer() {
    explore(3, || {
        let lane = polled(StandIn::new(4).overstating(), &ADAPTIVE);
        let player = stay(&lane, 1, |port| port.take());
        let mut dealer = lane.port(0);
        dealer.put_once_at_most(1, 1).unwrap();
        assert_eq!(player.join().unwrap(), Ok(1));
    });
}

macro_rules! models {
    ($($model:ident: $preemptions:literal;)*) => {$(
        mod $model {
            use super::*;

            #[test]
            fn park() {
                explore($preemptions, || $model(polled(StandIn::new(4), &PARK)));
            }

            #[test]
            fn adaptive() {
                // One fewer, since the model of each light fence is a further step to interleave.
                explore($preemptions - 1, || $model(polled(StandIn::new(4), &ADAPTIVE)));
            }

            #[test]
            fn monitor() {
                explore($preemptions, || $model(Arc::new(SharedMonitor::new(&LAYOUT))));
            }
        }
    )*};
}

models! {
    every_token_wakes_a_player: 2;
    a_pop_that_leaves_room_wakes_the_dealer: 4;
    two_pops_at_once_wake_the_dealer: 2;
    closing_wakes_everyone: 2;
    the_dealer_sees_the_end_and_every_score: 1;
}
