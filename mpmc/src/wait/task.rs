//! How a future waits.

use std::task::Context;

use super::{
    backoff::Backoff,
    budget,
    list::Ticket,
    place::{self, Side},
    sleepers::Sleeper,
    source::Attempt,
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
    /// future yields only at its first poll. `is_booked` says that it waits elsewhere than among the sleepers.
    #[inline(always)]
    pub fn should_yield(
        &mut self,
        is_booked: bool,
        seems_ready: impl FnOnce() -> bool,
        context: &Context,
    ) -> bool {
        if self.has_yielded || self.ticket.is_some() || is_booked {
            self.resume(seems_ready);
            return false;
        }
        self.has_yielded = budget::is_spent();
        if self.has_yielded {
            context.waker().wake_by_ref();
        }
        self.has_yielded
    }

    /// Begins a new turn if this poll shows that the task was away. Being pending does not show that, since under a
    /// `select!` the task goes on with another future.
    #[cold]
    fn resume(&mut self, seems_ready: impl FnOnce() -> bool) {
        if std::mem::take(&mut self.has_yielded) || seems_ready() {
            budget::renew();
        }
    }

    /// Makes a call. Unless that settles it, the task will be woken. It never sleeps.
    pub fn poll(&mut self, Side { source, need, latest }: Side, attempt: Attempt, context: &Context) {
        if self.ticket.is_none() {
            if Backoff::resume(source, need).spin_in_a_task(attempt) {
                return;
            }
            latest.displace(source, need);
        }
        let ticket = source.sleepers(need).enlist(self.ticket, Sleeper::Task(context.waker().clone()));
        self.ticket = Some(ticket);
        latest.set(ticket);
        attempt();
    }

    #[inline(always)]
    pub fn is_listed(&self) -> bool {
        self.ticket.is_some()
    }

    pub fn leave(&mut self, Side { source, need, latest }: Side) {
        if let Some(ticket) = self.ticket.take() {
            latest.clear(ticket);
            place::leave(source, need, ticket);
        }
    }
}
