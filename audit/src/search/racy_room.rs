//! Some channels hold room back only after a race, as when a sender skips a slot that a receiver is still reading.
//! The experiment in `audit/room.rs` has one thread, so such a channel shows only as a sender that seems stuck.

use std::time::{Duration, Instant};

use croupier_core::worker::JobError;

use super::{Search, TestCase, shrink::SHORT_PATIENCE};
use crate::{
    finding::{Fault, FaultKind},
    scenario::{Call, Mode, Threading},
};

const TIME_TO_REPEAT_A_RACE: Duration = Duration::from_millis(300);

impl Search<'_, '_> {
    /// Tells whether a fault is a sender's wait that `try_send` would share, in a scenario with a race. If so, later
    /// scenarios owe a sender room only once the channel was found empty, and a channel that gives none is still accused.
    pub(super) fn excuse_racy_room(&mut self, test_case: &TestCase, fault: &Fault) -> Result<bool, JobError> {
        let scenario = &test_case.scenario;
        let stuck = fault.culprits.first().and_then(|&call| fault.events.get(call));
        let is_a_stuck_send = matches!(fault.kind, FaultKind::TooLittleRoom | FaultKind::NeverWoken)
            && stuck.is_some_and(|event| matches!(event.call, Call::Send(_)));
        let may_race = scenario.schedule != Threading::OneThread && scenario.capacity > Some(0);
        if !is_a_stuck_send || !may_race || scenario.has_racy_room {
            return Ok(false);
        }
        let mut retrying = test_case.clone();
        for step in retrying.scenario.clients.iter_mut().flat_map(|client| &mut client.steps) {
            if let Call::Send(mode @ (Mode::Blocking | Mode::Awaited { .. })) = &mut step.call {
                *mode = Mode::Retry;
            }
        }
        let (time, deadline) = (TIME_TO_REPEAT_A_RACE, Instant::now() + self.options.patience());
        let is_excused = fault.kind == FaultKind::TooLittleRoom
            || self.reproduce(&retrying, FaultKind::TooLittleRoom, time, SHORT_PATIENCE, deadline)?.is_some();
        self.has_racy_room |= is_excused;
        Ok(is_excused)
    }
}
