//! The judge finds the faults and the notes in an iteration's calls. Calls that overlap are never held
//! against a queue. A sound history takes time in proportion to its length, so the same rules serve ten
//! calls and a million.

mod closing;
mod hang;
mod items;
mod lengths;
mod order;
mod waiting;

pub use hang::diagnose_hang;
pub use items::{dropped_again_later, leaked};

use croupier_core::adapter::Order;

use crate::{
    event::{CallEvent, CallResult},
    finding::{Fault, FaultKind, Notes},
    iteration::Iteration,
    scenario::{Call, Side},
};

/// A rule gives the first fault that it finds.
type RuleResult = Result<(), Fault>;

/// Judges an iteration that has ended. The rules that find the gravest faults come first, but a `known` fault that
/// leaves the other rules able to judge gives way to one that is new. A leak comes last, since it is only a suspicion
/// until the item has had time to be dropped.
pub fn judge(
    iteration: &Iteration,
    events: &[CallEvent],
    order: Order,
    known: &[FaultKind],
    notes: &mut Notes,
) -> RuleResult {
    let history = History::of(iteration, events)?;
    items::check_receipts(&history)?;
    items::check_second_drops(&history)?;
    closing::check(&history, notes)?;
    items::check_losses(&history, notes)?;
    let rest = [
        waiting::check(&history),
        order::check(&history, order.max(iteration.abilities.order), notes),
        lengths::check(&history, notes),
        items::check_leaks(&history, notes),
    ];
    let faults = rest.into_iter().filter_map(Result::err);
    faults.min_by_key(|fault| known.contains(&fault.kind)).map_or(Ok(()), Err)
}

fn fault(kind: FaultKind, happened: &str, expected: &str, culprits: &[usize]) -> RuleResult {
    Err(Fault::new(kind, happened, expected, culprits))
}

/// An iteration's calls, indexed for the rules.
struct History<'a> {
    iteration: &'a Iteration,
    events: &'a [CallEvent],
    /// Every item that was offered to the queue, in the order of their ids.
    items: Vec<ItemCalls>,
    last_sender_drop: Span,
    last_receiver_drop: Span,
    /// Each of these may have taken an item with it.
    cancelled_receives: usize,
}

/// The calls that handled one item, as indices into the events.
#[derive(Clone, Copy)]
struct ItemCalls {
    id: u32,
    send: usize,
    receipt: Option<usize>,
}

/// The ticks at which something began and ended.
#[derive(Clone, Copy, Default)]
struct Span {
    began: u32,
    ended: u32,
}

impl<'a> History<'a> {
    /// Matches each item's send with its receipt. Fails if an item is garbled, doubled or was never offered.
    fn of(iteration: &'a Iteration, events: &'a [CallEvent]) -> Result<History<'a>, Fault> {
        let mut history = History {
            iteration,
            events,
            items: Vec::with_capacity(iteration.ids()),
            last_sender_drop: Span::default(),
            last_receiver_drop: Span::default(),
            cancelled_receives: 0,
        };
        let mut sends: Vec<Option<u32>> = vec![None; iteration.ids()];
        let mut receipts = sends.clone();
        for (index, event) in events.iter().enumerate() {
            match (event.call, event.result, event.item) {
                (call, CallResult::Garbled { .. }, _) if call.is_a_batch() => {
                    return Err(items::miscounted(index));
                }
                (_, CallResult::Garbled { .. }, _) => return Err(items::garbled(index)),
                (Call::Send(_), _, Some(id)) => sends[id as usize] = Some(index as u32),
                (Call::Recv(_), _, Some(id)) => {
                    if let Some(first) = receipts[id as usize].replace(index as u32) {
                        return Err(items::doubled(id, [first as usize, index]));
                    }
                }
                (Call::Recv(_), CallResult::Cancelled, _) => history.cancelled_receives += 1,
                (Call::Drop, ..) => history.add_drop(event),
                _ => {}
            }
        }
        for id in 0..sends.len() {
            let receipt = receipts[id].map(|index| index as usize);
            match (sends[id], receipt) {
                (Some(send), _) => {
                    history.items.push(ItemCalls { id: id as u32, send: send as usize, receipt })
                }
                (None, Some(receipt)) => return Err(items::garbled(receipt)),
                (None, None) => {}
            }
        }
        Ok(history)
    }

    fn add_drop(&mut self, event: &CallEvent) {
        let role = self.iteration.scenario.clients[event.client()].role;
        let sides =
            [(Side::Sending, &mut self.last_sender_drop), (Side::Receiving, &mut self.last_receiver_drop)];
        for (side, last) in sides {
            if role.is_on(side) {
                last.began = last.began.max(event.began);
                last.ended = last.ended.max(event.ended);
            }
        }
    }

    fn was_sent(&self, item: &ItemCalls) -> bool {
        self.events[item.send].result == CallResult::Done
    }

    /// Whether the channel dropped this item unreceived while a receiver still held its end.
    fn was_destroyed(&self, item: &ItemCalls) -> bool {
        self.iteration.counts_drops
            && item.receipt.is_none()
            && self.iteration.tracker.copies(item.id) <= 0
            && self.iteration.tracker.dropped_at(item.id) < self.last_receiver_drop.began
    }

    /// Whether the call ended while some receiver had yet to begin dropping its end.
    fn had_a_receiver(&self, event: &CallEvent) -> bool {
        event.ended <= self.last_receiver_drop.began
    }

    /// The other calls that were running at some time during this one.
    fn overlapping(&self, index: usize) -> impl Iterator<Item = &CallEvent> {
        let event = &self.events[index];
        self.events.iter().filter(move |&other| {
            !std::ptr::eq(other, event) && other.began < event.ended && event.began < other.ended
        })
    }
}

#[cfg(test)]
mod tests;
