//! How one end waits, as a thread or as a task, whatever the type of its items.

use std::{
    task::{Context, Poll},
    time::{Duration, Instant},
};

use crate::{
    backoff::{self, Backoff},
    cursors::Cursors,
    side::{Side, Sleeper, Ticket},
    sync::thread,
};

/// What an end waits for.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Room,
    Item,
}

impl Need {
    /// The side of the end that has this need, and the side that meets it.
    pub fn sides(self, cursors: &Cursors) -> (&Side, &Side) {
        match self {
            Need::Room => (&cursors.senders, &cursors.receivers),
            Need::Item => (&cursors.receivers, &cursors.senders),
        }
    }

    /// Whether a call could end, as soon as any that are running have.
    fn is_met(self, cursors: &Cursors) -> bool {
        let (own, _) = self.sides(cursors);
        own.state().is_closed()
            || match self {
                Need::Room => cursors.len() < cursors.capacity,
                Need::Item => cursors.len() > 0,
            }
    }
}

/// A call that is waiting to be made.
pub trait Call {
    fn cursors(&self) -> &Cursors;

    /// Tries it once. True if that has settled it, by success or because the channel is closed.
    fn attempt(&mut self) -> bool;
}

/// One end's way of waiting. An end makes one call at a time, so it needs only one place among the sleepers.
pub struct Waiter {
    need: Need,
    backoff: Backoff,
    /// Its place among the sleepers, or the one from which it was woken.
    ticket: Option<Ticket>,
    /// How often in a row its call has failed though the cursors said that it could end.
    stalls: u64,
}

impl Waiter {
    pub fn new(need: Need, cursors: &Cursors) -> Waiter {
        Waiter { need, backoff: Backoff::new(need, cursors), ticket: None, stalls: 0 }
    }

    /// Follows an attempt that failed, and repeats it until it is settled or the deadline has passed.
    pub fn block(&mut self, call: &mut dyn Call, deadline: Option<Instant>) {
        // A future that was forgotten has left its place behind.
        self.leave(call.cursors());
        while !is_past(deadline) && !self.backoff.poll(call, deadline) {
            if self.enlist(call.cursors(), Sleeper::Thread(thread::current())) {
                self.backoff.sleep(|| park(deadline));
                if call.attempt() {
                    break;
                }
            } else if call.attempt() {
                break;
            } else {
                self.stall(|nap| park(deadline.into_iter().chain([Instant::now() + nap]).min()));
            }
        }
        self.leave(call.cursors());
    }

    /// Polls a call for a task. Once it is ready, or given up, `leave` must follow.
    pub fn poll(&mut self, call: &mut dyn Call, context: &Context) -> Poll<()> {
        // A task that was woken has not tried since, and one that has just failed may be about to succeed.
        let is_settled =
            if self.ticket.is_some() { call.attempt() } else { self.backoff.poll_in_a_task(call) };
        if is_settled {
            return Poll::Ready(());
        }
        if !self.enlist(call.cursors(), Sleeper::Task(context.waker().clone())) {
            if call.attempt() {
                return Poll::Ready(());
            }
            // Another call is halfway through the slot, and need not wake anyone when it ends. Parking could take a
            // wake-up that is meant for the executor.
            self.stall(std::thread::sleep);
            context.waker().wake_by_ref();
        }
        Poll::Pending
    }

    /// Takes a place among the sleepers. Tells whether it is safe to sleep.
    fn enlist(&mut self, cursors: &Cursors, sleeper: Sleeper) -> bool {
        let (_, other) = self.need.sides(cursors);
        self.ticket = Some(other.enlist(self.ticket, sleeper));
        let may_sleep = !self.need.is_met(cursors);
        if may_sleep {
            self.stalls = 0;
        }
        may_sleep
    }

    fn stall(&mut self, nap: impl FnOnce(Duration)) {
        backoff::await_a_stalled_call(self.stalls, nap);
        self.stalls += 1;
    }

    /// Gives up any place among the sleepers. This end may have been woken for something that it has not taken,
    /// so if anything is left, it wakes another.
    #[inline]
    pub fn leave(&mut self, cursors: &Cursors) {
        if let Some(ticket) = self.ticket.take() {
            let (_, other) = self.need.sides(cursors);
            self.stalls = 0;
            other.strike_off(ticket);
            if self.need.is_met(cursors) {
                other.wake(1);
            }
        }
    }
}

pub fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

fn park(deadline: Option<Instant>) {
    match deadline {
        // Loom has no clock, so its models have no deadlines.
        Some(deadline) => std::thread::park_timeout(deadline.saturating_duration_since(Instant::now())),
        None => thread::park(),
    }
}
