//! Players' running totals, and the end of a game. No counter has two writers.

use crossbeam_utils::CachePadded;

use super::{ledger::Totals, rules::Move};
use crate::{
    measure::MoveCounter,
    sync::atomic::{
        AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
};

/// One player's totals over all the games of its table.
#[derive(Default)]
pub struct Tally {
    /// Relaxed: a move is counted before its number goes back, so the counts travel with the
    /// number to whoever discards it, and from there to the dealer.
    counts: CachePadded<Counts>,
    /// On a line of its own, because the dealer polls it.
    discards: CachePadded<AtomicU64>,
}

#[derive(Default)]
struct Counts {
    seat: MoveCounter,
    score: AtomicU64,
    misses: AtomicU64,
}

impl Tally {
    /// Only the tally's own player calls this, and before it puts the number back.
    #[inline]
    pub fn count(&self, made: Move) {
        let add = |count: &AtomicU64, more: u64| count.store(count.load(Relaxed) + more, Relaxed);
        self.counts.seat.count_move();
        add(&self.counts.score, made.score.into());
        add(&self.counts.misses, made.missed.into());
        if made.back == 0 {
            // Release: pairs with the Acquire in `Tallies::discards`, so a dealer who counts
            // this discard also sees every move of the number.
            self.discards.store(self.discards.load(Relaxed) + 1, Release);
        }
    }

    #[inline]
    pub fn seat(&self) -> &MoveCounter {
        &self.counts.seat
    }

    pub fn score(&self) -> u64 {
        self.counts.score.load(Relaxed)
    }
}

/// Every player's tally, by seat.
pub struct Tallies(pub Box<[Tally]>);

impl Tallies {
    pub fn new(players: usize) -> Tallies {
        Tallies((0..players).map(|_| Tally::default()).collect())
    }

    pub fn discards(&self) -> u64 {
        // Acquire: pairs with the Release in `Tally::count`.
        self.0.iter().map(|tally| tally.discards.load(Acquire)).sum()
    }

    /// Exact once `discards` has reached every number dealt.
    pub fn totals(&self) -> Totals {
        Totals {
            discards: self.discards(),
            score: self.0.iter().map(Tally::score).sum(),
            misses: self.0.iter().map(|tally| tally.counts.misses.load(Relaxed)).sum(),
        }
    }
}
