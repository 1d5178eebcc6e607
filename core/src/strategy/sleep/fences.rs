//! When a thread that changes a queue must fence before it looks for sleepers, and how often the
//! kernel may be asked to tell it so.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use crate::{strategy::wait::Sleeps, sync::asymmetric};

/// The least time between the ends of two alerts in the whole process. Raising one interrupts every
/// core that runs one of our threads.
const BETWEEN_ALERTS: Duration = Duration::from_millis(1);

/// When wakers run a full fence.
#[derive(Clone, Copy)]
pub enum Fences {
    Always,
    /// Only during an alert, which lasts from when a thread means to sleep until none has for a while.
    WhileAlert {
        /// Runs a full fence on every thread of the process. False if the kernel refused: the caller
        /// must not sleep then.
        fence_every_thread: fn() -> bool,
    },
}

impl Fences {
    pub fn for_waits_that(sleeps: Sleeps) -> Fences {
        let while_alert = Fences::WhileAlert { fence_every_thread: asymmetric::heavy_fence };
        match sleeps {
            Sleeps::Never => while_alert,
            Sleeps::Rarely if asymmetric::is_available() => while_alert,
            Sleeps::Rarely | Sleeps::Often => Fences::Always,
        }
    }
}

/// An alert must end before the next can begin, so this bounds their rate.
pub fn may_end_an_alert() -> bool {
    static LAST_END: Mutex<Option<Instant>> = Mutex::new(None);
    // A model has no clock, and must hold however often alerts end.
    if cfg!(croupier_loom) {
        return true;
    }
    let Ok(mut last_end) = LAST_END.try_lock() else { return false };
    let is_due = last_end.is_none_or(|last_end| last_end.elapsed() >= BETWEEN_ALERTS);
    if is_due {
        *last_end = Some(Instant::now());
    }
    is_due
}
