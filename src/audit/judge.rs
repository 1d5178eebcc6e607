//! What a finished life's record shows. Calls that overlap are never held against a channel.

use std::collections::BTreeSet;

use super::{
    finding::{Fault, Kind, Note, Order},
    history::{
        History, Violation, {self},
    },
    life::{Event, Life, Outcome},
    scenario::{Call, How},
};
use crate::strategy::erased::Abilities;

struct Record<'a> {
    life: &'a Life,
    events: &'a [Event],
    /// For each item, the places of the call that sent it and of the one that received it.
    sends: Vec<usize>,
    receipts: Vec<Option<usize>>,
    notes: &'a mut BTreeSet<Note>,
}

type Judged = Result<(), Fault>;

fn fault(kind: Kind, happened: String, expected: &str, culprits: &[usize]) -> Judged {
    Err(Fault::new(kind, happened, expected, culprits))
}

pub fn judge(
    life: &Life,
    events: &[Event],
    abilities: Abilities,
    order: Order,
    notes: &mut BTreeSet<Note>,
) -> Judged {
    let mut record =
        Record { life, events, sends: vec![0; life.made()], receipts: vec![None; life.made()], notes };
    record.match_items()?;
    record.check_drops()?;
    record.check_closing(abilities)?;
    record.check_losses()?;
    record.check_order(order)?;
    record.check_lengths()
}

/// When a side's ends were dropped: the last of them to begin and to end.
struct Leaving {
    began: u32,
    ended: u32,
}

