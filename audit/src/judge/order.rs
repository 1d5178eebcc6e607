//! The rule of order says that no item overtakes another: if one was wholly sent before another's send began,
//! the other is not wholly received before the first one's receive begins.

use std::collections::BTreeMap;

use croupier_core::adapter::Order;

use super::{History, RuleResult, Span};
use crate::finding::{Fault, FaultKind, Note, Notes};

/// When one item went into the queue and when it came out.
#[derive(Clone, Copy)]
struct ItemSpans {
    /// The item's index in the history.
    item: u32,
    sent: Span,
    received: Span,
}

pub fn check(history: &History, order: Order, notes: &mut Notes) -> RuleResult {
    // A cancelled receive may put its item back behind later ones.
    if order == Order::Any || history.cancelled_receives > 0 {
        return Ok(());
    }
    let item_spans = item_spans(history);
    // The items of one batch call overlap in time, so there each client's own order of events is judged too.
    let has_batches = history.events.iter().any(|event| event.call.is_a_batch());
    let in_any_way = |by_sender| {
        let by_receiver = || overtaking_within(history, &item_spans, by_sender, true);
        overtaking_within(history, &item_spans, by_sender, false).or_else(|| has_batches.then(by_receiver)?)
    };
    let across_senders = in_any_way(false);
    if let Some(from_one_sender) =
        (across_senders.is_some() || has_batches).then(|| in_any_way(true)).flatten()
    {
        return Err(reordered(history, from_one_sender));
    }
    let Some(across_senders) = across_senders else {
        if item_spans.array_windows().any(|pair| shows_one_order(history, pair)) {
            notes.saw_the_opposite_of(Note::OrderBySender);
        }
        return Ok(());
    };
    if order == Order::Total {
        return Err(Fault { is_only_across_senders: true, ..reordered(history, across_senders) });
    }
    notes.insert(Note::OrderBySender);
    Ok(())
}

/// Whether two senders' items were queued together, and came out in the order in which they went in.
fn shows_one_order(history: &History, [first, second]: &[ItemSpans; 2]) -> bool {
    let sender = |spans: &ItemSpans| history.events[history.items[spans.item as usize].send].client;
    let calls = [first.sent, second.sent, first.received, second.received];
    sender(first) != sender(second) && calls.is_sorted_by(|earlier, later| earlier.ended <= later.began)
}

/// Looks for overtaking among the items of each sender, of each receiver, of each pair, or of all. Within one
/// client, the places of the events in its log stand for their times.
fn overtaking_within(
    history: &History,
    item_spans: &[ItemSpans],
    by_sender: bool,
    by_receiver: bool,
) -> Option<[ItemSpans; 2]> {
    if !by_sender && !by_receiver {
        return overtaking(item_spans);
    }
    let placed = |is_own: bool, call: usize, span: Span| match is_own {
        true => (history.events[call].client, Span { began: call as u32, ended: call as u32 + 1 }),
        false => (0, span),
    };
    let grouped = |spans: &ItemSpans| {
        let calls = history.items[spans.item as usize];
        let (sender, sent) = placed(by_sender, calls.send, spans.sent);
        let (receiver, received) = placed(by_receiver, calls.receipt?, spans.received);
        Some(((sender, receiver), ItemSpans { sent, received, ..*spans }))
    };
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    item_spans
        .iter()
        .filter_map(grouped)
        .for_each(|(clients, spans)| groups.entry(clients).or_default().push(spans));
    groups.values().find_map(|group| overtaking(group))
}

fn item_spans(history: &History) -> Vec<ItemSpans> {
    let span = |call: usize| Span { began: history.events[call].began, ended: history.events[call].ended };
    let mut item_spans = Vec::with_capacity(history.items.len());
    for (index, item) in history.items.iter().enumerate() {
        if let Some(receipt) = item.receipt {
            item_spans.push(ItemSpans { item: index as u32, sent: span(item.send), received: span(receipt) });
        }
    }
    item_spans
}

/// Finds an item that was overtaken, and the one that overtook it. Ticks are dense, so they index an
/// array and nothing needs sorting.
fn overtaking(item_spans: &[ItemSpans]) -> Option<[ItemSpans; 2]> {
    let last_tick = item_spans.iter().map(|spans| spans.sent.ended).max()?;
    // For each tick: of the items that were wholly sent by then, the latest start of a receive.
    let mut latest_receive = vec![0; last_tick as usize + 1];
    for spans in item_spans {
        let latest = &mut latest_receive[spans.sent.ended as usize];
        *latest = spans.received.began.max(*latest);
    }
    let mut latest_so_far = 0;
    for latest in &mut latest_receive {
        latest_so_far = latest_so_far.max(*latest);
        *latest = latest_so_far;
    }
    let second = item_spans
        .iter()
        .find(|second| second.received.ended <= latest_receive[second.sent.began as usize])?;
    let first = item_spans.iter().find(|first| {
        first.sent.ended <= second.sent.began && second.received.ended <= first.received.began
    })?;
    Some([*first, *second])
}

fn reordered(history: &History, pair: [ItemSpans; 2]) -> Fault {
    let [first, second] = pair.map(|spans| history.items[spans.item as usize]);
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
        #![proptest_config(croupier_core::seeded_cases(3_000))]

        #[test]
        fn the_order_check_agrees_with_trying_every_pair(
            ticks in prop::collection::vec((0..12u32, 1..6u32, 12..24u32, 1..9u32), 0..6)
        ) {
            let span = |began, length| Span { began, ended: began + length };
            let spans_of = |(a, b, c, d)| ItemSpans { item: 0, sent: span(a, b), received: span(c, d) };
            let item_spans: Vec<_> = ticks.into_iter().map(spans_of).collect();
            let is_overtaken = |a: &ItemSpans, b: &ItemSpans| {
                a.sent.ended <= b.sent.began && b.received.ended <= a.received.began
            };
            let any = item_spans.iter().any(|a| item_spans.iter().any(|b| is_overtaken(a, b)));
            prop_assert_eq!(overtaking(&item_spans).map(|[a, b]| is_overtaken(&a, &b)), any.then_some(true));
        }
    }
}
