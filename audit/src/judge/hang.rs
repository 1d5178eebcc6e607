//! No scenario can rightly stand still. When one does, this module says which open call is at fault.

use std::time::Duration;

use super::items::dropped_twice;
use crate::{
    event::{CallEvent, CallResult},
    finding::{Fault, FaultKind},
    iteration::Iteration,
    scenario::{Call, Mode, Side},
};

/// Why an open call should have returned. The most telling reasons come first: a call may
/// be waiting, rightly, for another that is stuck, so the first reason found in any call stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum HangReason {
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

impl HangReason {
    /// The kind of fault, and what was expected of the call.
    fn verdict(self) -> (FaultKind, &'static str) {
        use FaultKind::*;
        match self {
            HangReason::NeverWaits => (NeverReturns, "It returns at once."),
            HangReason::TimeIsUp => (NeverReturns, "It returns when its time is up."),
            HangReason::SendersHaveGone => {
                (HangsAfterClose, "What is left, and then closed, since every sender has been dropped.")
            }
            HangReason::ReceiversHaveGone => {
                (HangsAfterClose, "It fails, since every receiver has been dropped.")
            }
            HangReason::ItemAwaitsReceiver => {
                (NeverWoken, "It is woken, since an item has been sent and not received.")
            }
            HangReason::RoomAwaitsSender => (NeverWoken, "It is woken, since the channel has room."),
            HangReason::RetriesFindNoItem => (Lost, "The item that was sent and not yet received."),
            HangReason::RetriesFindNoRoom => {
                (TooLittleRoom, "It succeeds, since the channel holds less than its capacity.")
            }
            HangReason::BothSidesWait => (NeverWoken, "A sender and a receiver that both wait meet."),
        }
    }
}

/// Names the fault in an iteration that has stood still for `patience`, or with `None` for ever. `is_retrying` says whether a
/// client's tries are returning.
pub fn diagnose_hang(
    iteration: &Iteration,
    events: &[CallEvent],
    is_retrying: &dyn Fn(usize) -> bool,
    patience: Option<Duration>,
) -> Fault {
    let has_dropped = |client| {
        let is_drop = |event: &CallEvent| event.call == Call::Drop && event.result == CallResult::Done;
        events.iter().any(|event| event.client() == client && is_drop(event))
    };
    let has_gone = |side| iteration.scenario.clients_on(side).all(has_dropped);
    let owed_item = iteration.owed_item();
    let has_room = |event: &CallEvent| !iteration.is_perhaps_full(event.client());
    let reason = |event: &CallEvent| match event.call {
        Call::Send(Mode::Retry) | Call::Recv(Mode::Retry) | Call::PollLen if !is_retrying(event.client()) => {
            Some(HangReason::NeverWaits)
        }
        Call::Send(Mode::Try | Mode::Batch { .. })
        | Call::Recv(Mode::Try | Mode::Batch { .. })
        | Call::Len
        | Call::Clone
        | Call::HandOver
        | Call::Drop => Some(HangReason::NeverWaits),
        Call::Send(Mode::Timed { .. }) | Call::Recv(Mode::Timed { .. }) => Some(HangReason::TimeIsUp),
        Call::Recv(Mode::Retry) => owed_item.map(|_| HangReason::RetriesFindNoItem),
        Call::Send(Mode::Retry) => has_room(event).then_some(HangReason::RetriesFindNoRoom),
        Call::Recv(_) if has_gone(Side::Sending) => Some(HangReason::SendersHaveGone),
        Call::Send(_) if has_gone(Side::Receiving) => Some(HangReason::ReceiversHaveGone),
        Call::Recv(_) if owed_item.is_some() => Some(HangReason::ItemAwaitsReceiver),
        Call::Send(_) if has_room(event) => Some(HangReason::RoomAwaitsSender),
        Call::Send(_) | Call::Recv(_) => Some(HangReason::BothSidesWait),
        Call::PollLen | Call::Rest { .. } => None,
    };
    let never_ended = match patience {
        Some(patience) => format!("was still at it after {patience:?}, in which nothing else happened"),
        None => "never ended: every thread that was left was asleep, or went round a loop".into(),
    };
    // A drop that loops over a damaged index never ends either, but the second drop is the harm.
    let is_dropped_twice = |&id: &u32| iteration.counts_drops && iteration.tracker.copies(id) < 0;
    if let Some(id) = (0..iteration.ids() as u32).find(is_dropped_twice) {
        let mut fault =
            dropped_twice(id, &Vec::from_iter(events.iter().position(|event| event.item == Some(id))));
        fault.happened += &format!(" A call then {never_ended}.");
        return fault;
    }
    let open_calls = (0..events.len()).filter(|&index| events[index].result == CallResult::Open);
    let Some((reason, stuck)) = open_calls.filter_map(|index| Some((reason(&events[index])?, index))).min()
    else {
        let happened = format!("Opening or dropping the channel {never_ended}.");
        return Fault {
            rests_on_a_wait: true,
            ..Fault::new(FaultKind::NeverReturns, &happened, "It returns.", &[])
        };
    };
    let (kind, expected) = reason.verdict();
    let client = iteration.scenario.name_of(events[stuck].client());
    let happened = format!("The last call of {client} {never_ended}.");
    let mut fault = Fault { rests_on_a_wait: true, ..Fault::new(kind, &happened, expected, &[stuck]) };
    if let (HangReason::RetriesFindNoItem, Some(id)) = (reason, owed_item) {
        fault.happened += &format!(" Item {id} was sent and never received.");
        fault.culprits.extend(events.iter().position(|event| event.item == Some(id)));
    }
    fault
}
