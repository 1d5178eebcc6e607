//! The one protocol behind `select!` and every call of `Select`. It goes in rounds.
//!
//! 1. It tries to *begin* each case, and stops at the first that does. A receive takes its item. A send takes a place,
//!    or a waiting receiver, since its item is made only once it is known to be the one.
//! 2. It books a seat on each rendezvous, all under one `Choice`. If one has a partner by then, it goes on to 5.
//! 3. It watches the other cases for a moment, and then enlists among the sleepers of each.
//! 4. It looks at them once more, and sleeps until the first timer or its deadline.
//! 5. It closes its choice, and withdraws its seats. If a partner has made the choice, that case has begun.
//!
//! **Only one case begins.** Others can begin one for it only between 2 and 5, by the one exchange that makes the choice.
//! It begins one itself only outside that span.
//!
//! **It sleeps through nothing.** Steps 3 and 4 are those of any sleeper. On a rendezvous, booking looks for a partner under the
//! lock that every call takes, so of two calls the later finds the earlier.
//!
//! **It keeps nobody else asleep.** It leaves the sleepers only after the next step 1, and then passes on each wake-up that
//! it has not used, as a cancelled future does.
//!
//! **It gives up only if at one moment no channel was ready.** A channel stops being ready only when a rival takes from it. So
//! if none has been taken from during a step 1 that fails, none was ready at its start.
//!
//! It adds nothing to a channel's own calls, which cannot tell it from any other sleeper.

use std::{cell::Cell, sync::Arc, time::Instant};

use crate::{
    flavour::{Choice, Pledge},
    sync::{thread, IS_MODELLED},
    wait::{self, is_past, Backoff, Gauge, Limit, Need, Shape, Side, Sleeper, Ticket},
};

/// What tells that a case may be ready.
#[derive(Clone, Copy)]
pub enum Cue<'a> {
    /// Its channel wakes sleepers.
    Queue(Side<'a>),
    /// Likewise, but only for a call that takes no seat.
    Rendezvous(Side<'a>),
    /// It is ready from then on, or never.
    Time(Option<Instant>),
}

impl Cue<'_> {
    fn is_ready(self) -> bool {
        match self {
            Cue::Queue(side) | Cue::Rendezvous(side) => side.source.is_ready(side.need),
            Cue::Time(due) => is_past(due),
        }
    }

    fn taken(self) -> u64 {
        match self {
            Cue::Queue(side) | Cue::Rendezvous(side) => side.source.taken(side.need),
            Cue::Time(_) => 0,
        }
    }
}

/// Withdraws a seat. Told that the seat was chosen, it gives the case as begun, unless the partner has backed out.
pub type Unbook<'a, B> = Box<dyn FnOnce(bool) -> Option<B> + 'a>;

/// An operation, which once it has begun is a `B`.
pub trait Case<B> {
    fn cue(&self) -> Cue<'_>;

    /// It fails only if the operation would truly have to wait.
    fn begin(&self) -> Option<B>;

    /// Books a seat on its rendezvous, unless it need not wait.
    fn book(&self, pledge: Pledge) -> Option<Unbook<'_, B>>;
}

/// A case, and the index by which its caller knows it.
pub type Entry<'a, B> = (usize, &'a dyn Case<B>);

/// Which is taken, of the cases that are ready.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// Any, with equal chances.
    Random,
    /// The first.
    Listed,
}

/// Begins one case. `limit` is asked only if none is ready at once.
#[inline]
pub fn select<B>(cases: &mut [Entry<B>], order: Order, limit: impl FnOnce() -> Limit) -> Option<(usize, B)> {
    find(cases, order, |case| case.begin()).or_else(|| select_slowly(cases, order, limit()))
}

#[cold]
fn select_slowly<B>(cases: &mut [Entry<B>], order: Order, limit: Limit) -> Option<(usize, B)> {
    while !limit.is_over() {
        let (mut seats, mut places) = (Seats { choice: None, booked: Vec::new() }, Places::default());
        if seats.book(cases) {
            places.wait(
                cases,
                Some(&|| seats.choice.as_ref().is_some_and(|choice| !choice.is_open())),
                limit,
            );
        }
        if let Some(begun) = seats.close().or_else(|| find(cases, order, |case| case.begin())) {
            return Some(begun);
        }
    }
    if limit == Limit::Now && cases.len() < 2 {
        None
    } else {
        find_at_last(cases, order, |case| case.begin())
    }
}

/// Finds a case that is ready, and begins none. So it books no seat.
pub fn ready<B>(cases: &mut [Entry<B>], order: Order, limit: Limit) -> Option<usize> {
    let look = |case: &dyn Case<B>| case.cue().is_ready().then_some(());
    while !limit.is_over() {
        match find(cases, order, look) {
            Some((index, ())) => return Some(index),
            None => Places::default().wait(cases, None, limit),
        }
    }
    find_at_last(cases, order, look).map(|(index, ())| index)
}

/// As `find`, but it fails only if at one moment none was ready.
fn find_at_last<B, R>(
    cases: &mut [Entry<B>],
    order: Order,
    try_one: impl Fn(&dyn Case<B>) -> Option<R>,
) -> Option<(usize, R)> {
    let taken =
        |cases: &[Entry<B>]| cases.iter().map(|(_, case)| case.cue().taken()).fold(0, u64::wrapping_add);
    let mut before = taken(cases);
    loop {
        let found = find(cases, order, &try_one);
        if found.is_some() || std::mem::replace(&mut before, taken(cases)) == before {
            return found;
        }
    }
}

