//! How a thread waits.

use std::time::{Duration, Instant};

use super::{
    backoff::Backoff,
    clock::{self, is_past},
    list::Ticket,
    place::{self, Side},
    sleepers::Sleeper,
    source::{Attempt, Need, Source},
    stream::NAP,
};
use crate::sync::{thread, IS_MODELLED};

/// What a blocked call holds among the sleepers, which it gives up however it ends.
struct Place<'a> {
    source: &'a dyn Source,
    need: Need,
    ticket: Option<Ticket>,
    is_a_volunteer: bool,
    /// It has resigned as the scout, and has not since found that there is nothing to pass on.
    owes_a_wake_up: bool,
}

impl Place<'_> {
    /// Becomes the scout if there is none, and tells whether it now is.
    fn scout(&mut self) -> bool {
        let sleepers = self.source.sleepers(self.need);
        // While it is listed it could be appointed a second time.
        self.is_a_volunteer |= self.ticket.is_none() && sleepers.appoint(Ticket::VOLUNTEER);
        self.is_a_volunteer || self.ticket.is_some_and(|ticket| sleepers.is_scout(ticket))
    }

    fn enlist(&mut self, sleeper: Sleeper) {
        let sleepers = self.source.sleepers(self.need);
        let earlier = self.ticket.replace(sleepers.enlist(self.ticket, sleeper));
        if std::mem::take(&mut self.is_a_volunteer) || earlier.is_some_and(|ticket| sleepers.is_scout(ticket))
        {
            sleepers.resign();
            self.owes_a_wake_up = true;
        }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            place::leave(self.source, self.need, ticket);
        }
        if self.is_a_volunteer {
            self.source.sleepers(self.need).resign();
        }
        if self.is_a_volunteer || self.owes_a_wake_up {
            place::pass_on(self.source, self.need, usize::MAX);
        }
    }
}

/// Repeats a call until it is settled or the deadline has passed. If the time runs out, the last attempt came after that.
pub fn block(Side { source, need, latest }: Side, attempt: Attempt, deadline: Option<Instant>) {
    let mut backoff = Backoff::resume(source, need);
    let mut place = Place { source, need, ticket: None, is_a_volunteer: false, owes_a_wake_up: false };
    let is_far_ahead = need == Need::Room && backoff.is_far_ahead();
    if is_far_ahead && !is_past(deadline) && place.scout() {
        park(deadline.into_iter().chain([Instant::now() + NAP]).min());
        if attempt() {
            return;
        }
    }
    let nap = |longest: Duration| {
        let now = Instant::now();
        let time = deadline.map_or(longest, |deadline| longest.min(deadline.saturating_duration_since(now)));
        park(Some(now + time));
        (time, source.available(need))
    };
    if need == Need::Item && backoff.let_items_gather(nap) && attempt() {
        return;
    }
    while !is_past(deadline) {
        // Senders that take turns on one core with their receiver would crowd it out, so only their scout stays awake.
        let is_crowded = is_far_ahead || need == Need::Room && backoff.is_crowded();
        if !is_far_ahead && (!is_crowded || place.scout()) && backoff.stay_awake(attempt, deadline) {
            return;
        }
        latest.displace(source, need);
        place.enlist(if is_crowded { Sleeper::Scout } else { Sleeper::Thread }(thread::current()));
        if attempt() {
            return;
        }
        place.owes_a_wake_up = false;
        backoff.sleep(|| park(deadline));
        if attempt() {
            return;
        }
    }
    attempt();
}

pub fn park(deadline: Option<Instant>) {
    match deadline {
        // Loom has no clock, so in its models a deadline passes as soon as it is waited for.
        Some(_) if IS_MODELLED => clock::run_out(),
        Some(deadline) => std::thread::park_timeout(deadline.saturating_duration_since(Instant::now())),
        None => thread::park(),
    }
}
