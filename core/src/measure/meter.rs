//! Collects what one thread measures in a timed trial.

use super::{Backlog, Metric, Recorder};
use crate::{
    clock::{Clock, SchedulerReading, ThreadTime, ticks_since},
    os,
    spec::{Dice, Seed},
};

/// Chooses which moves to time. Each has the same chance, so that no rhythm in a game can dodge
/// it.
pub struct Sampler {
    dice: Dice,
    /// 1 / ln(the chance that a move is not timed).
    scale: f64,
}

impl Sampler {
    pub fn new(seed: Seed, one_in: u64) -> Sampler {
        Sampler { dice: Dice::new(seed), scale: (-1.0 / one_in as f64).ln_1p().recip() }
    }

    /// How many moves go untimed before the next timed one.
    pub fn gap(&mut self) -> u64 {
        (self.dice.fraction().ln() * self.scale) as u64
    }
}

/// One thread's clock, histograms and totals for one trial.
pub struct Meter {
    pub clock: Clock,
    pub sampler: Sampler,
    pub recorder: Recorder,
    /// When the timed span began.
    pub began_ns: u64,
    /// When this thread left the timed span.
    pub ended_ns: u64,
    /// Until `end`, the thread's CPU time at the start; afterwards, its CPU time in the span.
    running_ns: Option<u64>,
    ticks_at_start: Option<os::Ticks>,
    when_awake: Option<SchedulerReading>,
    pub failed_polls: u64,
    /// On a schedule, how late this thread's last number or burst went in.
    pub behind_ns: Option<u64>,
    pub backlog: Backlog,
    /// CPU time spent staying awake for a schedule, which is the harness's cost and not the strategy's.
    pub pacing_cpu_ns: u64,
    /// When a sampled wait began that the end of the trial cut short.
    pub open_wait_ns: Option<u64>,
}

impl Meter {
    pub fn new(clock: Clock, sampler: Sampler, metrics: &[Metric]) -> Meter {
        Meter {
            clock,
            sampler,
            recorder: Recorder::new(metrics),
            began_ns: 0,
            ended_ns: 0,
            running_ns: None,
            ticks_at_start: None,
            when_awake: None,
            failed_polls: 0,
            behind_ns: None,
            backlog: Backlog::default(),
            pacing_cpu_ns: 0,
            open_wait_ns: None,
        }
    }

    /// Call it before the timed span, once the thread will not sleep again until that begins.
    pub fn wake(&mut self) {
        self.when_awake = SchedulerReading::take(self.clock);
    }

    pub fn begin(&mut self, began_ns: u64) {
        self.began_ns = began_ns;
        self.running_ns = os::thread_cpu_ns();
        self.ticks_at_start = os::thread_ticks();
    }

    pub fn end(&mut self, failed_polls: u64) {
        self.ended_ns = self.clock.now();
        self.failed_polls = failed_polls;
        self.running_ns = self.running_ns.zip(os::thread_cpu_ns()).map(|(before, after)| after - before);
    }

    /// What the span cost in CPU time, once it has ended.
    pub fn cpu_ns(&self) -> Option<u64> {
        Some(self.running_ns?.saturating_sub(self.pacing_cpu_ns))
    }

    /// Where the span's time went. Call it on the thread, soon after `end`.
    pub fn thread_time(&self) -> Option<ThreadTime> {
        let ticks = ticks_since(self.ticks_at_start)?;
        let span_ns = self.ended_ns.saturating_sub(self.began_ns);
        Some(self.when_awake?.account(&SchedulerReading::take(self.clock)?, span_ns, self.running_ns?, ticks))
    }

    /// Counts a move off `untimed`, and reads the clock if this one is to be timed.
    #[inline(always)]
    pub fn sample(&mut self, untimed: &mut u64) -> Option<u64> {
        if *untimed > 0 {
            *untimed -= 1;
            return None;
        }
        *untimed = self.sampler.gap();
        Some(self.clock.now())
    }

    /// When a thread that has made `moves` moves began to wait for its next: now, except that the wait for a
    /// first move counts from the start, however late the thread was scheduled.
    pub fn asking(&self, moves: u64) -> u64 {
        if moves == 0 { self.began_ns } else { self.clock.now() }
    }

    /// Records that an item which was due at `due_ns` reached its end at `arrived_ns`.
    pub fn record_arrival(&mut self, due_ns: u64, arrived_ns: u64) {
        self.recorder.record(Metric::EndToEnd, arrived_ns.saturating_sub(due_ns));
        self.observe_backlog(due_ns, arrived_ns);
    }

    /// Notes that an item which was due at `due_ns` was still on its way at `until_ns`.
    pub fn observe_backlog(&mut self, due_ns: u64, until_ns: u64) {
        self.backlog.observe(due_ns.saturating_sub(self.began_ns), until_ns.saturating_sub(due_ns));
    }

    /// Records the time since `since_ns` under `metric`, and returns the time now.
    pub fn record_since(&mut self, metric: Metric, since_ns: u64) -> u64 {
        let now = self.clock.now();
        self.recorder.record(metric, now.saturating_sub(since_ns));
        now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn about_one_move_in_k_is_timed() {
        let moves_for_10k_samples = |one_in| {
            let mut sampler = Sampler::new(Seed(3), one_in);
            (0..10_000).map(|_| sampler.gap() + 1).sum::<u64>()
        };
        assert_eq!(moves_for_10k_samples(1), 10_000);
        assert!((620_000..660_000).contains(&moves_for_10k_samples(64)));
    }
}
