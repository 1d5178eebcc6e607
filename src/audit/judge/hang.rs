//! No scenario can rightly stand still. When one does, this module says which open call is at fault.

use std::time::Duration;

use crate::audit::{
    event::{CallResult, Event},
    finding::{Fault, FaultKind},
    iteration::Iteration,
    scenario::{Call, Mode, Side},
};

/// These are the reasons why an open call should have returned, from the most telling to the least. A
/// call may be waiting, rightly, for another that is stuck, so the first reason found in any call stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    NeverWaits,
    TimeIsUp,
    SendersHaveGone,
    ReceiversHaveGone,
    ItemAwaitsReceiver,
    RoomAwaitsSender,
    RetriesFindNoItem,
    RetriesFindNoRoom,
    BothSidesWait,
}

impl Reason {
    /// The kind of fault, and what was expected of the call.
    fn verdict(self) -> (FaultKind, &'static str) {
        use FaultKind::*;
        match self {
            Reason::NeverWaits => (NeverReturns, "It returns at once."),
            Reason::TimeIsUp => (NeverReturns, "It returns when its time is up."),
            Reason::SendersHaveGone => {
                (HangsAfterClose, "What is left, and then closed, since every sender has been dropped.")
            }
            Reason::ReceiversHaveGone => {
                (HangsAfterClose, "It fails, since every receiver has been dropped.")
            }
            Reason::ItemAwaitsReceiver => {
                (NeverWoken, "It is woken, since an item has been sent and not received.")
            }
            Reason::RoomAwaitsSender => (NeverWoken, "It is woken, since the channel has room."),
            Reason::RetriesFindNoItem => (Lost, "The item that was sent and not yet received."),
            Reason::RetriesFindNoRoom => {
                (TooLittleRoom, "It succeeds, since the channel holds less than its capacity.")
            }
            Reason::BothSidesWait => (NeverWoken, "A sender and a receiver that both wait meet."),
        }
    }
}

/// Names the fault in an iteration that has stood still for `patience`. `is_retrying` says whether a
/// party's tries are returning.
pub fn diagnose_hang(
    iteration: &Iteration,
    events: &[Event],
    is_retrying: &dyn Fn(usize) -> bool,
    patience: Duration,
) -> Fault {
    let has_dropped = |party| {
        let is_drop = |event: &Event| event.call == Call::Drop && event.result == CallResult::Done;
        events.iter().any(|event| event.party() == party && is_drop(event))
    };
    let has_gone = |side| iteration.scenario.parties_on(side).all(has_dropped);
    let owed_item = iteration.owed_item();
    let has_room = !iteration.is_perhaps_full();
    let reason = |event: &Event| match event.call {
        Call::Send(Mode::Retry) | Call::Recv(Mode::Retry) | Call::PollLen if !is_retrying(event.party()) => {
            Some(Reason::NeverWaits)
        }
        Call::Send(Mode::Try) | Call::Recv(Mode::Try) | Call::Len | Call::Drop => Some(Reason::NeverWaits),
        Call::Send(Mode::Timed { .. }) | Call::Recv(Mode::Timed { .. }) => Some(Reason::TimeIsUp),
        Call::Recv(Mode::Retry) => owed_item.map(|_| Reason::RetriesFindNoItem),
        Call::Send(Mode::Retry) => has_room.then_some(Reason::RetriesFindNoRoom),
        Call::Recv(_) if has_gone(Side::Sending) => Some(Reason::SendersHaveGone),
        Call::Send(_) if has_gone(Side::Receiving) => Some(Reason::ReceiversHaveGone),
        Call::Recv(_) if owed_item.is_some() => Some(Reason::ItemAwaitsReceiver),
        Call::Send(_) if has_room => Some(Reason::RoomAwaitsSender),
        Call::Send(_) | Call::Recv(_) => Some(Reason::BothSidesWait),
        Call::PollLen | Call::Sleep => None,
    };
    let open_calls = (0..events.len()).filter(|&index| events[index].result == CallResult::Open);
    let Some((reason, stuck)) = open_calls.filter_map(|index| Some((reason(&events[index])?, index))).min()
    else {
        let happened = format!("Opening or dropping the channel had not ended after {patience:?}.");
        return Fault { is_hang: true, ..Fault::new(FaultKind::NeverReturns, &happened, "It returns.", &[]) };
    };
    let (kind, expected) = reason.verdict();
    let party = iteration.scenario.name_of(events[stuck].party());
    let happened = format!(
        "The last call of {party} was still at it after {patience:?}, in which nothing else happened."
    );
    let mut fault = Fault { is_hang: true, ..Fault::new(kind, &happened, expected, &[stuck]) };
    if let (Reason::RetriesFindNoItem, Some(id)) = (reason, owed_item) {
        fault.happened += &format!(" Item {id} was sent and never received.");
        fault.culprits.extend(events.iter().position(|event| event.item == Some(id)));
    }
    fault
}
