//! Measures how much of this process's CPUs went to other programs, a hypervisor or a quota during a trial.

use serde::{Deserialize, Serialize};

use crate::{
    clock::Clock,
    os::{self, CpuTimes},
};

/// CPU time that went elsewhere during a trial. The system counts it in ticks of 10 ms, so only sums
/// over many trials mean much.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
pub struct Load {
    /// How long the CPUs were watched: the trial, with the start and end of its threads.
    pub span_ns: u64,
    /// How many were watched.
    pub cpus: usize,
    /// Taken by other programs. Rounding can make it negative, and cancels in a sum.
    pub others_ns: i64,
    /// Taken by a hypervisor.
    pub stolen_ns: u64,
    /// Withheld by a cgroup's quota.
    pub throttled_ns: u64,
}

/// Measures the `Load` between its start and its finish. What this process's own threads use is
/// not load.
pub struct LoadMeter {
    cpus: Vec<usize>,
    before: Option<CpuTimes>,
    clock: Clock,
}

impl LoadMeter {
    /// Starts watching the CPUs that this thread may use, so call it on a thread that is not pinned.
    pub fn start() -> LoadMeter {
        let cpus = os::allowed_cpus().ok();
        let before = cpus.as_deref().and_then(os::spent_on);
        LoadMeter { cpus: cpus.unwrap_or_default(), before, clock: Clock::start() }
    }

    /// `None` where the system does not tell.
    pub fn finish(self) -> Option<Load> {
        let before = self.before?;
        let after = os::spent_on(&self.cpus)?;
        Some(Load { span_ns: self.clock.now(), cpus: self.cpus.len(), ..between(&before, &after) })
    }
}

fn between(before: &CpuTimes, after: &CpuTimes) -> Load {
    let grown = |total: fn(&CpuTimes) -> u64| total(after).saturating_sub(total(before));
    let throttled = after.throttled_ns.iter().zip(&before.throttled_ns);
    Load {
        others_ns: grown(|spent| spent.programs_ns) as i64 - grown(|spent| spent.ours_ns) as i64,
        stolen_ns: grown(|spent| spent.stolen_ns),
        // Nested groups are held back at the same moments, so a sum would count those twice.
        throttled_ns: throttled.map(|(after, before)| after.saturating_sub(*before)).max().unwrap_or(0),
        ..Load::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_own_time_is_no_load_and_rounding_keeps_its_sign() {
        let before = CpuTimes { programs_ns: 100, ours_ns: 50, stolen_ns: 5, throttled_ns: vec![900, 10] };
        let after = CpuTimes { programs_ns: 140, ours_ns: 75, stolen_ns: 8, throttled_ns: vec![904, 17] };
        let load = Load { others_ns: 15, stolen_ns: 3, throttled_ns: 7, ..Load::default() };
        assert_eq!(between(&before, &after), load);
        assert_eq!(between(&before, &CpuTimes { programs_ns: 120, ..after }).others_ns, -5);
    }
}
