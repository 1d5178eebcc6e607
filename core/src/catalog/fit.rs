//! Whether a strategy can play a case, with which flavour, and whether the harness must hold it to
//! the capacity. This calls the queue, so it runs under a supervisor.

use std::time::{Duration, Instant};

use super::Strategy;
use crate::{
    adapter::{Layout, OpenError, Order, beat, drop_each, in_queue},
    plugin::flavour::{Flavour, Opener},
    spec::{Pin, Size},
    strategy::{
        lane::{BatchCaller, Held, NOBODY, Run},
        name::{Callers, WaitKind},
    },
    threads::ThreadError,
    workload::{Axis, Case, Game, Lanes},
};

/// How a strategy plays one case.
#[derive(Clone)]
pub struct Fit {
    pub flavour: Flavour,
    pub wait: WaitKind,
    pub room: Room,
}

/// Why a strategy cannot play a case, as a clause.
#[derive(Clone, Debug)]
pub struct Obstacle(pub String);

/// How much room a queue turned out to have, against the case's capacity.
#[derive(Clone, Copy, PartialEq)]
pub enum Room {
    /// No more than the capacity, or there is none to keep to.
    AsAsked,
    /// Under twice as much, which is let be.
    RoundedUp,
    /// More than that, or it must not be offered more. The harness holds it to the capacity.
    Held,
}

impl Fit {
    /// One thread's way to the channel's batch calls, if the case has batches and the lane can use them.
    pub fn batch_caller(&self, case: &Case) -> Option<Box<dyn BatchCaller>> {
        let new = self.flavour.new_batch_caller.filter(|_| case.batch > 1 && self.room != Room::Held)?;
        Some(new(case.size(), case.batch))
    }

    /// Opens one table's lanes for threads.
    pub fn open(&self, case: &Case) -> Result<Lanes, ThreadError> {
        let (one_way, shared) = match &self.flavour.opener {
            Opener::Threads { one_way, shared } => (one_way, shared),
            #[cfg(feature = "tokio")]
            Opener::Tasks(_) => return Err(ThreadError::Refused(ONLY_LOADS.into())),
        };
        if case.game == Game::ONESHOT {
            return Ok(Lanes { oneshots: self.flavour.oneshots, ..Lanes::default() });
        }
        let policy = self.wait.policy();
        let mut lanes = Lanes::default();
        for layout in case.layouts() {
            if layout.is_shared() {
                lanes.shared.push(shared(&layout, policy)?);
                continue;
            }
            let mut lane = one_way(case.size(), &layout, policy)?;
            if self.room == Room::Held {
                let waits_within_runs = !matches!(self.wait, WaitKind::Polled(_));
                lane = Box::new(Held::new(lane, &layout, policy, waits_within_runs));
            }
            lanes.one_way.push((layout, lane));
        }
        Ok(lanes)
    }
}

const NO_CLONES: &str = "it has no sender to clone (clone_sender)";
const ONLY_LOADS: &str = "tasks play only streams and ping-pong";

impl Strategy {
    /// How it plays the case, or why it cannot. Fails on a mistake in its adapter.
    pub fn fit(&self, case: &Case) -> Result<Result<Fit, Obstacle>, ThreadError> {
        let mut layouts = case.layouts();
        layouts.dedup_by_key(|layout| layout.shape());
        let first = &layouts[0];
        if let Some(why) = self.plain_obstacle(case, first) {
            return Ok(Err(Obstacle(why.into())));
        }
        let mut lacks_clones = false;
        for flavour in &self.flavours {
            if !opens_all(flavour, &layouts)? {
                continue;
            } else if flavour.erased.order != Order::Total && first.is_shared() {
                return Ok(Err(Obstacle(match flavour.erased.order {
                    Order::Any => {
                        "with several receivers it keeps no order, and the games need one FIFO".into()
                    }
                    _ => "it keeps order only for each sender, and the games need one FIFO".into(),
                })));
            }
            if case.clones() && !has_clones(flavour, first)? {
                lacks_clones = true;
                continue;
            }
            let room = match first.capacity.filter(|_| !first.is_shared() && case.game != Game::ONESHOT) {
                None => Room::AsAsked,
                Some(capacity) => match count_room(flavour, first, 2 * capacity + 2, case.build_time()) {
                    None => return Ok(Err(Obstacle("it opens a shape only sometimes".into()))),
                    Some(room) if room <= capacity => Room::AsAsked,
                    Some(_) if capacity == 0 => continue,
                    Some(room) if room < 2 * capacity || room == capacity + 1 => Room::RoundedUp,
                    Some(_) => Room::Held,
                },
            };
            let callers = self.wait.callers();
            if room == Room::Held
                && callers != Callers::Threads
                && (callers != Callers::Tasks || case.drops())
            {
                return Ok(Err(Obstacle(
                    "it has far more room than the capacity, and the harness cannot hold such senders back"
                        .into(),
                )));
            }
            return Ok(Ok(Fit { flavour: flavour.clone(), wait: self.wait, room }));
        }
        if lacks_clones {
            return Ok(Err(Obstacle(NO_CLONES.into())));
        }
        self.missing_shape(&layouts).map(|why| Err(Obstacle(why)))
    }

