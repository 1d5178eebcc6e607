//! Runs a series of untimed calls into a queue on a thread of its own, and gives up only on a call that does not end.

use std::{
    sync::{
        Arc,
        atomic::AtomicBool,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use super::{StopReason, Supervised, ThreadError, Watchdog, catch_panic, is_interrupted, refused};
use crate::adapter::Pulse;

const TICK: Duration = Duration::from_millis(2);

/// `job` must beat between its calls. It is abandoned once it has gone without a beat for `patience`.
pub fn run_untimed<T: Send + 'static>(
    patience: Duration,
    interrupt: &AtomicBool,
    mut job: impl FnMut() -> Result<T, ThreadError> + Send + 'static,
) -> Supervised<T> {
    let ended = |result, stop_reason: Option<StopReason>| Supervised {
        result,
        abandoned: stop_reason.is_some(),
        stop_reason,
        was_suspended: false,
    };
    let pulse = Arc::new(Pulse::default());
    let (own_pulse, (sender, results)) = (pulse.clone(), mpsc::channel());
    let run = move || {
        own_pulse.attach();
        drop(sender.send(catch_panic(&mut job)));
    };
    if let Err(error) = thread::Builder::new().name("untimed".into()).spawn(run) {
        return ended(Err(refused("a thread", error)), None);
    }
    let mut watchdog = Watchdog::start();
    let stop_reason = loop {
        match results.recv_timeout(TICK) {
            Ok(result) => return ended(result, None),
            Err(RecvTimeoutError::Disconnected) => {
                return ended(Err(ThreadError::Refused("a thread died".into())), None);
            }
            Err(RecvTimeoutError::Timeout) => watchdog.tick(pulse.beats()),
        };
        if is_interrupted(interrupt) {
            break StopReason::Interrupted;
        } else if watchdog.idle() > patience {
            break StopReason::Stalled;
        }
    };
    pulse.stop();
    ended(Err(ThreadError::Closed), Some(stop_reason))
}
