//! A call's place among the sleepers, and what an end remembers of its futures' places.

use super::{
    sleepers::{Sleeper, Ticket},
    source::{Need, Source},
};
use crate::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Gives up a place. Its call may have been woken for something that it has not taken, and then passes that on.
pub fn leave(source: &dyn Source, need: Need, ticket: Ticket) {
    let sleepers = source.sleepers(need);
    if sleepers.strike_off(ticket).is_none() {
        if sleepers.is_scout(ticket) {
            sleepers.resign();
        }
        pass_on(source, need);
    }
}

/// Wakes a sleeper if anything is left for it.
pub fn pass_on(source: &dyn Source, need: Need) {
    let sleepers = source.sleepers(need);
    if sleepers.has_any() && source.may_be_ready(need) {
        sleepers.notify(1);
    }
}

/// The ticket of the last future that waited on an end, until that future is done. A future that was forgotten would
/// absorb a wake-up for ever, and looks just like one that is alive. So the end's next wait wakes it, to which only a live
/// one answers. Relaxed: the sleepers' lock decides whether a ticket holds.
pub struct LatestFuture(AtomicU64);

impl LatestFuture {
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
            source.sleepers(need).strike_off(ticket).map_or_else(|| pass_on(source, need), Sleeper::wake);
        }
    }
}
