//! Shares out a search's time, and keeps the audit within the time that it promises.

use std::time::{Duration, Instant};

use super::{LEAST_FOR_THREADS, Search};
use crate::play::{PlayLimits, Repeat};

/// A search by count has no deadline, and calls a slow scenario off only after this long.
const TIMEOUT_WHEN_COUNTING: Duration = Duration::from_secs(60);
/// A slow scenario gets a twentieth of the search's time, and at least this.
const LEAST_FOR_A_SCENARIO: Duration = Duration::from_millis(250);
/// In a short audit, the usual share for real threads would be too little for one slow scenario.
const LEAST_FOR_A_SLOW_QUEUE: Duration = Duration::from_secs(1);
/// The promise is three times the search's time, and at least this.
const LEAST_PROMISE: Duration = Duration::from_secs(3);
/// Work stops this long before the promised end, and a worker that goes on is ended halfway from there.
const WINDING_UP: Duration = Duration::from_millis(600);

/// When the last work must stop, in a search for `time` that `began` then.
pub fn last_moment(began: Instant, time: Duration) -> Instant {
    began + (3 * time).max(LEAST_PROMISE) - WINDING_UP
}

impl Search<'_, '_> {
    /// A call that takes this long has hung. The queue's own `open` and drops may have shown that it needs longer.
    pub(super) fn patience(&self) -> Duration {
        let slowest = self.result.flavours.iter().map(|flavour| flavour.slowest).max();
        self.options.patience().max(2 * slowest.unwrap_or_default())
    }

    /// The time searched by which a part should end. One that is alone has it all.
    pub(super) fn end_of_part(&self, hundredths: u32) -> Duration {
        if self.options.only.is_some() { self.options.time } else { self.options.time * hundredths / 100 }
    }

    pub(super) fn spent_searching(&self) -> Duration {
        self.began.elapsed().saturating_sub(self.spent_otherwise)
    }

    /// Whether a part that lasts until `end` of the time searched may begin another test.
    pub(super) fn has_time_before(&self, end: Duration) -> bool {
        self.spent_searching() < end && Instant::now() + self.options.patience() < self.deadline
    }

    /// How long any work may still go on.
    pub(super) fn time_left(&self) -> Duration {
        match self.options.scenarios {
            Some(_) => TIMEOUT_WHEN_COUNTING,
            None => self.last_moment.saturating_duration_since(Instant::now()),
        }
    }

    /// Real threads get this long whatever the other parts took.
    pub(super) fn least_for_threads(&self) -> Duration {
        let is_slow =
            self.result.cut_short > 0 || self.result.flavours.iter().any(|flavour| flavour.is_partial);
        let share = self.options.time * LEAST_FOR_THREADS / 100;
        if is_slow { share.max(LEAST_FOR_A_SLOW_QUEUE.min(self.options.time)) } else { share }
    }

    /// When a worker that has not answered is ended.
    pub(super) fn cut_off(&self) -> Option<Instant> {
        self.options.scenarios.is_none().then(|| self.last_moment + WINDING_UP / 2)
    }

    /// Does not count `time` towards any limit.
    pub(super) fn extend_by(&mut self, time: Duration) {
        self.deadline += time;
        self.last_moment += time;
    }

    /// The limits for repeating one scenario for `time`. A search by count plays an iteration for each
    /// millisecond of that instead.
    pub(super) fn limits(&self, time: Duration, patience: Duration, deadline: Instant) -> PlayLimits {
        let wanted = deadline.saturating_duration_since(Instant::now()).max(time + patience * 3 / 2);
        let (repeat, slow_after, timeout) = match self.options.scenarios {
            Some(_) => (Repeat::Times(time.as_millis().max(1) as u64), self.time_left(), self.time_left()),
            None => {
                let slow_after = time + LEAST_FOR_A_SCENARIO.max(self.options.time / 20);
                (Repeat::For(time), slow_after, wanted.min(self.time_left()))
            }
        };
        // A thread that is abandoned ends with its worker process, if it has one.
        let grace =
            if self.workers.run_in_children() { Duration::ZERO } else { patience.min(self.time_left() / 8) };
        PlayLimits {
            repeat,
            patience,
            slow_after,
            timeout,
            grace,
            order: self.options.order,
            known_faults: Vec::new(),
        }
    }
}
