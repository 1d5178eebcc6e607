//! The flavour of `after`, `at` and `tick`. It has no sender: its item is there once the clock says so.

use std::time::{Duration, Instant};

use crate::{
    queue::Refusal,
    sync::{lock, Mutex},
    wait::{park, Limit},
};

pub struct Timer<T> {
    /// When its next item is due, if one ever is.
    due: Mutex<Option<Instant>>,
    period: Option<Duration>,
    /// The identity, which shows that `T` is `Instant`.
    item: fn(Instant) -> T,
}

impl Timer<Instant> {
    pub fn new(due: Instant, period: Option<Duration>) -> Timer<Instant> {
        Timer { due: Mutex::new(Some(due)), period, item: |due| due }
    }
}

impl<T> Timer<T> {
    pub fn due(&self) -> Option<Instant> {
        *lock(&self.due)
    }

    pub fn is_due(&self) -> bool {
        self.due().is_some_and(|due| due <= Instant::now())
    }

    /// Takes the item if it is due. The next period starts now, or for a call that has waited, when the item was due.
    /// So a receiver that keeps up does not drift, and one that is late gets no burst.
    pub fn take(&self, has_waited: bool) -> Result<T, Refusal> {
        let (mut next, now) = (lock(&self.due), Instant::now());
        let due = next.filter(|&due| due <= now).ok_or(Refusal::NotNow)?;
        let start = |period| if has_waited && now - due < period { due } else { now };
        *next = self.period.and_then(|period| start(period).checked_add(period));
        Ok((self.item)(due))
    }

    pub fn receive(&self, limit: Limit) -> Result<T, Refusal> {
        let mut has_waited = false;
        loop {
            let is_last = limit.is_over();
            match self.take(has_waited) {
                Err(_) if !is_last => park(self.due().into_iter().chain(limit.deadline()).min()),
                outcome => return outcome,
            }
            has_waited = true;
        }
    }
}
