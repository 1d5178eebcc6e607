//! Follows one thread through a watched trial, with no help from the queue.
//!
//! The thread's life is cut into steps at the calls that can wait. The clock is read at every cut, and the system is
//! asked about context switches only after a step that was long enough to hold one.

use std::ops::RangeInclusive;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

use super::{
    Latency, empty_histogram,
    timeline::{Activity, Track},
};
use crate::{
    clock::Clock,
    os::{self, RunQueue, Switches},
};

/// To leave a core and get it back takes two system calls and two switches, so over this many simple calls' time.
const CALLS_IN_A_SWITCH: u64 = 4;
const SHORTEST_SWITCH_NS: RangeInclusive<u64> = 500..=1_500;
/// Asking the system takes less than this, unless the thread lost its core meanwhile.
const LONGEST_ASKING_NS: u64 = 5_000;
/// A call that spent longer on its core than this, and so much for each item, is drawn as waiting.
const PROMPT_CALL_NS: u64 = 1_000;
const PROMPT_ITEM_NS: u64 = 100;

/// Whether a thread left its core during a step, and how.
#[derive(Clone, Copy)]
enum Cause {
    OnCore,
    Descheduled,
    Slept,
}

/// The lengths of waits for a move: those spent on a core, those descheduled, and those that slept.
#[derive(Default, Serialize, Deserialize)]
pub struct WaitsByCause(pub [Latency; 3]);

impl WaitsByCause {
    pub fn add(&mut self, other: &WaitsByCause) {
        self.0.iter_mut().zip(&other.0).for_each(|(sum, more)| sum.add(more));
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|waits| waits.samples).sum()
    }
}

/// What has been seen of one thread. It stays on that thread.
pub struct Watcher {
    clock: Clock,
    shortest_switch_ns: u64,
    step_began_ns: u64,
    switches: Switches,
    waits: [Histogram<u64>; 3],
    tracker: Option<Tracker>,
}

/// Works out how long a thread was off its core, and keeps its track.
struct Tracker {
    track: Track,
    run_queue: RunQueue,
    /// The time, the thread's CPU time and its time queued for a core, when they were last read.
    totals_ns: [u64; 3],
}

impl Watcher {
    /// `None` where the system does not count context switches. A track takes an open file, so not every thread
    /// of a large table can have one.
    pub fn new(clock: Clock, keeps_a_track: bool) -> Option<Watcher> {
        let tracker =
            || Some(Tracker { track: Track::with_room(), run_queue: RunQueue::open()?, totals_ns: [0; 3] });
        let time_a_call = |_| {
            let began_ns = clock.now();
            os::thread_switches().map(|_| clock.now().saturating_sub(began_ns))
        };
        let switch_ns = CALLS_IN_A_SWITCH * (0..8).filter_map(time_a_call).min()?;
        // Written once now, so that no wait pays for a page's first touch.
        let mut waits = [(); 3].map(|()| empty_histogram());
        waits.iter_mut().for_each(Histogram::clear);
        Some(Watcher {
            clock,
            shortest_switch_ns: switch_ns.clamp(*SHORTEST_SWITCH_NS.start(), *SHORTEST_SWITCH_NS.end()),
            step_began_ns: 0,
            switches: os::thread_switches()?,
            waits,
            tracker: keeps_a_track.then(tracker).flatten(),
        })
    }

    /// Starts the first step. The thread has been waiting for a core since the trial began.
    pub fn begin(&mut self, trial_began_ns: u64) {
        self.switches = os::thread_switches().unwrap_or_default();
        if let Some(tracker) = &mut self.tracker {
            tracker.off_core_ns(self.clock);
            tracker.track.began_ns = trial_began_ns;
            tracker.track.extend(self.clock.now(), Activity::Ready);
        }
        self.step_began_ns = self.clock.now();
    }

    /// Ends a step of the workload's own code.
    #[inline]
    pub fn before_call(&mut self) {
        self.end_step(u64::MAX);
    }

    /// Ends a call that moved this many items. If it `is_a_wait` for a move, it is recorded by its cause.
    #[inline]
    pub fn after_call(&mut self, items: usize, is_a_wait: bool) {
        let (ns, cause) = self.end_step(PROMPT_CALL_NS + PROMPT_ITEM_NS * items as u64);
        if is_a_wait {
            self.waits[cause as usize].saturating_record(ns);
        }
    }

    pub fn finish(self) -> (WaitsByCause, Option<Track>) {
        (
            WaitsByCause(self.waits.map(|waits| Latency::of(&waits, 0))),
            self.tracker.map(|tracker| tracker.track),
        )
    }

    /// Returns the step's length and cause. Beyond `prompt_ns` on its core, it was waiting.
    #[inline]
    fn end_step(&mut self, prompt_ns: u64) -> (u64, Cause) {
        let now = self.clock.now();
        let ns = now.saturating_sub(self.step_began_ns);
        if ns < self.shortest_switch_ns {
            self.step_began_ns = now;
            return (ns, Cause::OnCore);
        }
        let cause = self.explain_step(now, prompt_ns);
        // A switch while the system was being asked must not be blamed on the next step.
        let asked = self.clock.now();
        if asked.saturating_sub(now) > LONGEST_ASKING_NS {
            self.explain_step(asked, u64::MAX);
        }
        self.step_began_ns = self.clock.now();
        (ns, cause)
    }

    fn explain_step(&mut self, ended_ns: u64, prompt_ns: u64) -> Cause {
        let began_ns = std::mem::replace(&mut self.step_began_ns, ended_ns);
        let before = std::mem::replace(&mut self.switches, os::thread_switches().unwrap_or_default());
        let cause = match self.switches {
            now if now.voluntary > before.voluntary => Cause::Slept,
            now if now.involuntary > before.involuntary => Cause::Descheduled,
            _ => Cause::OnCore,
        };
        let Some(tracker) = &mut self.tracker else { return cause };
        let ns = ended_ns.saturating_sub(began_ns);
        let (off_ns, ready_ns) = match cause {
            Cause::OnCore => (0, 0),
            Cause::Descheduled => (tracker.off_core_ns(self.clock).0, u64::MAX),
            Cause::Slept => tracker.off_core_ns(self.clock),
        };
        let off_ns = off_ns.min(ns);
        // The order within a step cannot be seen. A wait spins, then sleeps, and then needs a core.
        tracker.track.extend(began_ns, Activity::Moving);
        tracker.track.extend(
            ended_ns - off_ns,
            if ns - off_ns > prompt_ns { Activity::Spinning } else { Activity::Moving },
        );
        tracker.track.extend(ended_ns - ready_ns.min(off_ns), Activity::Asleep);
        tracker.track.extend(ended_ns, Activity::Ready);
        cause
    }

    /// Ends the last step.
    pub fn end(&mut self) {
        self.explain_step(self.clock.now(), u64::MAX);
    }
}

impl Tracker {
    /// Returns how long the thread has been off its core since the last call, and how much of that it was queued.
    fn off_core_ns(&mut self, clock: Clock) -> (u64, u64) {
        let now = [clock.now(), os::thread_cpu_ns().unwrap_or(0), self.run_queue.waited_ns().unwrap_or(0)];
        let before = std::mem::replace(&mut self.totals_ns, now);
        let [wall_ns, cpu_ns, queued_ns] = [0, 1, 2].map(|total| now[total].saturating_sub(before[total]));
        (wall_ns.saturating_sub(cpu_ns), queued_ns)
    }
}
