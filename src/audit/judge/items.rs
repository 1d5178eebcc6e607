//! The rules of items say that each item arrives once, only if it was sent, and is dropped once.

use std::collections::BTreeSet;

use super::{History, RuleResult, fault};
use crate::audit::{
    event::CallResult,
    finding::{Fault, FaultKind, Note},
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

/// Once every end has gone, each item has been dropped exactly once.
pub fn check_drops(history: &History) -> RuleResult {
    if !history.iteration.counts_drops {
        return Ok(());
    }
    let tracker = &history.iteration.tracker;
    if tracker.take_stray_drop() {
        let happened = "An item that had been dropped with an earlier channel was dropped again.";
        return fault(FaultKind::DroppedTwice, happened, ONE_DROP, &[]);
    }
    for item in &history.items {
        let id = item.id;
        let calls = || Vec::from_iter([item.send].into_iter().chain(item.receipt));
        match tracker.copies(id) {
            0 => {}
            ..0 => return Err(dropped_twice(id, &calls())),
            1.. => {
                let happened = format!("Item {id} had not been dropped when every end had.");
                return fault(FaultKind::Leaked, &happened, ONE_DROP, &calls());
            }
        }
    }
    Ok(())
}

/// A channel drops no item that a receiver could still have had, but for one with each cancelled receive.
pub fn check_losses(history: &History, notes: &mut BTreeSet<Note>) -> RuleResult {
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
    }
    Ok(())
}
