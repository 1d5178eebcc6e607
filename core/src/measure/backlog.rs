//! Tells whether a backlog grows, from how late the timed items of a schedule arrive.
//!
//! A receiver that keeps up empties its queue now and then, whatever stalls it meets. So it is the least
//! lateness that counts: it stays level while the receiver keeps up, and climbs when it does not.

/// The least lateness in the second and the last quarter of a schedule. The first is left out, since a trial
/// starts with no backlog at all.
#[derive(Clone, Copy, Default)]
pub struct Backlog {
    schedule_ns: u64,
    least_late_ns: [Option<u64>; 2],
}

impl Backlog {
    pub fn over(schedule_ns: u64) -> Backlog {
        Backlog { schedule_ns, least_late_ns: [None; 2] }
    }

    /// Takes in an item that was due this long after the start, and arrived this late.
    pub fn observe(&mut self, due_ns: u64, late_ns: u64) {
        let least = match due_ns / (self.schedule_ns / 4).max(1) {
            1 => &mut self.least_late_ns[0],
            3.. => &mut self.least_late_ns[1],
            _ => return,
        };
        *least = Some(least.map_or(late_ns, |least| least.min(late_ns)));
    }

    /// Adds what another thread saw.
    pub fn join(&mut self, other: &Backlog) {
        for (ours, theirs) in self.least_late_ns.iter_mut().zip(other.least_late_ns) {
            *ours = ours.iter().copied().chain(theirs).min();
        }
    }

    /// By how much the lateness grew over half of the schedule. `None` if too few items were timed.
    pub fn growth_ns(&self) -> Option<i64> {
        Some(self.least_late_ns[1]? as i64 - self.least_late_ns[0]? as i64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn growth(lateness: fn(u64) -> u64) -> Option<i64> {
        let [mut even, mut odd] = [Backlog::over(1_000); 2];
        for due in (0..1_000).step_by(2) {
            even.observe(due, lateness(due));
            odd.observe(due + 1, lateness(due + 1));
        }
        odd.join(&even);
        odd.growth_ns()
    }

    #[test]
    fn lateness_that_climbs_is_growth_and_a_stall_or_a_steady_delay_is_not() {
        assert_eq!(growth(|due| due / 10), Some(50));
        assert_eq!(growth(|due| if due > 800 { 5_000 } else { 3 }), Some(0));
        assert_eq!(growth(|_| 900), Some(0));
        assert_eq!(Backlog::over(1_000).growth_ns(), None);
    }
}
