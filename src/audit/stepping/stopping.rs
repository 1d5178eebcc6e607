//! Tests progress in one shape: it stops a thread at each access in each setting, and judges the others' calls.

use std::time::Instant;

use super::{
    Setback,
    machine::{Point, Symbols},
    progress::{Progress, Verdict},
    puppets::{CallEnd, Puppets},
};
use crate::{strategy::channel::Shape, text::counted};

/// A channel that takes this many more items than its capacity is tested as if it had no bound.
const MOST_EXTRA_ROOM: usize = 256;
/// A queue with no bound is filled this far.
const UNBOUNDED_ROOM: usize = 2;

/// A `Setting` is a queue's state before the call that is stopped.
#[derive(Clone, Copy)]
struct Setting {
    earlier: u32,
    queued: usize,
    /// The puppet that is stopped.
    victim: usize,
}

/// A `Hindrance` is a call that went wrong while the victim was stopped.
struct Hindrance {
    puppet: usize,
    /// The calls that the others made before it.
    calls_before: usize,
    end: CallEnd,
    queued: usize,
    /// Its last accesses, latest first, if it was recorded.
    addresses: Vec<u64>,
}

impl Hindrance {
    fn blocks(&self) -> bool {
        self.end != CallEnd::Refused
    }
}

/// A `ShapeTest` tests one shape of one flavour.
pub struct ShapeTest<'a> {
    puppets: Puppets<'a>,
    shape: Shape,
    is_queue: bool,
    /// How many items fill it, which may be more than the capacity.
    room: usize,
}

/// What a queue's calls to send and to receive are called.
pub fn call_names(is_queue: bool) -> [&'static str; 2] {
    if is_queue { ["try_push", "try_pop"] } else { ["try_send", "try_recv"] }
}

impl<'a> ShapeTest<'a> {
    pub fn new(puppets: Puppets<'a>, shape: Shape, is_queue: bool) -> Result<ShapeTest<'a>, Setback> {
        let mut test = ShapeTest { puppets, shape, is_queue, room: shape.capacity.unwrap_or(UNBOUNDED_ROOM) };
        if shape.capacity.is_some() && !is_queue {
            let offered = test.room + MOST_EXTRA_ROOM;
            let taken = test.set_up(Setting { earlier: 0, queued: offered, victim: 0 })?;
            test.room = test.room.max(if taken < offered { taken } else { 0 });
        }
        Ok(test)
    }

    fn is_a_sender(&self, puppet: usize) -> bool {
        puppet < self.shape.senders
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
            // A `Queue` is never offered more than its capacity.
            let may_send = !self.is_queue || Some(queued) < self.shape.capacity;
            let victims = may_send.then_some(0).into_iter().chain([self.shape.senders]);
            settings.extend(victims.map(|victim| Setting { earlier, queued, victim }));
        }
        settings
    }

    pub fn run(mut self, edges: &[u32], deadline: Instant, found: &mut Progress) -> Result<(), Setback> {
        let mut missed = 0;
        for setting in self.settings(edges) {
            let mut turns = Vec::new();
            // A channel may say full or empty wrongly with no thread stopped. Only more than that counts against it.
            let queued = self.set_up(setting)?;
            let mut unforced = self.run_others(setting, queued, false, None)?;
            if unforced.iter().any(Hindrance::blocks) {
                return Err(Setback::GaveUp);
            }
            // A thread's first call may set something up, and so take a path that no later one does.
            self.set_up(setting)?;
            self.puppets.call(setting.victim)?.returned()?;
            let queued = self.set_up(setting)?;
            let has_moved = usize::from(self.puppets.record(setting.victim, &mut turns)?.returned()?);
            let queued = if self.is_a_sender(setting.victim) {
                queued + has_moved
            } else {
                queued.saturating_sub(has_moved)
            };
            unforced.extend(self.run_others(setting, queued, false, None)?);
            if unforced.iter().any(Hindrance::blocks) {
                return Err(Setback::GaveUp);
            }
            for (turn, &at) in turns
                .iter()
                .enumerate()
                .flat_map(|(turn, recording)| recording.accesses.iter().map(move |at| (turn, at)))
            {
                if Instant::now() >= deadline {
                    return Err(Setback::GaveUp);
                }
                let Some(hindrances) = self.with_victim_stopped(setting, turn, at, None)? else {
                    missed += 1;
                    continue;
                };
                found.stops += 1;
                for hindrance in hindrances {
                    let is_unforced = unforced
                        .iter()
                        .any(|other| self.is_a_sender(other.puppet) == self.is_a_sender(hindrance.puppet));
                    if hindrance.blocks() {
                        found.verdict = Verdict::Blocks;
                        found.evidence = Some(self.evidence(setting, at, &hindrance));
                        return self.locate(setting, turn, at, &hindrance, found);
                    } else if !is_unforced && found.verdict < Verdict::Fails {
                        found.verdict = Verdict::Fails;
                        found.evidence = Some(self.evidence(setting, at, &hindrance));
                    }
                }
                self.puppets.release(setting.victim)?;
            }
        }
        // A few accesses may be on a path that only some calls take, such as one that collects garbage.
        if missed > found.stops {
            return Err(Setback::Unsupported("its calls did not take the same path twice".into()));
        }
        self.puppets.check_for_own_threads()
    }

