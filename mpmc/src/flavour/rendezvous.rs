//! The flavour of `bounded(0)`. A call takes the oldest seat of the other side, or else waits in one of its own.
//! NOTE.md argues why no item is lost.

use std::{collections::VecDeque, sync::Arc, task::Context};

use super::seat::{Pledge, Seat};
use crate::{
    end::{Channel, Counts},
    queue::{self, Refusal},
    sync::{
        atomic::{
            AtomicBool, AtomicU64,
            Ordering::{Acquire, Relaxed, Release},
        },
        lock, Mutex,
    },
    unwind::despite_a_panic,
    wait::{Backoff, Gauge, Limit, List, Need, Shape, Sleeper, Sleepers, Source, Ticket, Watched},
};

/// Each pair of things in it is indexed by the `Need` of the calls that it concerns.
#[repr(C, align(64))]
pub struct Rendezvous<T> {
    /// False if a call would have to wait. It changes only under the lock.
    may_go_on: [AtomicBool; 2],
    /// How often one of those has become false.
    lulls: AtomicU64,
    /// Relaxed: it is a hint.
    meetings: AtomicU64,
    lobby: Mutex<Lobby<T>>,
    /// The calls that only wait until a partner is there, and take no seat.
    watchers: [Sleepers; 2],
    lane: usize,
    counts: Counts,
}

struct Lobby<T> {
    lines: [List<Arc<Seat<T>>>; 2],
    is_closed: [bool; 2],
    /// The items of receives that were cancelled too late, in the order of those receives' turns.
    returned: VecDeque<(u64, T)>,
    turns: u64,
}

impl<T> Lobby<T> {
    fn needs_no_partner(&self, need: Need) -> bool {
        self.is_closed[need as usize] || need == Need::Item && !self.returned.is_empty()
    }

    fn is_ready(&self, need: Need, own: Option<&Pledge>) -> bool {
        self.needs_no_partner(need)
            || self.lines[need.other() as usize].iter().any(|(_, seat)| seat.is_on_offer(own))
    }

    fn claim_a_partner(&mut self, need: Need) -> Option<Arc<Seat<T>>> {
        std::iter::from_fn(|| self.lines[need.other() as usize].pop()).find(|seat| seat.claim())
    }

    /// A seat is in line only if it is `listed`. A receiver also waits in the seat of a `select` that it has claimed.
    fn book(&mut self, seat: Arc<Seat<T>>, listed: Option<Need>) -> Booking<T> {
        self.turns += 1;
        Booking {
            ticket: listed.map(|need| self.lines[need as usize].push(seat.clone())),
            seat,
            turn: self.turns,
        }
    }
}

/// A call's hold on the seat that it waits in.
pub struct Booking<T> {
    pub seat: Arc<Seat<T>>,
    ticket: Option<Ticket>,
    turn: u64,
}

enum Arrival<T> {
    Partner(Arc<Seat<T>>),
    Seated(Booking<T>),
    Over(Result<(), Refusal>),
}

/// A send is done once its item has gone, and a receive once it has one.
fn is_done<T>(need: Need, item: &Option<T>) -> bool {
    item.is_some() == (need == Need::Item)
}

fn wake(sleeper: Option<Sleeper>) {
    sleeper.into_iter().for_each(Sleeper::wake);
}

impl<T> Rendezvous<T> {
    pub fn new() -> Rendezvous<T> {
        let lines = [List::new(0), List::new(0)];
        Rendezvous {
            may_go_on: [AtomicBool::new(false), AtomicBool::new(false)],
            lulls: AtomicU64::new(0),
            meetings: AtomicU64::new(0),
            lobby: Mutex::new(Lobby { lines, is_closed: [false; 2], returned: VecDeque::new(), turns: 0 }),
            watchers: [Sleepers::new(0), Sleepers::new(0)],
            lane: queue::next_lane(),
            counts: Counts::new(),
        }
    }

    /// No foreign code may run in `change`.
    #[inline]
    fn change<R>(&self, change: impl FnOnce(&mut Lobby<T>) -> R) -> R {
        let mut lobby = lock(&self.lobby);
        let outcome = change(&mut lobby);
        for need in [Need::Room, Need::Item] {
            let may_go_on = lobby.needs_no_partner(need) || !lobby.lines[need.other() as usize].is_empty();
            let flag = &self.may_go_on[need as usize];
            // Relaxed, the loads: the lock orders them. Release, the stores: who sees the flag fall sees the lull counted,
            // and who sees either sees all that came before it.
            if flag.load(Relaxed) && !may_go_on {
                self.lulls.store(self.lulls.load(Relaxed) + 1, Release);
            }
            flag.store(may_go_on, Release);
        }
        outcome
    }

