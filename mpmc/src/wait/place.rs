//! A call's place among the sleepers, and what an end remembers of its futures' places.

use super::{
    list::Ticket,
    sleepers::Sleeper,
    source::{Need, Source},
};
use crate::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One end of a channel, as a call that waits on it needs it.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub source: &'a dyn Source,
    pub need: Need,
    pub latest: &'a LatestFuture,
}

/// Gives up a place. Its call may have been woken for something that it has not taken, and then passes that on.
pub fn leave(source: &dyn Source, need: Need, ticket: Ticket) {
    let sleepers = source.sleepers(need);
    if sleepers.strike_off(ticket).is_none() {
        let was_the_scout = sleepers.is_scout(ticket);
        if was_the_scout {
            sleepers.resign();
        }
        pass_on(source, need, if was_the_scout { usize::MAX } else { 1 });
    }
}

/// Wakes up to `most` sleepers, as far as anything is left for them. A scout may owe any number of wake-ups.
pub fn pass_on(source: &dyn Source, need: Need, most: usize) {
    let sleepers = source.sleepers(need);
    if sleepers.has_any() {
        sleepers.notify(most.min(source.available(need)));
    }
}

/// The ticket of the last future that waited on an end, until that future is done. A future that was forgotten would
/// absorb a wake-up for ever, and looks just like one that is alive. So the end's next wait wakes it, to which only a live
/// one answers. Relaxed: the sleepers' lock decides whether a ticket holds.
pub struct LatestFuture(AtomicU64);

impl LatestFuture {
    #[inline]
    pub fn new() -> LatestFuture {
        LatestFuture(AtomicU64::new(0))
    }

    pub fn set(&self, Ticket(ticket): Ticket) {
        self.0.store(ticket, Relaxed);
    }

    pub fn clear(&self, Ticket(ticket): Ticket) {
        let _ = self.0.compare_exchange(ticket, 0, Relaxed, Relaxed);
    }

    /// Wakes that future, if there is one. If it had been woken already, it may be sitting on another's wake-up.
    #[inline]
    pub fn displace(&self, source: &dyn Source, need: Need) {
        if self.0.load(Relaxed) != 0 {
            let ticket = Ticket(self.0.swap(0, Relaxed));
            source.sleepers(need).strike_off(ticket).map_or_else(|| pass_on(source, need, 1), Sleeper::wake);
        }
    }
}

#[cfg(all(test, not(mpmc_loom)))]
mod tests {
    use std::task::Waker;

    use super::*;
    use crate::wait::{Shape, Sleepers, Watched};

    /// A channel with room for two.
    impl Source for Sleepers {
        fn is_ready(&self, _: Need) -> bool {
            true
        }

        fn taken(&self, _: Need) -> u64 {
            0
        }

        fn available(&self, _: Need) -> usize {
            2
        }

        fn sleepers(&self, _: Need) -> &Sleepers {
            self
        }
    }

    impl Watched for Sleepers {
        fn seems_ready(&self, _: Need) -> bool {
            true
        }

        fn has_rivals(&self, _: Need) -> bool {
            true
        }

        fn received(&self) -> u64 {
            0
        }

        fn shape(&self, _: Need) -> Shape {
            Shape { capacity: 2, lane: 0 }
        }
    }

    #[test]
    fn a_scout_that_leaves_wakes_a_task_for_each_place_that_it_held_back() {
        let sleepers = Sleepers::new(0);
        let tickets = [(); 3].map(|()| sleepers.enlist(None, Sleeper::Task(Waker::noop().clone())));
        assert!(sleepers.appoint(Ticket::VOLUNTEER));
        sleepers.notify(2);
        leave(&sleepers, Need::Room, Ticket::VOLUNTEER);
        assert_eq!(tickets.map(|ticket| sleepers.strike_off(ticket).is_some()), [false, false, true]);
    }
}
