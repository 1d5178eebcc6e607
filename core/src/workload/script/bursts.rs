//! A sender's schedule under `--rate`. Its time is cut into a slot for each burst, and each burst is
//! due at a seeded moment of its slot. The schedule never slips: a late burst makes no later one
//! less due. A sender stays until the end of its last slot, so a trial never reads faster than its rate.

use std::time::Duration;

use crate::{
    measure::Meter,
    spec::{Dice, Seed},
    workload::Case,
};

/// Senders wake about this seldom between them, or their wake-ups would take a core from the
/// queue. Bursts that fall due in between go together, and are charged for the delay.
const WAKE_GAP_NS: f64 = 100e3;
const LONGEST_NAP_NS: f64 = 1e6;

/// One sender's place in its schedule.
pub struct Bursts {
    dice: Dice,
    /// `None` without a rate, when everything is one burst that is due at once.
    item_gap_ns: Option<f64>,
    size: u64,
    shortest_nap_ns: u64,
    items: u64,
    /// The count of items at which the current burst ends, and when that burst is due.
    end: u64,
    pub due_ns: u64,
    is_asleep: bool,
    /// It found the next burst not yet due, and went on to send a batch before sleeping.
    owes_a_nap: bool,
    /// When the sender last woke.
    woke_ns: u64,
}

/// When a sender's next items are due.
#[derive(Debug, PartialEq)]
pub enum Due {
    /// This many are due now.
    Now(u64),
    /// The sender is to sleep for this long, and then ask again.
    After(Duration),
    /// It has sent them all.
    Never,
}

impl Bursts {
    /// The schedule of a sender that has this many `items` to send.
    pub fn new(case: &Case, seed: Seed, items: u64) -> Bursts {
        let senders = case.senders.unwrap_or(1) as f64;
        let item_gap_ns = case.gap_ns().map(|gap| gap * senders);
        let size = item_gap_ns.and(case.burst).unwrap_or(u64::MAX);
        let nap_ns = (WAKE_GAP_NS * senders * case.tables as f64).min(LONGEST_NAP_NS);
        let is_dense = item_gap_ns.is_some_and(|gap| gap * (size as f64) < nap_ns);
        Bursts {
            dice: Dice::new(seed),
            item_gap_ns,
            size,
            shortest_nap_ns: if is_dense { nap_ns as u64 } else { 0 },
            items,
            end: 0,
            due_ns: 0,
            is_asleep: false,
            owes_a_nap: false,
            woke_ns: 0,
        }
    }

    /// What is due once the sender has `sent` this many.
    #[inline(always)]
    pub fn due(&mut self, sent: u64, meter: &mut Meter) -> Due {
        if self.is_asleep {
            self.wake(sent, meter)
        } else if sent < self.end {
            Due::Now(self.end - sent)
        } else {
            self.next_burst(meter)
        }
    }

    /// As `due`, for a sender that has part of a batch in hand, and so will not sleep yet. Returns how many are due.
    pub fn due_now(&mut self, sent: u64, meter: &mut Meter) -> u64 {
        if sent == self.items {
            return 0;
        }
        let Due::Now(count) = self.due(sent, meter) else {
            self.owes_a_nap = true;
            return 0;
        };
        count
    }

    #[cold]
    fn wake(&mut self, sent: u64, meter: &Meter) -> Due {
        self.woke_ns = meter.clock.now();
        let shortest_ns = if std::mem::take(&mut self.owes_a_nap) { self.shortest_nap_ns } else { 0 };
        // The timer and our clock can differ by a hair, and an early burst would understate its latency.
        self.is_asleep = self.woke_ns < self.due_ns;
        match self.is_asleep {
            true => Due::After(Duration::from_nanos((self.due_ns - self.woke_ns).max(shortest_ns))),
            false if sent == self.items => Due::Never,
            false => Due::Now(self.end - sent),
        }
    }

    #[cold]
    fn next_burst(&mut self, meter: &mut Meter) -> Due {
        let start = self.end;
        let len = self.size.min(self.items - start);
        self.end += len;
        let Some(gap_ns) = self.item_gap_ns else {
            return if len > 0 { Due::Now(len) } else { Due::Never };
        };
        let now = meter.clock.now();
        if len == 0 {
            // Oversleeping is the timer's doing, and no sign that the queue cannot keep up.
            meter.behind_ns = (start > 0).then(|| now.saturating_sub(self.due_ns.max(self.woke_ns)));
            self.due_ns = meter.began_ns + (self.items as f64 * gap_ns) as u64;
            return self.wake(start, meter);
        }
        self.due_ns = meter.began_ns + ((start as f64 + self.dice.fraction() * len as f64) * gap_ns) as u64;
        self.is_asleep = self.due_ns > now;
        match self.is_asleep {
            true => Due::After(Duration::from_nanos((self.due_ns - now).max(self.shortest_nap_ns))),
            false => Due::Now(len),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{clock::Clock, measure::Sampler};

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
            [(); 4].map(|()| {
                bursts.next_burst(&mut meter);
                (bursts.end, bursts.due_ns)
            })
        };
        // Each of eight senders has 40 us for an item.
        let slots: Vec<_> = schedule(1).iter().map(|&(end, due)| (end, due / 4_000_000)).collect();
        assert_eq!(slots[..3], [(100, 0), (200, 1), (250, 2)]);
        assert_eq!(schedule(1)[3], (250, 10_000_000), "the sender stays to the end of its schedule");
        assert!(schedule(1) == schedule(1) && schedule(1) != schedule(2) && schedule(1)[2].1 <= 10_000_000);
    }
}