    pub fn len(&self) -> usize {
        lock(&self.lobby).returned.len()
    }

    /// Whether the side that meets this need has gone.
    pub fn is_closed(&self, need: Need) -> bool {
        lock(&self.lobby).is_closed[need as usize]
    }

    /// Claims a partner, or else, if the call `waits`, moves any `item` into a seat of its own.
    fn arrive(&self, need: Need, item: &mut Option<T>, waits: bool) -> Arrival<T> {
        if !waits && !self.seems_ready(need) {
            return Arrival::Over(Err(Refusal::NotNow));
        }
        self.change(|lobby| {
            if lobby.needs_no_partner(need) {
                let returned = if need == Need::Item { lobby.returned.pop_front() } else { None };
                return Arrival::Over(
                    returned.map(|(_, returned)| *item = Some(returned)).ok_or(Refusal::Closed),
                );
            }
            let Some(partner) = lobby.claim_a_partner(need) else {
                return match waits {
                    true => Arrival::Seated(lobby.book(Seat::new(item.take(), None), Some(need))),
                    false => Arrival::Over(Err(Refusal::NotNow)),
                };
            };
            self.meetings.store(self.meetings.load(Relaxed) + 1, Relaxed);
            match need == Need::Item && partner.is_of_a_select() {
                true => Arrival::Seated(lobby.book(partner, None)),
                false => Arrival::Partner(partner),
            }
        })
    }

    /// Begins a call. Unless it is over at once, it gives the seat to wait in.
    fn begin(&self, need: Need, item: &mut Option<T>, waits: bool) -> Result<Option<Booking<T>>, Refusal> {
        match self.arrive(need, item, waits) {
            Arrival::Over(outcome) => return outcome.map(|()| None),
            Arrival::Partner(seat) if need == Need::Room => self.hand_over(&seat, item)?,
            Arrival::Partner(seat) => wake(seat.settle(item)),
            Arrival::Seated(booking) => {
                match booking.ticket {
                    Some(_) => self.tell_the_watchers(need, &booking),
                    // A `select` gives its item only once it knows that it has been chosen.
                    None => wake(booking.seat.replace_sleeper(None)),
                }
                return Ok(Some(booking));
            }
        }
        Ok(None)
    }

    /// Follows a booking. The lock orders it with a watcher's last look.
    fn tell_the_watchers(&self, need: Need, booking: &Booking<T>) {
        despite_a_panic(
            || self.watchers[need.other() as usize].notify(usize::MAX),
            || self.cancel(need, booking),
        );
    }

    /// Gives a receiver's seat its item. If that receive has been cancelled, the item stays in the channel.
    pub fn hand_over(&self, seat: &Seat<T>, item: &mut Option<T>) -> Result<(), Refusal> {
        wake(seat.settle(item));
        self.keep(u64::MAX, item)
    }

    /// Passes an item that has lost its receiver to the next, unless they have all gone.
    fn keep(&self, turn: u64, item: &mut Option<T>) -> Result<(), Refusal> {
        while item.is_some() {
            let partner = self.change(|lobby| {
                if lobby.is_closed[Need::Room as usize] {
                    return Err(Refusal::Closed);
                }
                let partner = lobby.claim_a_partner(Need::Room);
                if partner.is_none() {
                    let place = lobby.returned.partition_point(|&(earlier, _)| earlier <= turn);
                    item.take().into_iter().for_each(|item| lobby.returned.insert(place, (turn, item)));
                }
                Ok(partner)
            });
            match partner? {
                Some(seat) => wake(seat.settle(item)),
                None => self.watchers[Need::Item as usize].notify(usize::MAX),
            }
        }
        Ok(())
    }

    /// Takes a seat out of its line. False if a partner has claimed it, and so will settle it.
    pub fn withdraw(&self, need: Need, booking: &Booking<T>) -> bool {
        booking
            .ticket
            .and_then(|ticket| self.change(|lobby| lobby.lines[need as usize].remove(ticket)))
            .is_some()
    }

    /// Gives up a seat without waiting. A send that has been claimed goes through.
    pub fn cancel(&self, need: Need, booking: &Booking<T>) {
        if !self.withdraw(need, booking) && need == Need::Item {
            let _own_waker = booking.seat.call_off();
            // The caller has a receiver, so the item is not refused.
            let _ = self.keep(booking.turn, &mut booking.seat.take_item());
        }
    }

    fn gauged<R>(&self, need: Need, wait: impl FnOnce(&Gauge) -> R) -> R {
        wait(&Gauge {
            shape: self.shape(need),
            has_rivals: self.has_rivals(need),
            received: &|| self.received(),
        })
    }

