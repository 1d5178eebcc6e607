//! When a thread that changes a queue must fence before it looks for sleepers, and how often the
//! kernel may be asked to tell it so.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use crate::{measure::os::kernel, strategy::wait::Sleeps};

/// Over the whole process. Each alert interrupts every core that runs one of its threads.
const BETWEEN_ALERTS: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Fences {
    Always,
    /// Only from when a thread means to sleep until none has for a while.
    WhileAlert,
}

impl Fences {
    pub fn for_waits_that(sleeps: Sleeps) -> Fences {
        match sleeps {
            Sleeps::Never => Fences::WhileAlert,
            Sleeps::Rarely if kernel::offers_fences() => Fences::WhileAlert,
            Sleeps::Rarely | Sleeps::Often => Fences::Always,
        }
    }
}

/// If it fails, the thread must stay up.
pub fn run_on_every_thread() -> bool {
    kernel::fence_every_thread()
}

/// An alert must end before the next can begin, so this bounds their rate.
pub fn may_end_an_alert() -> bool {
    static LAST: Mutex<Option<Instant>> = Mutex::new(None);
    LAST.try_lock().is_ok_and(|mut last| is_due(&mut last, Instant::now()))
}

fn is_due(last: &mut Option<Instant>, now: Instant) -> bool {
    let is_due = last.is_none_or(|last| now - last >= BETWEEN_ALERTS);
    if is_due {
        *last = Some(now);
    }
    is_due
}

#[cfg(all(test, not(croupier_loom)))]
mod tests {
    use super::*;

    #[test]
    fn at_most_a_thousand_alerts_end_in_a_second() {
        let (start, mut last) = (Instant::now(), None);
        let asked = (0..100_000).map(|step| start + Duration::from_micros(10 * step));
        assert_eq!(asked.filter(|&now| is_due(&mut last, now)).count(), 1_000);
    }
}
