//! Loom's models of raising and ending an alert, and a queue for the models of the lanes. A lost
//! wake-up shows as a deadlock.

use std::sync::Arc;

use loom::{
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    thread,
};

use super::Sleepers;
use crate::{adapter::Handle, strategy::wait::Sleeps, sync::explore};

/// A queue of up to `room` non-zero bytes in one relaxed word. It orders nothing, so every ordering that
/// a model needs must come from the lane.
#[derive(Clone)]
pub struct StandIn {
    word: Arc<AtomicU32>,
    room: u32,
    /// Added to the length for as long as a pop is running, as a queue's contract allows.
    excess: Option<Arc<AtomicU32>>,
}

impl StandIn {
    pub fn new(room: usize) -> StandIn {
        StandIn { word: Arc::default(), room: room as u32, excess: None }
    }

    pub fn overstating(self) -> StandIn {
        StandIn { excess: Some(Arc::default()), ..self }
    }
}

fn bytes_in(word: u32) -> u32 {
    4 - word.leading_zeros() / 8
}

impl Handle for StandIn {
    type Item = u32;
    const LEN_IS_NEVER_LOW: bool = true;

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

/// A count that one thread raises with plain stores, and that others sleep on.
struct Watched {
    count: AtomicU32,
    sleepers: Sleepers,
}

impl Watched {
    fn new() -> Arc<Watched> {
        Arc::new(Watched { count: 0.into(), sleepers: Sleepers::new(Sleeps::Rarely) })
    }

    fn raise_to(&self, count: u32, sleepers: usize) {
        self.count.store(count, Relaxed);
        self.sleepers.notify(sleepers);
    }

    fn await_count(&self, count: u32) {
        let ready = || self.count.load(Relaxed) >= count;
        while !ready() {
            self.sleepers.sleep_unless(&ready);
        }
    }

    fn spawn(self: &Arc<Self>, part: fn(&Watched)) -> thread::JoinHandle<()> {
        let watched = self.clone();
        thread::spawn(move || part(&watched))
    }
}

#[test]
fn the_sleeper_that_raises_an_alert_meets_a_waker_that_does_not_fence() {
    explore(5, || {
        let watched = Watched::new();
        assert!(!watched.sleepers.are_on_alert());
        let waker = watched.spawn(|watched| watched.raise_to(1, 1));
        watched.await_count(1);
        waker.join().unwrap();
    });
}

#[test]
fn a_second_sleeper_may_rely_on_the_first_one_s_alert() {
    explore(3, || {
        let watched = Watched::new();
        let others = [
            watched.spawn(|watched| watched.raise_to(1, 1)),
            watched.spawn(|watched| assert!(watched.sleepers.sleep_unless(&|| true))),
        ];
        watched.await_count(1);
        others.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn an_alert_may_end_at_any_moment() {
    explore(3, || {
        let watched = Watched::new();
        watched.sleepers.sleep_unless(&|| true);
        watched.sleepers.relax();
        assert!(watched.sleepers.are_on_alert());
        let others = [
            watched.spawn(|watched| (0..2).for_each(|_| watched.sleepers.relax())),
            watched.spawn(|watched| watched.raise_to(1, 1)),
        ];
        watched.await_count(1);
        others.into_iter().for_each(|thread| thread.join().unwrap());
        (0..2).for_each(|_| watched.sleepers.relax());
        assert!(!watched.sleepers.are_on_alert());
    });
}
