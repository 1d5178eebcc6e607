//! The rules of waiting say that a call which waits does so for its whole limit, and cheaply.

use std::collections::BTreeSet;

use super::{History, RuleResult, fault};
use crate::audit::{
    event::{CallCost, CallResult},
    finding::{FaultKind, Note},
    scenario::{Call, Mode},
};

/// A shorter limit is within the error of a clock.
const SHORTEST_JUDGED_LIMIT_US: u16 = 50;
/// A shorter wait may rightly be spent spinning.
const SHORTEST_IDLE_WAIT_US: u32 = 10_000;

pub fn check(history: &History, notes: &mut BTreeSet<Note>) -> RuleResult {
    for (index, event) in history.events.iter().enumerate() {
        let CallCost { wall_us, cpu_us } = event.cost;
        match (event.call, event.result) {
            (
                Call::Send(mode @ Mode::Timed { micros }) | Call::Recv(mode @ Mode::Timed { micros }),
                CallResult::Refused,
            ) => {
                let is_early = micros >= SHORTEST_JUDGED_LIMIT_US && wall_us < u32::from(micros) * 9 / 10;
                let may_mean_closed = match event.call {
                    Call::Send(_) => !history.had_a_receiver(event),
                    _ => history.should_have_said_closed(mode, event.began),
                };
                if is_early && !may_mean_closed {
                    let happened = format!("A call with a limit of {micros} us gave up after {wall_us} us.");
                    return fault(
                        FaultKind::EarlyTimeout,
                        &happened,
                        "It waits for its whole limit.",
                        &[index],
                    );
                }
            }
            (Call::Recv(Mode::Blocking), _) if wall_us > SHORTEST_IDLE_WAIT_US && cpu_us > wall_us / 4 => {
                notes.insert(Note::BurnsCpu);
            }
            _ => {}
        }
    }
    Ok(())
}
