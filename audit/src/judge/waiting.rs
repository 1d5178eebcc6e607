//! The rules of waiting say that a call which waits does so for its whole limit.

use super::{History, RuleResult, fault};
use crate::{
    event::CallResult,
    finding::FaultKind,
    scenario::{Call, Mode},
};

/// A shorter limit is within the error of a clock.
const SHORTEST_JUDGED_LIMIT_US: u16 = 50;

pub fn check(history: &History) -> RuleResult {
    for (index, event) in history.events.iter().enumerate() {
        let (Call::Send(mode @ Mode::Timed { micros }) | Call::Recv(mode @ Mode::Timed { micros })) =
            event.call
        else {
            continue;
        };
        let wall_us = event.wall_us;
        let is_early = micros >= SHORTEST_JUDGED_LIMIT_US && wall_us < u32::from(micros) * 9 / 10;
        let may_mean_closed = || match event.call {
            Call::Send(_) => !history.had_a_receiver(event),
            _ => history.should_have_said_closed(mode, event.began),
        };
        if event.result == CallResult::Refused && is_early && !may_mean_closed() {
            let happened = format!("A call with a limit of {micros} us gave up after {wall_us} us.");
            return fault(FaultKind::EarlyTimeout, &happened, "It waits for its whole limit.", &[index]);
        }
    }
    Ok(())
}
