//! Tests progress in one shape: it stops a thread at each access in each setting, and judges the others' calls.

use croupier_core::{adapter::Shape, text::counted};

use super::{
    StepError,
    callers::{CallEnd, Callers},
    machine::Symbols,
    verdict::{Progress, Verdict},
};
use crate::interleaving::Point;

/// A channel that takes this many more items than its capacity is tested as if it had no bound.
const MOST_EXTRA_ROOM: usize = 256;
/// A queue with no bound is filled this far.
const UNBOUNDED_ROOM: usize = 2;
/// A sender and a receiver get this many turns each to pass items, since a refusal may be false.
const TURNS_TO_PASS_ITEMS: usize = 64;
/// They must pass this many, since one of the items received may be the stopped call's.
const ITEMS_TO_PASS: usize = 2;

/// A queue's state before the call that is stopped.
#[derive(Clone, Copy, PartialEq)]
struct Setting {
    earlier: u32,
    queued: usize,
    /// The caller that is stopped.
    victim: usize,
}

/// A call that went wrong while the victim was stopped.
struct Hindrance {
    caller: usize,
    /// The calls that the others made before it.
    calls_before: usize,
    end: CallEnd,
    queued: usize,
    /// Its last accesses, latest first, if it was recorded.
    addresses: Vec<u64>,
    /// Its answer may have been true, but the others could get no item through.
    is_a_jam: bool,
}

impl Hindrance {
    fn blocks(&self) -> bool {
        self.end != CallEnd::Refused
    }
}

/// What the threads that still run have done since the victim's call.
struct Others {
    /// The most items that can be queued.
    queued: usize,
    /// 1 if the stopped call may have added an item, or taken one.
    may_be_added: usize,
    may_be_taken: usize,
    calls: usize,
    /// The call with this many before it is recorded.
    recorded: Option<usize>,
    /// The items sent, and those received after the first of them, since these counts were last cleared.
    sent: usize,
    received: usize,
    hindrances: Vec<Hindrance>,
}

impl Others {
    fn are_blocked(&self) -> bool {
        self.hindrances.last().is_some_and(Hindrance::blocks)
    }
}

/// Tests one shape of one flavour.
pub struct ShapeTest<'a> {
    callers: Callers<'a>,
    shape: Shape,
    is_queue: bool,
    /// If not, it is never offered more than its capacity.
    refuses_when_full: bool,
    /// How many items fill it, which may be more than the capacity.
    room: usize,
}

/// What a queue's calls to send and to receive are called.
pub fn call_names(is_queue: bool) -> [&'static str; 2] {
    if is_queue { ["try_push", "try_pop"] } else { ["try_send", "try_recv"] }
}

