//! The rules of closing say that a channel closes once a whole side has gone, and no sooner.

use super::{History, ItemCalls, RuleResult, fault};
use crate::{
    event::CallResult,
    finding::{FaultKind, Note, Notes},
    scenario::{Call, Mode},
};

pub fn check(history: &History, notes: &mut Notes) -> RuleResult {
    // A channel with only `try_` calls may be a bare queue, which need not close.
    let must_close = history.iteration.abilities.waits();
    for (index, event) in history.events.iter().enumerate() {
        match (event.call, event.result) {
            (Call::Recv(_), CallResult::Closed) => {
                check_closed_receive(history, index)?;
                notes.saw_the_opposite_of(Note::NeverCloses);
            }
            (Call::Send(_), CallResult::Closed) if history.had_a_receiver(event) => {
                let happened = "A send said closed while a receiver still held its end.";
                let expected = "Closed only once every receiver has been dropped.";
                return fault(FaultKind::ClosedEarly, happened, expected, &[index]);
            }
            (Call::Send(_), CallResult::Done)
                if must_close && event.began >= history.last_receiver_drop.ended =>
            {
                let happened = "A send began after every receiver had been dropped, and succeeded.";
                let expected = "It fails, since nobody can receive the item.";
                return fault(FaultKind::SentAfterClose, happened, expected, &[index]);
            }
            (Call::Recv(mode), CallResult::Refused) if history.should_have_said_closed(mode, event.began) => {
                notes.insert(Note::NeverCloses);
            }
            _ => {}
        }
    }
    Ok(())
}

/// A receive says closed only when the senders have gone and no item is left.
fn check_closed_receive(history: &History, index: usize) -> RuleResult {
    let event = &history.events[index];
    if event.ended <= history.last_sender_drop.began {
        let happened = "A receive said closed while a sender still held its end.";
        let expected = "Closed only once every sender has been dropped.";
        return fault(FaultKind::ClosedEarly, happened, expected, &[index]);
    }
    let was_left = |item: &&ItemCalls| {
        history.was_sent(item)
            && item.receipt.is_none_or(|receipt| history.events[receipt].began >= event.ended)
    };
    let Some(item) = history.items.iter().filter(was_left).nth(history.cancelled_receives) else {
        return Ok(());
    };
    let kind = if history.was_destroyed(item) { FaultKind::Lost } else { FaultKind::ClosedEarly };
    let happened = format!("A receive said closed, though item {} had been sent and not received.", item.id);
    fault(kind, &happened, "Every item that was sent, and then closed.", &[item.send, index])
}

impl History<'_> {
    /// Whether a receive that began at this tick had no excuse for saying "empty" in place of "closed".
    pub(super) fn should_have_said_closed(&self, mode: Mode, began: u32) -> bool {
        began >= self.last_sender_drop.ended
            && match mode {
                Mode::Timed { .. } => self.items.iter().all(|item| item.receipt.is_some()),
                Mode::Try => self.items.is_empty(),
                _ => false,
            }
    }
}
