//! This rule says that no item overtakes another: if one was wholly sent before another's send began, the
//! other is not wholly received before the first one's receive begins.

use std::collections::BTreeSet;

use super::{History, Span, Verdict};
use crate::audit::finding::{Fault, FaultKind, Note, Order};

/// A passage is when one item went into the queue and when it came out.
#[derive(Clone, Copy)]
struct Passage {
    /// The item's index in the history.
    item: u32,
    sent: Span,
    received: Span,
}

pub fn check(history: &History, order: Order, notes: &mut BTreeSet<Note>) -> Verdict {
    // A cancelled receive may put its item back behind later ones.
    if order == Order::Any || history.cancelled_receives > 0 {
        return Ok(());
    }
    let mut passages = passages(history);
    let Some(across_senders) = overtaking(&passages) else { return Ok(()) };
    let sender = |passage: &Passage| history.events[history.items[passage.item as usize].send].party;
    passages.sort_by_key(sender);
    if let Some(from_one_sender) = passages.chunk_by(|a, b| sender(a) == sender(b)).find_map(overtaking) {
        return Err(reordered(history, from_one_sender));
    }
    if order == Order::Total {
        return Err(Fault { is_only_across_senders: true, ..reordered(history, across_senders) });
    }
    notes.insert(Note::OrderBySender);
    Ok(())
}

fn passages(history: &History) -> Vec<Passage> {
    let span = |call: usize| Span { began: history.events[call].began, ended: history.events[call].ended };
    let mut passages = Vec::with_capacity(history.items.len());
    for (index, item) in history.items.iter().enumerate() {
        if let Some(receipt) = item.receipt {
            passages.push(Passage { item: index as u32, sent: span(item.send), received: span(receipt) });
        }
    }
    passages
}

/// Finds an item that was overtaken, and the one that overtook it. Ticks are dense, so they index an
/// array and nothing needs sorting.
fn overtaking(passages: &[Passage]) -> Option<[Passage; 2]> {
    let last_tick = passages.iter().map(|passage| passage.sent.ended).max()?;
    // For each tick: of the items that were wholly sent by then, the latest start of a receive.
    let mut latest_receive = vec![0; last_tick as usize + 1];
    for passage in passages {
        let latest = &mut latest_receive[passage.sent.ended as usize];
        *latest = passage.received.began.max(*latest);
    }
    let mut latest_so_far = 0;
    for latest in &mut latest_receive {
        latest_so_far = latest_so_far.max(*latest);
        *latest = latest_so_far;
    }
    let second =
        passages.iter().find(|second| second.received.ended <= latest_receive[second.sent.began as usize])?;
    let first = passages.iter().find(|first| {
        first.sent.ended <= second.sent.began && second.received.ended <= first.received.began
    })?;
    Some([*first, *second])
}

fn reordered(history: &History, pair: [Passage; 2]) -> Fault {
    let [first, second] = pair.map(|passage| history.items[passage.item as usize]);
    let happened = format!("Item {} was sent before item {}, and received after it.", first.id, second.id);
    let mut calls = vec![first.send, second.send];
    calls.extend(first.receipt.into_iter().chain(second.receipt));
    Fault::new(FaultKind::Reordered, &happened, "First in, first out.", &calls)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(3_000))]

        #[test]
        fn the_order_check_agrees_with_trying_every_pair(spans in prop::collection::vec((0..12u32, 1..6u32, 12..24u32, 1..9u32), 0..6)) {
            let span = |began, length| Span { began, ended: began + length };
            let passages: Vec<_> =
                spans.into_iter().map(|(a, b, c, d)| Passage { item: 0, sent: span(a, b), received: span(c, d) }).collect();
            let is_overtaken = |a: &Passage, b: &Passage| a.sent.ended <= b.sent.began && b.received.ended <= a.received.began;
            let any = passages.iter().any(|a| passages.iter().any(|b| is_overtaken(a, b)));
            prop_assert_eq!(overtaking(&passages).map(|[a, b]| is_overtaken(&a, &b)), any.then_some(true));
        }
    }
}