    /// Blocks the same call again, recorded, so that the evidence can say where it waits.
    fn locate(
        &mut self,
        setting: Setting,
        turn: usize,
        at: Point,
        blocked: &Hindrance,
        found: &mut Progress,
    ) -> Result<(), Setback> {
        self.puppets.check_for_own_threads()?;
        if [setting.victim, blocked.puppet].into_iter().all(|puppet| self.puppets.release(puppet).is_ok()) {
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
    fn set_up(&mut self, setting: Setting) -> Result<usize, Setback> {
        self.puppets.open(setting.earlier)?;
        let mut succeeds = |puppet| self.puppets.call(puppet)?.returned().map(usize::from);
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
    ) -> Result<Option<Vec<Hindrance>>, Setback> {
        let queued = self.set_up(setting)?;
        match self.puppets.stop(setting.victim, turn, at)? {
            CallEnd::Stopped => self.run_others(setting, queued, true, recorded).map(Some),
            end => end.returned().map(|_| None),
        }
    }

    /// Has the others fill and drain the queue twice, so that they come round to the victim's slot. Lists the calls
    /// that went wrong, and ends at one that blocks. The call with `recorded` calls before it is recorded.
    fn run_others(
        &mut self,
        setting: Setting,
        mut queued: usize,
        is_stopped: bool,
        recorded: Option<usize>,
    ) -> Result<Vec<Hindrance>, Setback> {
        let Shape { senders, receivers, capacity } = self.shape;
        let sends = self.is_a_sender(setting.victim);
        let (may_be_added, may_be_taken) =
            (usize::from(is_stopped && sends), usize::from(is_stopped && !sends));
        let others =
            [senders - 1, senders + receivers - 1].into_iter().filter(|&puppet| puppet != setting.victim);
        let mut hindrances = Vec::new();
        let mut calls_before = 0;
        // From here on this is the most that can be queued.
        queued += may_be_added;
        for puppet in others.clone().chain(others) {
            for _ in 0..=self.room {
                let is_perhaps_full = capacity.is_some_and(|capacity| queued >= capacity);
                if self.is_a_sender(puppet) && is_perhaps_full && self.is_queue {
                    break;
                }
                let mut turns = Vec::new();
                let end = if recorded == Some(calls_before) {
                    self.puppets.record(puppet, &mut turns)?
                } else {
                    self.puppets.call(puppet)?
                };
                let addresses = turns
                    .iter()
                    .rev()
                    .flat_map(|turn| turn.accesses.iter().rev().map(|point| point.address))
                    .collect();
                let hindrance = Hindrance {
                    puppet,
                    calls_before,
                    end,
                    queued: queued.saturating_sub(may_be_added),
                    addresses,
                };
                calls_before += 1;
                match (end, self.is_a_sender(puppet)) {
                    (CallEnd::Succeeded, true) => queued += 1,
                    (CallEnd::Succeeded, false) => queued = queued.saturating_sub(1),
                    (CallEnd::Refused, is_a_send) => {
                        let is_wrong =
                            if is_a_send { !is_perhaps_full } else { queued > may_be_added + may_be_taken };
                        hindrances.extend(is_wrong.then_some(hindrance));
                        break;
                    }
                    _ => {
                        hindrances.push(hindrance);
                        return Ok(hindrances);
                    }
                }
            }
        }
        Ok(hindrances)
    }

    fn evidence(&self, setting: Setting, at: Point, hindrance: &Hindrance) -> String {
        let symbols = Symbols::load();
        let victim = if self.is_a_sender(setting.victim) { "sender" } else { "receiver" };
        let is_a_send = self.is_a_sender(hindrance.puppet);
        let place = if hindrance.addresses.is_empty() {
            String::new()
        } else {
            format!(" at {}", symbols.place(&hindrance.addresses))
        };
        let queued = counted(hindrance.queued, "item");
        let outcome = match (hindrance.end, self.shape.capacity) {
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
