//! How a future waits.

use std::task::Context;

use super::{
    backoff::Backoff,
    budget,
    place::{self, LatestFuture},
    sleepers::{Sleeper, Ticket},
    source::{Attempt, Need, Source},
};

/// The state of one future's wait. Once the future is ready or dropped, `leave` must follow.
#[derive(Default)]
pub struct TaskWait {
    /// Its place among the sleepers, or the one from which it was woken.
    ticket: Option<Ticket>,
    has_yielded: bool,
}

impl TaskWait {
    /// Whether the task has had a long turn, and so has been woken and should be pending before it makes its call. A
    /// future yields at most once, and not once it has waited.
    #[inline(always)]
    pub fn should_yield(&mut self, context: &Context) -> bool {
        let should_yield = budget::is_spent() && !self.has_yielded && self.ticket.is_none();
        if should_yield {
            self.has_yielded = true;
            context.waker().wake_by_ref();
        }
        should_yield
    }

    /// Makes a call. Unless that settles it, the task will be woken. It never sleeps.
    pub fn poll(
        &mut self,
        source: &dyn Source,
        need: Need,
        latest: &LatestFuture,
        attempt: Attempt,
        context: &Context,
    ) {
        if self.ticket.is_none() {
            if Backoff::resume(source, need).spin_in_a_task(attempt) {
                return;
            }
            latest.displace(source, need);
        }
        let ticket = source.sleepers(need).enlist(self.ticket, Sleeper::Task(context.waker().clone()));
        self.ticket = Some(ticket);
        latest.set(ticket);
        if !attempt() {
            budget::renew();
        }
    }

    #[inline(always)]
    pub fn leave(&mut self, source: &dyn Source, need: Need, latest: &LatestFuture) {
        if let Some(ticket) = self.ticket.take() {
            latest.clear(ticket);
            place::leave(source, need, ticket);
        }
    }
}
