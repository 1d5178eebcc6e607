//! The rules of length compare what a queue says of its length, and of being full or empty, with the least
//! and the most that it can have held at the time.

use super::{History, RuleResult, fault};
use crate::{
    event::{CallEvent, CallResult},
    finding::{FaultKind, Note, Notes},
    scenario::{Call, Mode},
};

/// Counts the calls that can, and that must, have had their effect by one tick.
#[derive(Clone, Copy, Default)]
struct CallCounts {
    /// Sends that have begun, whatever came of them.
    offered: i32,
    perhaps_in: i32,
    surely_in: i32,
    perhaps_out: i32,
    surely_out: i32,
}

pub fn check(history: &History, notes: &mut Notes) -> RuleResult {
    let totals = totals_by_tick(history.events);
    let capacity = history.iteration.scenario.capacity.map_or(i64::MAX, |capacity| capacity as i64);
    for (index, event) in history.events.iter().enumerate() {
        let before = &totals[event.began as usize];
        let after = &totals[event.ended as usize];
        let least = (before.surely_in - after.perhaps_out) as i64;
        let most = (after.perhaps_in - before.surely_out) as i64;
        match (event.call, event.result) {
            (Call::Send(Mode::Try), CallResult::Refused)
                if least >= capacity && history.had_a_receiver(event) =>
            {
                notes.saw_the_opposite_of(Note::FalselyFull);
                notes.saw_the_opposite_of(Note::MoreRoom);
            }
            // It has filled the channel, with room that receives had made.
            (Call::Send(Mode::Try), CallResult::Done) if least + 1 == capacity && before.surely_out > 0 => {
                notes.saw_the_opposite_of(Note::LateRoom);
            }
            (Call::Recv(Mode::Try), CallResult::Refused) if most == 0 => {
                notes.saw_the_opposite_of(Note::FalselyEmpty)
            }
            _ => {}
        }
        let note = match (event.call, event.result) {
            (Call::Send(Mode::Try), CallResult::Refused) if most < capacity => {
                // The search for an overlap is slow, so it is spared once the note has been made.
                let is_news = history.had_a_receiver(event) && !notes.contains(Note::FalselyFull);
                if !is_news || overlaps_a_waiting_send(history, index) {
                    continue;
                }
                Note::FalselyFull
            }
            (Call::Recv(Mode::Try), CallResult::Refused) if least > 0 => Note::FalselyEmpty,
            (Call::Send(_), CallResult::Done) if least >= capacity && history.had_a_receiver(event) => {
                Note::MoreRoom
            }
            (_, CallResult::Length(len)) => {
                let queued = (least == most).then_some(least as usize);
                check_len(history, index, len, after.offered as usize, queued)?;
                continue;
            }
            _ => continue,
        };
        notes.insert(note);
    }
    Ok(())
}

fn totals_by_tick(events: &[CallEvent]) -> Vec<CallCounts> {
    // Each call advanced the clock once.
    let mut totals = vec![CallCounts::default(); events.len() + 1];
    for event in events {
        let perhaps = i32::from(matches!(event.result, CallResult::Done | CallResult::Cancelled));
        let surely = i32::from(event.result == CallResult::Done);
        let earliest = event.began as usize + 1;
        let latest = event.ended as usize;
        match event.call {
            Call::Send(_) => {
                totals[earliest].offered += 1;
                totals[earliest].perhaps_in += perhaps;
                totals[latest].surely_in += surely;
            }
            Call::Recv(_) => {
                totals[earliest].perhaps_out += perhaps;
                totals[latest].surely_out += surely;
            }
            _ => {}
        }
    }
    let mut sum = CallCounts::default();
    for total in &mut totals {
        sum.offered += total.offered;
        sum.perhaps_in += total.perhaps_in;
        sum.surely_in += total.surely_in;
        sum.perhaps_out += total.perhaps_out;
        sum.surely_out += total.surely_out;
        *total = sum;
    }
    totals
}

/// A send that waits may have been promised the room, even if it then fails.
fn overlaps_a_waiting_send(history: &History, index: usize) -> bool {
    let waits = |call| matches!(call, Call::Send(mode) if !matches!(mode, Mode::Try | Mode::Retry));
    history.overlapping(index).any(|other| waits(other.call))
}

/// `queued` is the true length, if it was the same throughout the call.
fn check_len(
    history: &History,
    index: usize,
    len: usize,
    offered: usize,
    queued: Option<usize>,
) -> RuleResult {
    // A `Queue`'s length may be too high by any amount while a call runs.
    if len > offered && !history.iteration.abilities.is_queue {
        let happened = format!("len was {len} when {offered} items had ever been sent.");
        return fault(FaultKind::ImpossibleLen, &happened, "Never more than was sent.", &[index]);
    }
    match queued {
        Some(queued) if queued != len && history.overlapping(index).next().is_none() => {
            let happened = format!("len was {len} with {queued} queued and no other call running.");
            fault(FaultKind::ImpossibleLen, &happened, "Exact while no call is running.", &[index])
        }
        _ => Ok(()),
    }
}