impl Record<'_> {
    fn all(&self) -> impl Iterator<Item = (usize, &Event)> {
        self.events.iter().enumerate()
    }

    fn leaving(&self, senders: bool) -> Leaving {
        let is_of_side = |event: &&Event| {
            let role = self.life.scenario.parties[event.party].role;
            event.call == Call::Drop && if senders { role.sends() } else { role.receives() }
        };
        let last =
            |time: fn(&Event) -> u32| self.events.iter().filter(is_of_side).map(time).max().unwrap_or(0);
        Leaving { began: last(|event| event.began), ended: last(|event| event.ended) }
    }

    fn cancelled_receives(&self) -> usize {
        self.events
            .iter()
            .filter(|event| matches!(event.call, Call::Recv(_)) && event.outcome == Outcome::Cancelled)
            .count()
    }

    fn is_sent(&self, id: usize) -> bool {
        self.events[self.sends[id]].outcome == Outcome::Done
    }

    fn match_items(&mut self) -> Judged {
        for (at, event) in self.events.iter().enumerate() {
            match (event.call, event.item) {
                _ if event.outcome == Outcome::Garbled => {
                    return fault(
                        Kind::Invented,
                        "A call gave something that is not the whole of an item that it could give.".into(),
                        "Only items that were sent, as they were sent.",
                        &[at],
                    );
                }
                (Call::Send(_), Some(id)) => self.sends[id] = at,
                (Call::Recv(_), Some(id)) => {
                    if let Some(first) = self.receipts[id].replace(at) {
                        return fault(
                            Kind::Doubled,
                            format!("Item {id} was received twice."),
                            "Each item arrives once.",
                            &[first, at],
                        );
                    }
                }
                _ => {}
            }
        }
        for (id, (&send, receipt)) in self.sends.iter().zip(&self.receipts).enumerate() {
            if let Some(receipt) =
                receipt.filter(|_| matches!(self.events[send].outcome, Outcome::Refused | Outcome::Closed))
            {
                return fault(
                    Kind::Invented,
                    format!("Item {id} was received, though its send had failed."),
                    "An item that is refused is not delivered.",
                    &[send, receipt],
                );
            }
        }
        Ok(())
    }

    fn check_drops(&self) -> Judged {
        let (page, expected) =
            (self.life.lease.page(), "Each item is dropped exactly once, by whoever holds it last.");
        if page.take_stray_drop() {
            return fault(
                Kind::DroppedTwice,
                "An item that had been dropped with an earlier channel was dropped again.".into(),
                expected,
                &[],
            );
        }
        let Some(id) = (0..self.sends.len()).find(|&id| !self.life.is_queue && page.copies(id) != 0) else {
            return Ok(());
        };
        let calls: Vec<_> = [Some(self.sends[id]), self.receipts[id]].into_iter().flatten().collect();
        match page.copies(id) {
            ..0 => fault(Kind::DroppedTwice, format!("Item {id} was dropped twice."), expected, &calls),
            _ => fault(
                Kind::Leaked,
                format!("Item {id} had not been dropped when every end had."),
                expected,
                &calls,
            ),
        }
    }

    fn check_closing(&mut self, abilities: Abilities) -> Judged {
        let (senders, receivers, excused) =
            (self.leaving(true), self.leaving(false), self.cancelled_receives());
        for (at, event) in self.events.iter().enumerate() {
            let is_early = |micros: u16| event.took_ns < u64::from(micros) * 900 && micros >= 50;
            match (event.call, event.outcome) {
                (Call::Recv(_), Outcome::Closed) if event.ended <= senders.began => {
                    return fault(
                        Kind::ClosedEarly,
                        "A receive said closed while a sender still held its end.".into(),
                        "Closed only once every sender has been dropped.",
                        &[at],
                    );
                }
                (Call::Recv(_), Outcome::Closed) => {
                    let remains = |&id: &usize| {
                        self.is_sent(id)
                            && self.receipts[id]
                                .is_none_or(|receipt| self.events[receipt].began >= event.ended)
                    };
                    if let Some(id) = (0..self.sends.len()).filter(remains).nth(excused) {
                        let is_destroyed = !self.life.is_queue
                            && self.receipts[id].is_none()
                            && self.life.lease.page().dropped_at(id) < receivers.began;
                        let happened = format!(
                            "A receive said closed, though item {id} had been sent and not received."
                        );
                        return fault(
                            if is_destroyed { Kind::Lost } else { Kind::ClosedEarly },
                            happened,
                            "Every item that was sent, and then closed.",
                            &[self.sends[id], at],
                        );
                    }
                }
                (Call::Send(_), Outcome::Closed) if event.ended <= receivers.began => {
                    return fault(
                        Kind::ClosedEarly,
                        "A send said closed while a receiver still held its end.".into(),
                        "Closed only once every receiver has been dropped.",
                        &[at],
                    );
                }
                (Call::Send(_), Outcome::Done) if event.began >= receivers.ended && abilities.waits() => {
                    return fault(
                        Kind::SentAfterClose,
                        "A send began after every receiver had been dropped, and succeeded.".into(),
                        "It fails, since nobody can receive the item.",
                        &[at],
                    );
                }
                (Call::Recv(How::Timed { .. }), Outcome::Refused)
                    if event.began >= senders.ended && self.receipts.iter().all(Option::is_some) =>
                {
                    self.notes.insert(Note::NeverCloses);
                }
                (Call::Recv(How::Try), Outcome::Refused)
                    if event.began >= senders.ended && self.sends.is_empty() =>
                {
                    self.notes.insert(Note::NeverCloses);
                }
                (Call::Send(How::Timed { micros }) | Call::Recv(How::Timed { micros }), Outcome::Refused)
                    if is_early(micros)
                        && (matches!(event.call, Call::Recv(_)) || event.ended <= receivers.began) =>
                {
                    let happened = format!(
                        "A call with a limit of {micros} us gave up after {} us.",
                        event.took_ns / 1_000
                    );
                    return fault(Kind::EarlyTimeout, happened, "It waits for its whole limit.", &[at]);
                }
                (Call::Recv(How::Blocking), _)
                    if event.took_ns > 10_000_000 && 4 * event.cpu_ns > event.took_ns =>
                {
                    self.notes.insert(Note::BurnsCpu);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// An item that the channel dropped while a receiver could still have had it.
    fn check_losses(&mut self) -> Judged {
        let (page, receivers) = (self.life.lease.page(), self.leaving(false));
        let is_lost = |&id: &usize| {
            !self.life.is_queue
                && self.is_sent(id)
                && self.receipts[id].is_none()
                && page.dropped_at(id) < receivers.began
        };
        let lost: Vec<_> = (0..self.sends.len()).filter(is_lost).collect();
        if let Some(&id) = lost.get(self.cancelled_receives()) {
            return fault(
                Kind::Lost,
                format!("Item {id} was sent, and dropped unreceived while a receiver still held its end."),
                "It stays until it is received, or the receivers have gone.",
                &[self.sends[id]],
            );
        }
        self.notes.extend((!lost.is_empty()).then_some(Note::CancelLosesItem));
        Ok(())
    }

    /// The first violation among the received items of the senders that `chosen` accepts.
    fn overtaking(&self, chosen: impl Fn(usize) -> bool) -> Judged {
        let call = |id: usize, at: usize| {
            let Event { party, began, ended, .. } = self.events[at];
            history::Call { token: id as u32, thread: party as u32, began, ended }
        };
        let received = self
            .receipts
            .iter()
            .enumerate()
            .filter_map(|(id, receipt)| Some((call(id, self.sends[id]), call(id, (*receipt)?))));
        let (pushes, pops) = received.filter(|(send, _)| chosen(send.thread as usize)).unzip();
        let places = |token: u32| [self.sends[token as usize], self.receipts[token as usize].unwrap_or(0)];
        match (History { pushes, pops }).check() {
            Err(Violation::Reordered { first: [first, _], second: [second, _] }) => {
                let happened = format!(
                    "Item {} was sent before item {}, and received after it.",
                    first.token, second.token
                );
                fault(
                    Kind::Reordered,
                    happened,
                    "First in, first out.",
                    &[places(first.token), places(second.token)].concat(),
                )
            }
            Err(Violation::Invented { pop }) => fault(
                Kind::Invented,
                format!("Item {} was received before it was sent.", pop.token),
                "Only items that were sent.",
                &places(pop.token),
            ),
            _ => Ok(()),
        }
    }

    fn check_order(&mut self, order: Order) -> Judged {
        // A cancelled receive may put its item back behind later ones.
        let Err(mut total) = self.overtaking(|_| true) else { return Ok(()) };
        if total.kind == Kind::Invented {
            return Err(total);
        } else if order == Order::Any || self.cancelled_receives() > 0 {
            return Ok(());
        }
        (0..self.life.scenario.parties.len())
            .try_for_each(|party| self.overtaking(|sender| sender == party))?;
        if order == Order::Total {
            total.expected +=
                " If the channel keeps order only for each sender, say so with --allow-reorder.";
            return Err(total);
        }
        self.notes.insert(Note::OrderBySender);
        Ok(())
    }

    fn check_lengths(&mut self) -> Judged {
        // Each call's possible and certain effect on the length, by the tick at which it can or must have had it.
        let ticks = self.events.iter().map(|event| event.ended as usize).max().unwrap_or(0) + 1;
        let (mut perhaps_in, mut surely_in, mut perhaps_out, mut surely_out) =
            (vec![0; ticks], vec![0; ticks], vec![0; ticks], vec![0; ticks]);
        for event in self.events {
            let (perhaps, surely) = match event.call {
                Call::Send(_) => (&mut perhaps_in, &mut surely_in),
                Call::Recv(_) => (&mut perhaps_out, &mut surely_out),
                _ => continue,
            };
            perhaps[event.began as usize + 1] +=
                i64::from(matches!(event.outcome, Outcome::Done | Outcome::Cancelled));
            surely[event.ended as usize] += i64::from(event.outcome == Outcome::Done);
        }
        for counts in [&mut perhaps_in, &mut surely_in, &mut perhaps_out, &mut surely_out] {
            (1..ticks).for_each(|tick| counts[tick] += counts[tick - 1]);
        }
        let capacity = self.life.scenario.capacity.map_or(i64::MAX, |capacity| capacity as i64);
        let receivers = self.leaving(false);
        for (at, event) in self.events.iter().enumerate() {
            let (began, ended) = (event.began as usize, event.ended as usize);
            let (least, most) =
                (surely_in[began] - perhaps_out[ended], perhaps_in[ended] - surely_out[began]);
            let is_open = event.ended <= receivers.began;
            let note = match (event.call, event.outcome) {
                (Call::Send(How::Try), Outcome::Refused)
                    if is_open && most < capacity && !self.overlaps_a_wait(at) =>
                {
                    Note::FalselyFull
                }
                (Call::Recv(How::Try), Outcome::Refused) if least > 0 => Note::FalselyEmpty,
                (Call::Send(_), Outcome::Done) if is_open && least >= capacity => Note::MoreRoom,
                (_, Outcome::Length(len)) => {
                    self.check_length(at, len, (least == most).then_some(least as usize))?;
                    continue;
                }
                _ => continue,
            };
            self.notes.insert(note);
        }
        Ok(())
    }

    fn overlapping(&self, at: usize) -> impl Iterator<Item = &Event> {
        let event = self.events[at];
        self.all()
            .filter(move |&(other_at, other)| {
                other_at != at && other.began < event.ended && event.began < other.ended
            })
            .map(|(_, other)| other)
    }

    /// A send that waits may have been promised the room, though it then fails.
    fn overlaps_a_wait(&self, at: usize) -> bool {
        self.notes.contains(&Note::FalselyFull)
            || self
                .overlapping(at)
                .any(|other| matches!(other.call, Call::Send(how) if !matches!(how, How::Try | How::Retry)))
    }

    fn check_length(&self, at: usize, len: usize, known: Option<usize>) -> Judged {
        // A `Queue`'s may be too high by any amount while a call runs.
        let offered =
            self.sends.iter().filter(|&&send| self.events[send].began < self.events[at].ended).count();
        if len > offered && !self.life.is_queue {
            return fault(
                Kind::ImpossibleLen,
                format!("len was {len} when {offered} items had ever been sent."),
                "Never more than was sent.",
                &[at],
            );
        }
        match known.filter(|&known| known != len && self.overlapping(at).next().is_none()) {
            Some(known) => fault(
                Kind::ImpossibleLen,
                format!("len was {len} with {known} queued and no other call running."),
                "Exact while no call is running.",
                &[at],
            ),
            None => Ok(()),
        }
    }
}