impl<'a> ShapeTest<'a> {
    pub fn new(mut callers: Callers<'a>, shape: Shape, is_queue: bool) -> Result<ShapeTest<'a>, StepError> {
        callers.open(0)?;
        let refuses_when_full = callers.refuses_when_full()?;
        let mut test = ShapeTest {
            callers,
            shape,
            is_queue,
            refuses_when_full,
            room: shape.capacity.unwrap_or(UNBOUNDED_ROOM),
        };
        if shape.capacity.is_some() && refuses_when_full {
            let offered = test.room + MOST_EXTRA_ROOM;
            let taken = test.set_up(Setting { earlier: 0, queued: offered, victim: 0 })?;
            test.room = test.room.max(if taken < offered { taken } else { 0 });
        }
        Ok(test)
    }

    fn is_a_sender(&self, caller: usize) -> bool {
        caller < self.shape.senders
    }

    /// Each side is stopped with the queue empty, nearly so and full, at the start and at the wrap.
    fn settings(&self, edges: &[u32]) -> Vec<Setting> {
        let offsets = match self.shape.capacity {
            Some(_) => vec![0, self.room as u32 - 1],
            None => std::iter::once(0).chain(edges.iter().copied()).collect(),
        };
        let mut settings = Vec::new();
        for (earlier, queued) in
            offsets.into_iter().flat_map(|earlier| [0, 1, self.room].map(|queued| (earlier, queued)))
        {
            let may_send = self.refuses_when_full || Some(queued) < self.shape.capacity;
            let victims = may_send.then_some(0).into_iter().chain([self.shape.senders]);
            for setting in victims.map(|victim| Setting { earlier, queued, victim }) {
                settings.extend((!settings.contains(&setting)).then_some(setting));
            }
        }
        settings
    }

    pub fn run(mut self, edges: &[u32], found: &mut Progress) -> Result<(), StepError> {
        let mut missed = 0;
        for setting in self.settings(edges) {
            let mut turns = Vec::new();
            // A channel may say full or empty wrongly with no thread stopped. Only more than that counts against it.
            let queued = self.set_up(setting)?;
            let mut unforced = self.run_others(setting, queued, false, None)?;
            if unforced.iter().any(Hindrance::blocks) {
                return Err(StepError::GaveUp);
            }
            // A thread's first call may set something up, and so take a path that no later one does.
            self.set_up(setting)?;
            self.callers.call(setting.victim)?.returned()?;
            let queued = self.set_up(setting)?;
            let has_moved = usize::from(self.callers.record(setting.victim, &mut turns)?.returned()?);
            let queued = if self.is_a_sender(setting.victim) {
                queued + has_moved
            } else {
                queued.saturating_sub(has_moved)
            };
            unforced.extend(self.run_others(setting, queued, false, None)?);
            if unforced.iter().any(Hindrance::blocks) {
                return Err(StepError::GaveUp);
            }
            for (turn, &at) in turns
                .iter()
                .enumerate()
                .flat_map(|(turn, recording)| recording.accesses.iter().map(move |at| (turn, at)))
            {
                let Some(hindrances) = self.with_victim_stopped(setting, turn, at, None)? else {
                    missed += 1;
                    continue;
                };
                found.stops += 1;
                for hindrance in hindrances {
                    let is_unforced = unforced.iter().any(|other| match hindrance.is_a_jam {
                        true => other.is_a_jam,
                        false => self.is_a_sender(other.caller) == self.is_a_sender(hindrance.caller),
                    });
                    if hindrance.blocks() {
                        found.verdict = Verdict::Blocks;
                        found.evidence = Some(self.evidence(setting, at, &hindrance));
                        return self.locate(setting, turn, at, &hindrance, found);
                    } else if !is_unforced && found.verdict < Verdict::Fails {
                        found.verdict = Verdict::Fails;
                        found.evidence = Some(self.evidence(setting, at, &hindrance));
                    }
                }
                self.callers.release(setting.victim)?;
            }
        }
        // A few accesses may be on a path that only some calls take, such as one that collects garbage.
        if missed > found.stops {
            return Err(StepError::Unsupported("its calls did not take the same path twice".into()));
        }
        if self.callers.has_unrecorded_parts {
            found.why = Some("its calls are too long to be stopped at every point".into());
        }
        self.callers.check_for_own_threads()
    }

    /// Blocks the same call again, recorded, so that the evidence can say where it waits.
    fn locate(
        &mut self,
        setting: Setting,
        turn: usize,
        at: Point,
        blocked: &Hindrance,
        found: &mut Progress,
    ) -> Result<(), StepError> {
        self.callers.check_for_own_threads()?;
        if [setting.victim, blocked.caller].into_iter().all(|caller| self.callers.release(caller).is_ok()) {
            let again = self.with_victim_stopped(setting, turn, at, Some(blocked.calls_before));
            if let Some(hindrance) =
                again.ok().flatten().unwrap_or_default().last().filter(|last| last.blocks())
            {
                found.evidence = Some(self.evidence(setting, at, hindrance));
            }
        }
        Ok(())
    }

    /// Returns how many items are queued.
    fn set_up(&mut self, setting: Setting) -> Result<usize, StepError> {
        self.callers.open(setting.earlier)?;
        let mut succeeds = |caller| self.callers.call(caller)?.returned().map(usize::from);
        let mut queued = 0;
        for _ in (0..setting.earlier).filter(|_| self.is_queue) {
            queued += succeeds(0)?;
            queued = queued.saturating_sub(succeeds(self.shape.senders)?);
        }
        for _ in 0..setting.queued.saturating_sub(queued) {
            if succeeds(self.shape.senders - 1)? == 0 {
                break;
            }
            queued += 1;
        }
        Ok(queued)
    }

    /// `None` if the victim's call returned without passing that point.
    fn with_victim_stopped(
        &mut self,
        setting: Setting,
        turn: usize,
        at: Point,
        recorded: Option<usize>,
    ) -> Result<Option<Vec<Hindrance>>, StepError> {
        let queued = self.set_up(setting)?;
        match self.callers.stop(setting.victim, turn, at)? {
            CallEnd::Stopped => self.run_others(setting, queued, true, recorded).map(Some),
            end => end.returned().map(|_| None),
        }
    }

    /// Has the others fill and drain the queue twice, so that they come round to the victim's slot, and then pass items
    /// if they have not. Lists the calls that went wrong, and ends at one that blocks. The call with `recorded` calls
    /// before it is recorded.
    fn run_others(
        &mut self,
        setting: Setting,
        queued: usize,
        is_stopped: bool,
        recorded: Option<usize>,
    ) -> Result<Vec<Hindrance>, StepError> {
        let Shape { senders, receivers, .. } = self.shape;
        let sends = self.is_a_sender(setting.victim);
        let may_be_added = usize::from(is_stopped && sends);
        let mut others = Others {
            queued: queued + may_be_added,
            may_be_added,
            may_be_taken: usize::from(is_stopped && !sends),
            calls: 0,
            recorded,
            sent: 0,
            received: 0,
            hindrances: Vec::new(),
        };
        let pair = [senders - 1, senders + receivers - 1];
        for _ in 0..2 {
            (others.sent, others.received) = (0, 0);
            for caller in pair.into_iter().filter(|&caller| caller != setting.victim) {
                for _ in 0..=self.room {
                    if !self.call(caller, &mut others)? {
                        break;
                    }
                }
            }
        }
        if !pair.contains(&setting.victim) {
            self.pass_items(pair, &mut others)?;
        }
        Ok(others.hindrances)
    }

    /// Has a sender and a receiver call in turn. The stopped call may count as an item, but must not jam the queue.
    fn pass_items(&mut self, [sender, receiver]: [usize; 2], others: &mut Others) -> Result<(), StepError> {
        for _ in 0..TURNS_TO_PASS_ITEMS {
            if others.sent.min(others.received) >= ITEMS_TO_PASS
                || others.are_blocked()
                || !self.may_send(others)
            {
                return Ok(());
            }
            self.call(sender, others)?;
            self.call(receiver, others)?;
        }
        if !others.are_blocked() {
            others.hindrances.push(Hindrance {
                caller: sender,
                calls_before: others.calls,
                end: CallEnd::Refused,
                queued: 0,
                addresses: Vec::new(),
                is_a_jam: true,
            });
        }
        Ok(())
    }

    fn is_perhaps_full(&self, others: &Others) -> bool {
        self.shape.capacity.is_some_and(|capacity| others.queued >= capacity)
    }

    fn may_send(&self, others: &Others) -> bool {
        self.refuses_when_full || !self.is_perhaps_full(others)
    }

    /// Has one of the others make its call, if it may, and judges the answer. Tells whether it moved an item.
    fn call(&mut self, caller: usize, others: &mut Others) -> Result<bool, StepError> {
        let is_a_send = self.is_a_sender(caller);
        if others.are_blocked() || is_a_send && !self.may_send(others) {
            return Ok(false);
        }
        let mut turns = Vec::new();
        let end = if others.recorded == Some(others.calls) {
            self.callers.record(caller, &mut turns)?
        } else {
            self.callers.call(caller)?
        };
        let is_wrong = match (end, is_a_send) {
            (CallEnd::Succeeded, true) => {
                others.queued += 1;
                others.sent += 1;
                false
            }
            (CallEnd::Succeeded, false) => {
                others.queued = others.queued.saturating_sub(1);
                others.received += usize::from(others.sent > 0);
                false
            }
            (CallEnd::Refused, true) => !self.is_perhaps_full(others),
            (CallEnd::Refused, false) => others.queued > others.may_be_added + others.may_be_taken,
            _ => true,
        };
        let accesses = turns.iter().rev().flat_map(|turn| turn.accesses.iter().rev());
        others.hindrances.extend(is_wrong.then(|| Hindrance {
            caller,
            calls_before: others.calls,
            end,
            queued: others.queued.saturating_sub(others.may_be_added),
            addresses: accesses.map(|point| point.address).collect(),
            is_a_jam: false,
        }));
        others.calls += 1;
        Ok(end == CallEnd::Succeeded)
    }

    fn evidence(&self, setting: Setting, at: Point, hindrance: &Hindrance) -> String {
        let symbols = Symbols::load();
        let victim = if self.is_a_sender(setting.victim) { "sender" } else { "receiver" };
        let is_a_send = self.is_a_sender(hindrance.caller);
        let place = if hindrance.addresses.is_empty() {
            String::new()
        } else {
            format!(" at {}", symbols.place(&hindrance.addresses))
        };
        let queued = counted(hindrance.queued, "item");
        let outcome = match (hindrance.end, self.shape.capacity) {
            (_, capacity) if hindrance.is_a_jam => {
                let bound = capacity.map_or("with no bound".into(), |capacity| format!("of {capacity}"));
                format!("and {} get no item through a queue {bound}", call_names(self.is_queue)[1])
            }
            (CallEnd::Spins, _) => format!("spins{place}"),
            (CallEnd::Sleeps, _) => format!("sleeps{place}"),
            (_, Some(capacity)) if is_a_send => format!("says full with {queued} in a queue of {capacity}"),
            _ if is_a_send => "says full, though the queue has no bound".into(),
            _ => format!("says empty with {queued} in the queue"),
        };
        format!(
            "with a {victim} stopped at {}, {} {outcome}",
            symbols.place(&[at.address]),
            call_names(self.is_queue)[usize::from(!is_a_send)]
        )
    }
}