    /// Waits for a seat that a partner has claimed, and takes what it holds.
    pub fn wait_out(&self, need: Need, seat: &Seat<T>) -> Option<T> {
        self.gauged(need, |gauge| seat.wait(gauge, need, None));
        seat.take_item()
    }

    /// Sends `item`, or receives one into it.
    pub fn exchange(&self, need: Need, item: &mut Option<T>, limit: Limit) -> Result<(), Refusal> {
        while let Some(booking) = self.begin(need, item, !limit.is_over())? {
            let is_settled = self.gauged(need, |gauge| booking.seat.wait(gauge, need, limit.deadline()));
            *item = match is_settled || self.withdraw(need, &booking) {
                true => booking.seat.take_item(),
                false => self.wait_out(need, &booking.seat),
            };
            if is_done(need, item) {
                break;
            }
        }
        Ok(())
    }

    /// The same for a task, which keeps its `booking` between polls. While that is there, it must poll or `cancel`.
    pub fn poll_exchange(
        &self,
        need: Need,
        item: &mut Option<T>,
        booking: &mut Option<Booking<T>>,
        context: &Context,
    ) -> Result<(), Refusal> {
        loop {
            let is_new = booking.is_none();
            if is_new {
                *booking = self.begin(need, item, true)?;
            }
            let Some(Booking { seat, .. }) = booking else { return Ok(()) };
            let spin = |gauge: &Gauge| Backoff::resume(gauge, need).spin_in_a_task(&mut || seat.is_settled());
            if !(seat.is_settled() || is_new && self.gauged(need, spin)) {
                seat.replace_sleeper(Some(Sleeper::Task(context.waker().clone())));
                if !seat.is_settled() {
                    return Err(Refusal::NotNow);
                }
            }
            *item = seat.take_item();
            *booking = None;
            if is_done(need, item) {
                return Ok(());
            }
        }
    }

    /// Claims a waiting receiver's seat, for a `select` to `hand_over` its item later.
    pub fn claim_a_receiver(&self) -> Result<Arc<Seat<T>>, Refusal> {
        match self.arrive(Need::Room, &mut None, false) {
            Arrival::Partner(seat) => Ok(seat),
            Arrival::Over(Err(refusal)) => Err(refusal),
            _ => unreachable!("a send that does not wait finds a partner or is refused"),
        }
    }

    /// Puts an empty seat in line for a `select`, unless it need not wait.
    pub fn book(&self, need: Need, pledge: Pledge) -> Option<Booking<T>> {
        let seat = Seat::new(None, Some(pledge.clone()));
        let booking = self
            .change(|lobby| (!lobby.is_ready(need, Some(&pledge))).then(|| lobby.book(seat, Some(need))))?;
        self.tell_the_watchers(need, &booking);
        Some(booking)
    }

    /// Sends away all who wait with this need, and drops the items that nobody can receive. A panic stops neither.
    fn clear(&self, need: Need) {
        while let Some(seat) = self.change(|lobby| lobby.lines[need as usize].pop()) {
            despite_a_panic(|| wake(seat.turn_away()), || self.clear(need));
        }
        let unwanted = self.change(|lobby| (need == Need::Room).then(|| std::mem::take(&mut lobby.returned)));
        self.watchers[need as usize].close();
        drop(unwanted);
    }
}

impl<T> Channel for Rendezvous<T> {
    #[inline(always)]
    fn counts(&self) -> &Counts {
        &self.counts
    }

    fn close(&self, gone: Need) {
        self.change(|lobby| lobby.is_closed[gone.other() as usize] = true);
        self.clear(gone.other());
    }
}

impl<T> Watched for Rendezvous<T> {
    fn seems_ready(&self, need: Need) -> bool {
        // Acquire: pairs with `change`.
        self.may_go_on[need as usize].load(Acquire)
    }

    fn has_rivals(&self, need: Need) -> bool {
        self.counts.has_several(need)
    }

    fn received(&self) -> u64 {
        self.meetings.load(Relaxed)
    }

    fn shape(&self, _: Need) -> Shape {
        Shape { capacity: 1, lane: self.lane }
    }
}

impl<T> Source for Rendezvous<T> {
    fn is_ready(&self, need: Need) -> bool {
        lock(&self.lobby).is_ready(need, None)
    }

    fn taken(&self, _: Need) -> u64 {
        // Acquire: pairs with `change`.
        self.lulls.load(Acquire)
    }

    /// Watchers are all woken at once, so none has anything to pass on.
    fn available(&self, _: Need) -> usize {
        0
    }

    fn sleepers(&self, need: Need) -> &Sleepers {
        &self.watchers[need as usize]
    }
}
