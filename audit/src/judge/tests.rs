//! The judge is tested here on histories that are written out call by call.

use std::time::Duration;

use croupier_core::adapter::{Abilities, Tracker};

use super::*;
use crate::scenario::{Mode, long};

const PUSH: Call = Call::Send(Mode::Retry);
const POP: Call = Call::Recv(Mode::Retry);

/// What the judge says of successful calls that one thread made in turn, each with its item's id.
fn happened(calls: &[(Call, u32)]) -> String {
    let scenario = long::scenario(&long::LAYOUT, 0, Duration::ZERO);
    let abilities = Abilities { is_queue: true, ..Abilities::default() };
    let iteration = Iteration::new(scenario, abilities, Tracker::take().unwrap(), Default::default());
    iteration.claim_ids();
    let event = |(&(call, id), began): (&(Call, u32), u32)| CallEvent {
        client: 0,
        call,
        item: Some(id),
        result: CallResult::Done,
        began,
        ended: began + 1,
        wall_us: 0,
    };
    let events: Vec<_> = calls.iter().zip(0..).map(event).collect();
    let verdict = judge(&iteration, &events, Order::Total, &[], &mut Notes::default());
    verdict.map_or_else(|fault| fault.happened, |()| "fine".into())
}

#[test]
fn each_fault_of_items_names_its_item() {
    let after_two_pushes = |first, second| happened(&[(PUSH, 7), (PUSH, 8), (POP, first), (POP, second)]);
    assert_eq!(after_two_pushes(7, 8), "fine");
    assert_eq!(after_two_pushes(7, 7), "Item 7 was received twice.");
    assert_eq!(after_two_pushes(8, 7), "Item 7 was sent before item 8, and received after it.");
    assert_eq!(after_two_pushes(7, 9), items::garbled(0).happened);
    assert_eq!(happened(&[(POP, 7), (PUSH, 7)]), "Item 7 was received before it was sent.");
}
