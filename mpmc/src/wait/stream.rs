//! Tells a receiver when to nap. Beside busy strangers it may not yield, so one that keeps up with a steady stream would
//! sleep for every few items, and its senders would spend their time waking it. A nap needs nobody to wake it.
//!
//! But senders that wait for its answers would stand still meanwhile. So it naps only while items keep coming at their
//! old pace, and leave room: a flood that its own wake-ups have slowed looks just like a stream.

use std::time::Duration;

use super::tactic::Tactic;

/// The shortest nap that is worth its timer, which may double it.
pub const NAP: Duration = Duration::from_micros(100);
/// A stream is steady if this many waits have followed one another within this time each.
const WAITS: u32 = 32;
const LONGEST_INTERVAL_NS: u64 = 40_000;
/// It is well short of the time slice that a stranger would take.
const LONGEST_NAP: Duration = Duration::from_micros(400);
/// A nap fills, or a sender's empties, at most one part in this many of the channel.
pub const NAPS_A_QUEUE: u64 = 4;

#[derive(Clone, Copy)]
pub struct Stream {
    /// The waits since it was last measured, and the time and the items received then.
    waits: u32,
    measured_ns: u64,
    received: u64,
    /// Its pace before the naps began. `None` while the receiver does not nap.
    item_ns: Option<u64>,
    napping: Tactic,
}

impl Stream {
    pub const UNKNOWN: Stream =
        Stream { waits: 0, measured_ns: 0, received: 0, item_ns: None, napping: Tactic::TRUSTED };

    /// Counts a wait, and tells whether to ask for a `nap`. Most waits need not read the clock.
    pub fn is_worth_a_look(&mut self) -> bool {
        self.waits = self.waits.saturating_add(1);
        self.item_ns.is_some() || self.waits >= WAITS
    }

    /// How long to nap now, if at all.
    pub fn nap(
        &mut self,
        now_ns: u64,
        received: u64,
        capacity: usize,
        cpu_is_shared: bool,
    ) -> Option<Duration> {
        let elapsed_ns = now_ns.saturating_sub(std::mem::replace(&mut self.measured_ns, now_ns));
        let items = received.saturating_sub(std::mem::replace(&mut self.received, received));
        let is_steady = elapsed_ns < u64::from(std::mem::take(&mut self.waits)) * LONGEST_INTERVAL_NS;
        let nap = |item_ns: u64| Duration::from_nanos(item_ns.saturating_mul(capacity as u64) / NAPS_A_QUEUE);
        let measure = || {
            elapsed_ns
                .checked_div(items)
                .filter(|&item_ns| is_steady && nap(item_ns) >= NAP && self.napping.is_due())
        };
        self.item_ns = if cpu_is_shared { self.item_ns.or_else(measure) } else { None };
        self.item_ns.map(|item_ns| nap(item_ns).min(LONGEST_NAP))
    }

    /// No items at all prove nothing, since the senders may have lost their cores.
    pub fn after_a_nap(&mut self, time: Duration, items: u64, is_nearly_full: bool) {
        let Some(item_ns) = self.item_ns.filter(|_| items > 0) else { return };
        if !is_nearly_full && u128::from(items) * u128::from(item_ns) >= time.as_nanos() * 3 / 4 {
            self.napping.paid();
        } else {
            self.napping.failed(2);
            self.item_ns = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The naps in 10,000 waits that come `interval_ns` apart, for one item each, if a nap gathers at most `window` items.
    /// A window of the whole capacity fills in each nap.
    fn naps(interval_ns: u64, window: u64, capacity: usize, cpu_is_shared: bool) -> usize {
        let (mut stream, mut now_ns, mut received) = (Stream::UNKNOWN, 0, 0);
        let wait = |_: &u32| {
            (now_ns, received) = (now_ns + interval_ns, received + 1);
            let nap = stream
                .is_worth_a_look()
                .then(|| stream.nap(now_ns, received, capacity, cpu_is_shared))
                .flatten();
            nap.map(|time| {
                stream.after_a_nap(
                    time,
                    window.min(time.as_nanos() as u64 / interval_ns),
                    window == capacity as u64,
                )
            })
            .is_some()
        };
        (0..10_000).filter(wait).count()
    }

    #[test]
    fn a_receiver_naps_only_on_a_shared_cpu_and_for_a_steady_stream_that_has_room() {
        assert!(naps(2_000, u64::MAX, 1_024, true) > 9_900);
        let others = [
            naps(2_000, u64::MAX, 1_024, false),
            naps(100_000, u64::MAX, 1_024, true),
            naps(20, u64::MAX, 1_024, true),
        ];
        assert_eq!(others, [0; 3]);
    }

    #[test]
    fn a_receiver_whose_senders_wait_for_it_or_for_room_all_but_stops_napping() {
        assert!([1, 64, 1_024].into_iter().all(|window| (1..10).contains(&naps(2_000, window, 1_024, true))));
    }
}