/// Tries the cases in turn. It shuffles them as it goes, so that each of those that are ready is as likely as any other.
#[inline]
fn find<B, R>(
    cases: &mut [Entry<B>],
    order: Order,
    try_one: impl Fn(&dyn Case<B>) -> Option<R>,
) -> Option<(usize, R)> {
    (0..cases.len()).find_map(|tried| {
        if order == Order::Random && tried + 1 < cases.len() {
            cases.swap(tried, tried + random_below(cases.len() - tried));
        }
        let (index, case) = cases[tried];
        Some((index, try_one(case)?))
    })
}

/// A linear congruential generator, which each thread starts from the address of its own state.
#[inline]
fn random_below(bound: usize) -> usize {
    thread_local!(static STATE: Cell<u64> = const { Cell::new(0) });
    let bits = STATE.with(|state| {
        let increment = state as *const Cell<u64> as u64 | 1;
        state.set(state.get().wrapping_add(increment).wrapping_mul(0xd134_2543_de82_ef95));
        state.get() >> 32
    });
    // A model must take the same steps each time.
    if IS_MODELLED {
        0
    } else {
        ((bits * bound as u64) >> 32) as usize
    }
}

/// The seats of one round.
struct Seats<'a, B> {
    choice: Option<Arc<Choice>>,
    booked: Vec<(usize, Unbook<'a, B>)>,
}

impl<'a, B> Seats<'a, B> {
    /// False if some rendezvous need not wait.
    fn book(&mut self, cases: &[Entry<'a, B>]) -> bool {
        cases.iter().filter(|(_, case)| matches!(case.cue(), Cue::Rendezvous(_))).all(|&(index, case)| {
            let choice = self.choice.get_or_insert_with(|| Arc::new(Choice::new())).clone();
            case.book(Pledge { choice, case: index })
                .map(|unbook| self.booked.push((index, unbook)))
                .is_some()
        })
    }

    fn close(&mut self) -> Option<(usize, B)> {
        let chosen = self.choice.take()?.close();
        let unbook = |(index, unbook): (usize, Unbook<B>)| Some((index, unbook(chosen == Some(index))?));
        self.booked.drain(..).map(unbook).fold(None, Option::or)
    }
}

impl<B> Drop for Seats<'_, B> {
    /// Only a waker that panics leaves seats for this to close.
    fn drop(&mut self) {
        self.close();
    }
}

/// The places among sleepers of one round.
#[derive(Default)]
struct Places<'a>(Vec<(Side<'a>, Ticket)>);

impl<'a> Places<'a> {
    /// Returns when a case may be ready, or the time is over. A caller that has booked seats says when one `is_chosen`.
    fn wait<B>(&mut self, cases: &[Entry<'a, B>], is_chosen: Option<&dyn Fn() -> bool>, limit: Limit) {
        let cues = || cases.iter().map(|&(_, case)| case.cue());
        let sides = |with_rendezvous: bool| {
            cues().filter_map(move |cue| match cue {
                Cue::Queue(side) => Some(side),
                Cue::Rendezvous(side) if with_rendezvous => Some(side),
                _ => None,
            })
        };
        let only_looks = is_chosen.is_none();
        let watched = || sides(only_looks);
        let is_chosen = || is_chosen.is_some_and(|is_chosen| is_chosen());
        let timers = cues().filter_map(|cue| if let Cue::Time(due) = cue { due } else { None });
        let deadline = timers.chain(limit.deadline()).min();

        let Some((need, shape, has_rivals)) = sides(true).map(wait_profile).reduce(mixed) else {
            return wait::park(deadline);
        };
        let received = &|| sides(true).map(|side| side.source.received()).sum();
        let gauge = Gauge { shape, has_rivals, received };
        let mut backoff = Backoff::resume(&gauge, need);
        // A hint that is wrong stays so until some call is begun.
        let is_worth_a_try = |Side { source, need, .. }: Side| {
            source.seems_ready(need) && (!only_looks || source.is_ready(need))
        };
        let mut look = || is_chosen() || watched().any(is_worth_a_try);
        if backoff.stay_awake(&mut look, deadline) {
            return;
        }
        for side in watched() {
            side.latest.displace(side.source, side.need);
            self.0.push((
                side,
                side.source.sleepers(side.need).enlist(None, Sleeper::Thread(thread::current())),
            ));
        }
        if !is_chosen() && !watched().any(|side| side.source.is_ready(side.need)) {
            backoff.sleep(|| wait::park(deadline));
        }
    }
}

impl Drop for Places<'_> {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|(side, ticket)| wait::leave(side.source, side.need, ticket));
    }
}

/// What decides how long a call stays awake, and how often it looks: its need, its channel's shape, and whether it has rivals.
type WaitProfile = (Need, Shape, bool);

fn wait_profile(Side { source, need, .. }: Side) -> WaitProfile {
    (need, source.shape(need), source.has_rivals(need))
}

/// Receives go by the roomiest channel, as the likeliest to pour. With a send among them, none may be kept waiting.
fn mixed((need, shape, has_rivals): WaitProfile, other: WaitProfile) -> WaitProfile {
    let lane = shape.lane.min(other.1.lane);
    let (need, capacity) = match (need, other.0) {
        (Need::Item, Need::Item) => (need, shape.capacity.max(other.1.capacity)),
        _ => (Need::Room, 1),
    };
    (need, Shape { capacity, lane }, has_rivals || other.2)
}
