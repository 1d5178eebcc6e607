//! Loom models of the shipped lanes. A lost wake-up shows as a deadlock.

use std::sync::Arc;

use loom::{
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    thread::{self, JoinHandle},
};

use super::{
    Closed, Lane, Monitor, Polled, Port, Queue, Setup,
    wait::{Adaptive, Park, Wait},
};
use crate::game::numbers::{rules::Move, tally::Tallies};

/// Up to four non-zero bytes in one relaxed word. It orders nothing, so every ordering that a
/// model needs must come from the lane.
#[derive(Clone)]
struct StandIn(Arc<AtomicU32>);

fn bytes_in(word: u32) -> u32 {
    4 - word.leading_zeros() / 8
}

impl Queue for StandIn {
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.0.fetch_update(Relaxed, Relaxed, |word| Some(word | token << (8 * bytes_in(word)))).map(drop)
    }

    fn try_pop(&mut self) -> Option<u32> {
        self.0
            .fetch_update(Relaxed, Relaxed, |word| (word != 0).then_some(word >> 8))
            .ok()
            .map(|word| word & 0xff)
    }

    fn len(&self) -> Option<usize> {
        Some(bytes_in(self.0.load(Relaxed)) as usize)
    }
}

fn polled<W: Wait>(setup: &Setup) -> impl Lane + use<W> {
    let queue = StandIn(Arc::new(AtomicU32::new(0)));
    Polled::<_, W>::new(move |_| queue.clone(), setup)
}

pub fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(model);
}

fn spawn<L: Lane, T: 'static>(
    lane: &Arc<L>,
    part: impl FnOnce(&mut dyn Port) -> T + 'static,
) -> JoinHandle<T> {
    let lane = lane.clone();
    thread::spawn(move || part(&mut lane.port(1)))
}

fn every_token_wakes_a_player<L: Lane>(lane: Arc<L>) {
    let players = [(); 2].map(|()| spawn(&lane, |port| port.take().unwrap()));
    lane.port(0).put(1).unwrap();
    lane.port(0).put(2).unwrap();
    assert_eq!(players.map(|player| player.join().unwrap()).iter().sum::<u32>(), 3);
}

/// The player pops once and never polls again, as if it slept on its number.
fn a_pop_that_leaves_room_wakes_the_dealer<L: Lane>(lane: Arc<L>) {
    let mut dealer = lane.port(0);
    (1..=2).for_each(|token| dealer.deal(token).unwrap());
    let player = spawn(&lane, |port| port.take());
    dealer.deal(3).unwrap();
    assert_eq!(player.join().unwrap(), Ok(1));
}

fn closing_wakes_everyone<L: Lane>(lane: Arc<L>) {
    let player = spawn(&lane, |port| port.take().map(drop));
    let dealer = spawn(&lane, |port| port.await_end(&|| false));
    lane.close();
    assert_eq!([player, dealer].map(|thread| thread.join().unwrap()), [Err(Closed), Err(Closed)]);
}

/// A 3 scores 1 and comes back as a 2, which scores 2. Either player may make either move.
fn the_dealer_sees_the_end_and_every_score<L: Lane>(lane: Arc<L>) {
    let tallies = Arc::new(Tallies::new(2));
    let players = [0, 1].map(|seat| {
        let tallies = tallies.clone();
        spawn(&lane, move |port| {
            while let Ok(number) = port.take() {
                let made = Move::of(number, seat, 2);
                tallies.0[seat].count(made);
                if made.back != 0 {
                    port.put(made.back.into()).unwrap();
                }
            }
        })
    });
    let mut dealer = lane.port(0);
    dealer.deal(3).unwrap();
    dealer.await_end(&|| tallies.discards() == 1).unwrap();
    assert_eq!(tallies.totals().score, 3);
    lane.close();
    players.into_iter().for_each(|player| player.join().unwrap());
}

/// A length that is too high for as long as a pop is running, as the contract allows.
#[derive(Clone)]
struct Overstating(StandIn, Arc<AtomicU32>);

impl Queue for Overstating {
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.0.try_push(token)
    }

    fn try_pop(&mut self) -> Option<u32> {
        self.1.fetch_add(9, Relaxed);
        let token = self.0.try_pop();
        self.1.fetch_sub(9, Relaxed);
        token
    }

    fn len(&self) -> Option<usize> {
        Some(self.0.len()? + self.1.load(Relaxed) as usize)
    }
}

#[test]
fn a_length_that_is_too_high_does_not_strand_the_dealer() {
    explore(3, || {
        let queue = Overstating(StandIn(Arc::new(AtomicU32::new(0))), Arc::new(AtomicU32::new(0)));
        let lane =
            Arc::new(Polled::<_, Adaptive>::new(move |_| queue.clone(), &Setup { capacity: 4, threads: 2 }));
        let player = spawn(&lane, |port| port.take());
        lane.port(0).deal(1).unwrap();
        assert_eq!(player.join().unwrap(), Ok(1));
    });
}

macro_rules! models {
    ($($model:ident: $preemptions:literal,)*) => {$(
        mod $model {
            use super::*;

            const SETUP: Setup = Setup { capacity: 4, threads: 2 };

            #[test]
            fn park() {
                explore($preemptions, || $model(Arc::new(polled::<Park>(&SETUP))));
            }

            #[test]
            fn adaptive() {
                explore($preemptions, || $model(Arc::new(polled::<Adaptive>(&SETUP))));
            }

            #[test]
            fn monitor() {
                explore($preemptions, || $model(Arc::new(Monitor::new(&SETUP))));
            }
        }
    )*};
}

models! {
    every_token_wakes_a_player: 2,
    a_pop_that_leaves_room_wakes_the_dealer: 4,
    closing_wakes_everyone: 2,
    the_dealer_sees_the_end_and_every_score: 2,
}
