//! Finds out when yielding does harm. Beside threads that wait too, a yield is cheap: they soon hand the core back.
//! Beside a stranger that never does, such as another program, each yield costs a whole time slice.

use std::{
    ops::Range,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// Shorter than any scheduler's time slice.
const SHORTEST_LOSS_NS: u64 = 500_000;
/// A channel that is not held up moves a whole queue of items, or this many, within this time.
const LONGEST_QUEUE: usize = 1_024;
const SLOW_QUEUE_NS: u64 = 200_000;
/// Any thread has a spell of other work now and then. A stranger takes more than one part in this many of the time.
const RAREST_STRANGER: u64 = 8;
/// Yields are shunned briefly after one loss, which may have been chance, and for longer after each that follows.
const SHUNNED_NS: Range<u64> = 10_000_000..640_000_000;
const SOON_AFTER_NS: u64 = 100_000_000;

/// It is the process's, since a stranger is the machine's doing and each channel would pay to find it again.
static SHUNNING: Shunning = Shunning { until_ns: AtomicU64::new(0), span_ns: AtomicU64::new(0) };

/// The latest spell without yields. Relaxed: it is a hint, and carries no data.
struct Shunning {
    until_ns: AtomicU64,
    span_ns: AtomicU64,
}

impl Shunning {
    fn after_a_loss(&self, now_ns: u64) {
        // Several threads may lose their cores at once, and that is one piece of evidence.
        let Some(since_ns) = now_ns.checked_sub(self.until_ns.load(Relaxed)) else { return };
        let longer_ns = if since_ns < SOON_AFTER_NS { 4 * self.span_ns.load(Relaxed) } else { 0 };
        let span_ns = longer_ns.clamp(SHUNNED_NS.start, SHUNNED_NS.end);
        self.span_ns.store(span_ns, Relaxed);
        self.until_ns.store(now_ns + span_ns, Relaxed);
    }
}

pub fn cpu_is_shared(now_ns: u64) -> bool {
    now_ns < SHUNNING.until_ns.load(Relaxed)
}

/// How one end's yields have gone.
#[derive(Clone, Copy)]
pub struct Yields {
    /// When its last loss ended, or else its first yield began.
    cheap_since_ns: Option<u64>,
}

impl Yields {
    pub const NONE: Yields = Yields { cheap_since_ns: None };

    /// Takes in a yield that lasted for `away_ns`, during which a channel of this `capacity` moved so many `items`.
    pub fn judge(&mut self, away_ns: Range<u64>, items: u64, capacity: usize) {
        if self.shows_a_stranger(away_ns.clone(), is_a_loss(away_ns.end - away_ns.start, items, capacity)) {
            SHUNNING.after_a_loss(away_ns.end);
        }
    }

    fn shows_a_stranger(&mut self, Range { start, end }: Range<u64>, is_lost: bool) -> bool {
        let since_ns = *self.cheap_since_ns.get_or_insert(start);
        if is_lost {
            self.cheap_since_ns = Some(end);
        }
        is_lost && RAREST_STRANGER * (end - start) > end.saturating_sub(since_ns)
    }
}

fn is_a_loss(away_ns: u64, items: u64, capacity: usize) -> bool {
    let slow_ns = SLOW_QUEUE_NS / capacity.min(LONGEST_QUEUE) as u64;
    away_ns > SHORTEST_LOSS_NS.max(items.saturating_mul(slow_ns))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: u64 = 1_000_000;

    #[test]
    fn a_long_yield_is_a_loss_only_if_the_channel_stood_nearly_still() {
        assert!(is_a_loss(3 * MS, 1_024, 1_024) && is_a_loss(3 * MS, 1, 1));
        assert!(
            !is_a_loss(3 * MS, 50_000, 1_024) && !is_a_loss(3 * MS, 1_024, 1) && !is_a_loss(MS / 4, 0, 1)
        );
    }

    #[test]
    fn one_loss_after_a_long_cheap_spell_shows_no_stranger() {
        let mut yields = Yields::NONE;
        assert!(!yields.shows_a_stranger(0..5, false));
        assert_eq!([20, 23].map(|ms| yields.shows_a_stranger(ms * MS..(ms + 1) * MS, true)), [false, true]);
    }

    #[test]
    fn losses_that_follow_one_another_are_shunned_for_longer_but_within_a_bound() {
        let shunning = Shunning { until_ns: 0.into(), span_ns: 0.into() };
        let span_after = |now_ms: u64| {
            shunning.after_a_loss(now_ms * MS);
            shunning.span_ns.load(Relaxed) / MS
        };
        assert_eq!([0, 5, 20, 70, 240, 900, 9_000].map(span_after), [10, 10, 40, 160, 640, 640, 10]);
    }
}
