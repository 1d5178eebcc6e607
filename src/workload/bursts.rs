//! A sender's schedule under `--rate`. Its time is cut into a slot for each burst, and each burst is
//! due at a seeded moment of its slot. The schedule never slips: a late burst makes no later one
//! less due.

use super::Case;
use crate::{
    measure::Meter,
    spec::{Dice, Seed},
};

/// Senders wake about this seldom between them, or their wake-ups would take a core from the
/// queue. Bursts that fall due in between go together, and are charged for the delay.
const WAKE_GAP_NS: f64 = 100e3;
const LONGEST_NAP_NS: f64 = 1e6;

pub struct Bursts {
    dice: Dice,
    /// `None` without a rate, when everything is one burst that is due at once.
    item_gap_ns: Option<f64>,
    size: u64,
    shortest_nap_ns: u64,
    items: u64,
    /// Where the current burst ends.
    pub end: u64,
    pub due_ns: u64,
    /// When the sender last woke, if it slept before this burst.
    woke_ns: u64,
}

impl Bursts {
    pub fn new(case: &Case, seed: Seed, items: u64) -> Bursts {
        let senders = case.senders.unwrap_or(1) as f64;
        let item_gap_ns = case.gap_ns().map(|gap| gap * senders);
        let size = item_gap_ns.and(case.burst).unwrap_or(u64::MAX);
        let nap_ns = (WAKE_GAP_NS * senders * case.tables as f64).min(LONGEST_NAP_NS);
        let is_dense = item_gap_ns.is_some_and(|gap| gap * (size as f64) < nap_ns);
        let shortest_nap_ns = if is_dense { nap_ns as u64 } else { 0 };
        Bursts {
            dice: Dice::new(seed),
            item_gap_ns,
            size,
            shortest_nap_ns,
            items,
            end: 0,
            due_ns: 0,
            woke_ns: 0,
        }
    }

    /// Moves on to the next burst, and says how long to sleep first. `None` after the last.
    #[cold]
    pub fn advance(&mut self, meter: &mut Meter) -> Option<u64> {
        let len = self.size.min(self.items - self.end);
        let Some(gap_ns) = self.item_gap_ns else {
            self.end += len;
            return (len > 0).then_some(0);
        };
        let now = meter.clock.now();
        if len == 0 {
            // Oversleeping is the timer's doing, and no sign that the queue cannot keep up.
            meter.behind_ns = (self.end > 0).then(|| now.saturating_sub(self.due_ns.max(self.woke_ns)));
            return None;
        }
        self.due_ns =
            meter.began_ns + ((self.end as f64 + self.dice.fraction() * len as f64) * gap_ns) as u64;
        self.end += len;
        Some(if self.due_ns > now { (self.due_ns - now).max(self.shortest_nap_ns) } else { 0 })
    }

    pub fn woke(&mut self, meter: &Meter) {
        self.woke_ns = meter.clock.now();
    }

    /// Sleeps until the next burst is due. False after the last.
    pub fn await_next(&mut self, meter: &mut Meter) -> bool {
        let Some(mut nap_ns) = self.advance(meter) else { return false };
        // The timer and our clock can differ by a hair, and an early burst would understate its latency.
        while nap_ns > 0 {
            crate::measure::os::sleep_precisely(std::time::Duration::from_nanos(nap_ns));
            self.woke(meter);
            nap_ns = self.due_ns.saturating_sub(self.woke_ns);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::{Clock, Sampler};

    #[test]
    fn bursts_are_seeded_and_average_to_the_rate() {
        let case = Case {
            rate: Some(200_000),
            senders: Some(8),
            burst: Some(100),
            ..Case::new(Default::default(), 1, 1)
        };
        let schedule = |seed| {
            let mut meter = Meter::new(Clock::start(), Sampler::new(Seed(0), 1), &[]);
            let mut bursts = Bursts::new(&case, Seed(seed), 250);
            std::iter::from_fn(|| bursts.advance(&mut meter).map(|_| (bursts.end, bursts.due_ns)))
                .collect::<Vec<_>>()
        };
        // Each of eight senders has 40 us for an item.
        let slots: Vec<_> = schedule(1).iter().map(|&(end, due)| (end, due / 4_000_000)).collect();
        assert_eq!(slots, [(100, 0), (200, 1), (250, 2)]);
        assert!(schedule(1) == schedule(1) && schedule(1) != schedule(2) && schedule(1)[2].1 <= 10_000_000);
    }
}