    /// An obstacle that shows without opening the queue.
    fn plain_obstacle(&self, case: &Case, layout: &Layout) -> Option<&'static str> {
        let abilities = self.flavours[0].erased.abilities();
        let has_tasks = self.wait.callers() != Callers::Threads;
        if abilities.is_queue && case.size() != Size::TOKEN {
            Some("it carries only 32-bit tokens (payload 4)")
        } else if has_tasks && !Axis::RuntimeThreads.is_of(case.game) {
            Some(ONLY_LOADS)
        } else if has_tasks && case.pin != Pin::None {
            Some("tasks move between the runtime's threads, so they cannot be pinned")
        } else if case.game == Game::ONESHOT && self.flavours[0].oneshots.is_none() {
            Some("it is no channel with two ends to open")
        } else if case.clones() && (abilities.is_queue || self.wait == WaitKind::Monitor) {
            Some(NO_CLONES)
        } else if layout.capacity == Some(0) && case.drops() {
            Some("a rendezvous has no room, so a sender that never waits might get nothing through")
        } else if layout.capacity == Some(0) && !abilities.waits() {
            Some("capacity 0 is only for a channel's own waiting calls (recv and async)")
        } else {
            None
        }
    }

    /// Finds what it is about the layouts that no flavour takes, by changing one thing at a time.
    fn missing_shape(&self, layouts: &[Layout]) -> Result<String, ThreadError> {
        let shape = layouts[0].shape();
        let most = layouts.iter().map(|layout| layout.capacity).max().flatten();
        let of_capacity = match most {
            None => "it is always bounded".into(),
            Some(0) => "it has no rendezvous (capacity 0)".into(),
            Some(capacity) => format!("it has no capacity of {capacity}"),
        };
        let other_capacities = [Some(1), Some(2), Some(16), None].into_iter().filter(|&other| other != most);
        let mut changes: Vec<_> = other_capacities
            .map(|other| (shape.senders, shape.receivers, other, of_capacity.as_str()))
            .collect();
        changes.extend([
            (shape.senders, 1, shape.capacity, "it has one receiver only"),
            (1, shape.receivers, shape.capacity, "it has one sender only"),
            (1, 1, shape.capacity, "it has one sender and one receiver only"),
        ]);
        for (senders, receivers, capacity, why) in changes {
            let layout = Layout { senders: 0..senders, receivers: senders..senders + receivers, capacity };
            for flavour in &self.flavours {
                if opens_all(flavour, std::slice::from_ref(&layout))? {
                    return Ok(why.into());
                }
            }
        }
        Ok("it opens neither these threads nor this capacity".into())
    }
}

fn opens_all(flavour: &Flavour, layouts: &[Layout]) -> Result<bool, ThreadError> {
    if flavour.erased.is_queue {
        return Ok(layouts.iter().all(|layout| layout.capacity.is_some()));
    }
    for layout in layouts {
        beat();
        match (flavour.probe)(Size::TOKEN, layout) {
            Err(OpenError::NoSuchShape) => return Ok(false),
            opened => opened.map(|handles| drop_each((0..layout.threads()).map(handles)))?,
        }
    }
    Ok(true)
}

fn has_clones(flavour: &Flavour, layout: &Layout) -> Result<bool, ThreadError> {
    let handles = (flavour.probe)(Size::TOKEN, layout)?;
    let mut ends: Vec<_> = (0..layout.threads()).map(handles).collect();
    let has_clones = ends[0].swap_clone();
    drop_each(ends);
    Ok(has_clones)
}

/// How many items the queue takes with nobody receiving, up to `most`. One that must not be offered too
/// many is taken to have that much, as is one that is too slow to fill. `None` if it does not open.
fn count_room(flavour: &Flavour, layout: &Layout, most: usize, build_time: Duration) -> Option<usize> {
    /// A refusal may be false, so only this many in a row mean full.
    const TRIES: usize = 8;
    const TIME_TO_FILL: Duration = Duration::from_secs(5);
    let deadline = Instant::now() + TIME_TO_FILL + 2 * build_time;
    let handles = (flavour.probe)(Size::TOKEN, layout).ok()?;
    let mut senders: Vec<_> = layout.senders.clone().map(&handles).collect();
    let mut unsent = Run { step: 1, len: most as u32, ..Run::of_one(0, 4) };
    if senders.iter().any(|sender| !sender.refuses_when_full()) {
        unsent.len = 0;
    }
    let mut has_refused = false;
    for sender in &mut senders {
        let mut refusals = 0;
        while unsent.len > 0 && refusals < TRIES && beat() && Instant::now() < deadline {
            let mut one = Run { len: 1, ..unsent };
            sender.try_send(&mut one, &NOBODY);
            unsent = Run { len: unsent.len - 1 + one.len, ..one };
            refusals = if one.len > 0 { refusals + 1 } else { 0 };
        }
        has_refused |= refusals > 0;
    }
    drop_each(senders);
    if !flavour.erased.is_queue {
        drop_each(layout.receivers.clone().map(&handles));
    }
    in_queue!(drop(handles));
    Some(if has_refused { most - unsent.len as usize } else { most })
}
