//! Tests whether a poll naps while another thread is stopped in the middle of a call. Waiting for a lock is no nap:
//! the test of progress tells of that.

use std::time::Instant;

use croupier_core::os;

use super::{
    Explorer, StepError,
    callers::{CallEnd, Callers},
    parallel,
};
use crate::scenario::FlavourSupport;

/// A channel that takes more than this is not filled.
const MOST_SENDS: usize = 8;

impl Explorer<'_> {
    pub fn naps_in_a_poll(
        &self,
        flavour: usize,
        support: &FlavourSupport,
        deadline: Instant,
    ) -> Result<bool, StepError> {
        let mut shapes = [(2, 2), (2, 1), (1, 1)]
            .into_iter()
            .flat_map(|(senders, receivers)| support.smallest(senders, receivers, 2));
        let Some(shape) = shapes.next().filter(|_| support.abilities.futures) else { return Ok(false) };
        let test = || {
            let mut callers = Callers::start(self, flavour, shape, os::current_cpu(), deadline)?;
            // A send is stopped on an empty channel, and a receive on a full one.
            for (stopped, polling, sends) in [(0, shape.senders, 0), (shape.senders, 0, MOST_SENDS)] {
                let open = |callers: &mut Callers| {
                    callers.open(0)?;
                    (0..sends).try_for_each(|_| callers.call(0)?.returned().map(drop))
                };
                let mut turns = Vec::new();
                open(&mut callers)?;
                callers.record(stopped, &mut turns)?.returned()?;
                for &at in turns.iter().take(1).flat_map(|turn| &turn.accesses) {
                    open(&mut callers)?;
                    if callers.stop(stopped, 0, at)? != CallEnd::Stopped {
                        continue;
                    }
                    match callers.poll(polling)? {
                        CallEnd::Sleeps => return Ok(true),
                        CallEnd::Succeeded => callers.release(stopped)?,
                        _ => [stopped, polling].into_iter().try_for_each(|caller| callers.release(caller))?,
                    }
                }
            }
            Ok(false)
        };
        match parallel::on_a_new_thread(test) {
            Some(Err(StepError::Interrupted)) => Err(StepError::Interrupted),
            naps => Ok(matches!(naps, Some(Ok(true)))),
        }
    }
}
