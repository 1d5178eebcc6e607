//! Telling a hang from a slow machine, and naming it.

use std::time::Duration;

use super::{
    finding::{Fault, Kind},
    life::{Event, Life, Outcome},
    scenario::{Call, How},
};
use crate::measure::os::{
    Scheduled, {self},
};

/// A thread that has been given a core this often has had its chance, however briefly it stayed.
const TURNS: u64 = 300;

/// How the parties' threads stood when their life last moved.
pub struct Standstill(Vec<(u32, Option<Scheduled>)>);

impl Standstill {
    pub fn begin(threads: Vec<u32>) -> Standstill {
        Standstill(threads.into_iter().map(|thread| (thread, os::scheduled(thread))).collect())
    }

    /// Whether no thread is only waiting for a core.
    pub fn all_had_their_chance(&self, patience: Duration) -> bool {
        self.0.iter().all(|&(thread, before)| {
            before.zip(os::scheduled(thread)).is_none_or(|(before, now)| {
                !now.is_runnable
                    || now.turns - before.turns > TURNS
                    || u128::from(now.cpu_ns - before.cpu_ns) > patience.as_nanos() / 8
            })
        })
    }
}

/// No scenario can rightly stand still, so some open call is at fault. `is_retrying` says whether a
/// party's tries are returning.
pub fn diagnose(
    life: &Life,
    events: &[Event],
    is_retrying: impl Fn(usize) -> bool,
    patience: Duration,
) -> Fault {
    let has_gone = |senders: bool| {
        let parties =
            life.scenario.parties.iter().enumerate().filter(|(_, party)| party.role.sends() == senders);
        parties.map(|(party, _)| party).all(|party| {
            events
                .iter()
                .any(|event| (event.party, event.call, event.outcome) == (party, Call::Drop, Outcome::Done))
        })
    };
    // From the gravest. A call may also be waiting, rightly, for one that is stuck.
    let blame = |event: &Event| match event.call {
        Call::Send(How::Retry) | Call::Recv(How::Retry) | Call::Watch if !is_retrying(event.party) => {
            Some((0, Kind::NeverReturns, "It returns at once."))
        }
        Call::Send(How::Try) | Call::Recv(How::Try) | Call::Len | Call::Drop => {
            Some((0, Kind::NeverReturns, "It returns at once."))
        }
        Call::Send(How::Timed { .. }) | Call::Recv(How::Timed { .. }) => {
            Some((0, Kind::NeverReturns, "It returns when its time is up."))
        }
        Call::Recv(How::Retry) => {
            (!life.owes_nothing()).then_some((3, Kind::Lost, "The item that was sent and not yet received."))
        }
        Call::Send(How::Retry) => (!life.is_perhaps_full()).then_some((
            4,
            Kind::TooLittleRoom,
            "It succeeds, since the channel holds less than its capacity.",
        )),
        Call::Recv(_) if has_gone(true) => Some((
            1,
            Kind::HangsAfterClose,
            "What is left, and then closed, since every sender has been dropped.",
        )),
        Call::Send(_) if has_gone(false) => {
            Some((1, Kind::HangsAfterClose, "It fails, since every receiver has been dropped."))
        }
        Call::Recv(_) if !life.owes_nothing() => {
            Some((2, Kind::NeverWoken, "It is woken, since an item has been sent and not received."))
        }
        Call::Send(_) if !life.is_perhaps_full() => {
            Some((2, Kind::NeverWoken, "It is woken, since the channel has room."))
        }
        Call::Send(_) | Call::Recv(_) => {
            Some((5, Kind::NeverWoken, "A sender and a receiver that both wait meet."))
        }
        Call::Watch | Call::Nap => None,
    };
    let open = events.iter().enumerate().filter(|(_, event)| event.outcome == Outcome::Open);
    match open.filter_map(|(at, event)| Some((blame(event)?, at))).min_by_key(|&((rank, ..), _)| rank) {
        Some(((_, kind, expected), at)) => {
            let name = life.scenario.name_of(events[at].party);
            Fault::new(
                kind,
                format!(
                    "The last call of {name} was still at it after {patience:?}, in which nothing else happened."
                ),
                expected,
                &[at],
            )
        }
        None => Fault::new(
            Kind::NeverReturns,
            format!("Opening or dropping the channel had not ended after {patience:?}."),
            "It returns.",
            &[],
        ),
    }
}
