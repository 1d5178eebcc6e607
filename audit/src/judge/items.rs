//! The rules of items say that each item arrives once, only if it was sent, and is dropped once.

use super::{History, ItemCalls, RuleResult, fault};
use crate::{
    event::{CallEvent, CallResult},
    finding::{Fault, FaultKind, Note, Notes},
    scenario::Call,
};

const ONE_DROP: &str = "Each item is dropped exactly once, by whoever holds it last.";

pub fn miscounted(call: usize) -> Fault {
    let happened = "A batch call's count, or the items in its buffer, did not fit what it was asked to do.";
    let expected =
        "A send takes items from the front, a receive appends at most its limit, and each says how many.";
    Fault::new(FaultKind::Invented, happened, expected, &[call])
}

pub fn garbled(call: usize) -> Fault {
    let happened = "A call gave something that is not the whole of an item that it could give.";
    Fault::new(FaultKind::Invented, happened, "Only items that were sent, as they were sent.", &[call])
}

pub fn doubled(id: u32, receipts: [usize; 2]) -> Fault {
    let happened = format!("Item {id} was received twice.");
    Fault::new(FaultKind::Doubled, &happened, "Each item arrives once.", &receipts)
}

pub fn dropped_twice(id: u32, calls: &[usize]) -> Fault {
    Fault::new(FaultKind::DroppedTwice, &format!("Item {id} was dropped twice."), ONE_DROP, calls)
}

/// An item is received only after a send that may have succeeded.
pub fn check_receipts(history: &History) -> RuleResult {
    for item in &history.items {
        let Some(receipt) = item.receipt else { continue };
        let send = &history.events[item.send];
        let (when, expected) = if matches!(send.result, CallResult::Refused | CallResult::Closed) {
            (", though its send had failed", "An item that is refused is not delivered.")
        } else if history.events[receipt].ended <= send.began {
            (" before it was sent", "Only items that were sent.")
        } else {
            continue;
        };
        let happened = format!("Item {} was received{when}.", item.id);
        return fault(FaultKind::Invented, &happened, expected, &[item.send, receipt]);
    }
    Ok(())
}

fn calls_of(item: &ItemCalls) -> Vec<usize> {
    [item.send].into_iter().chain(item.receipt).collect()
}

pub fn dropped_again_later() -> Fault {
    let happened = "An item was dropped a second time, after its channel had gone.";
    Fault::new(FaultKind::DroppedTwice, happened, ONE_DROP, &[])
}

pub fn check_second_drops(history: &History) -> RuleResult {
    if !history.iteration.counts_drops {
        return Ok(());
    }
    let tracker = &history.iteration.tracker;
    if tracker.take_stray_drop() {
        return Err(dropped_again_later());
    }
    let twice = history.items.iter().find(|item| tracker.copies(item.id) < 0);
    twice.map_or(Ok(()), |item| Err(dropped_twice(item.id, &calls_of(item))))
}

pub fn leaked(id: u32, events: &[CallEvent]) -> Fault {
    let calls: Vec<_> = (0..events.len()).filter(|&index| events[index].item == Some(id)).collect();
    let happened = format!("Item {id} had not been dropped when every end had, and was not dropped later.");
    Fault { rests_on_a_wait: true, ..Fault::new(FaultKind::Leaked, &happened, ONE_DROP, &calls) }
}

/// Once every end has gone, so has each item.
pub fn check_leaks(history: &History, notes: &mut Notes) -> RuleResult {
    let iteration = history.iteration;
    if !iteration.counts_drops {
        return Ok(());
    }
    if let Some(item) = history.items.iter().find(|item| iteration.tracker.copies(item.id) > 0) {
        return Err(leaked(item.id, history.events));
    }
    if history.items.iter().any(|item| history.was_sent(item) && item.receipt.is_none()) {
        notes.saw_the_opposite_of(Note::LateDrops);
    }
    Ok(())
}

/// A channel drops no item that a receiver could still have had, but for one with each cancelled receive.
pub fn check_losses(history: &History, notes: &mut Notes) -> RuleResult {
    let lost: Vec<_> =
        history.items.iter().filter(|item| history.was_destroyed(item) && history.was_sent(item)).collect();
    if let Some(item) = lost.get(history.cancelled_receives) {
        let happened =
            format!("Item {} was sent, and dropped unreceived while a receiver still held its end.", item.id);
        let expected = "It stays until it is received, or the receivers have gone.";
        return fault(FaultKind::Lost, &happened, expected, &[item.send]);
    }
    if !lost.is_empty() {
        notes.insert(Note::CancelLosesItem);
    } else if history.cancelled_receives > 0 && has_outlived_a_cancelled_receive(history) {
        notes.saw_the_opposite_of(Note::CancelLosesItem);
    }
    Ok(())
}

/// Whether an item that was sent before a pending receive was dropped was received after that.
fn has_outlived_a_cancelled_receive(history: &History) -> bool {
    let events = history.events;
    let is_cancelled =
        |event: &&CallEvent| matches!((event.call, event.result), (Call::Recv(_), CallResult::Cancelled));
    events.iter().filter(is_cancelled).any(|cancelled| {
        history.items.iter().any(|item| {
            events[item.send].ended < cancelled.ended
                && item.receipt.is_some_and(|receipt| events[receipt].began >= cancelled.ended)
        })
    })
}
