//! The loop that follows a failed poll, whatever the queue and the wait.

use super::Sleepers;
use crate::{
    strategy::wait::{Next, Policy, Wait, WaitFor},
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        yield_now,
    },
    threads::Closed,
};

/// Says that a lane has closed. Relaxed: it carries no data, and sleepers learn of it under their own lock.
#[derive(Default)]
pub struct ClosedFlag(AtomicBool);

impl ClosedFlag {
    pub fn set(&self) {
        self.0.store(true, Relaxed);
    }

    #[inline(always)]
    pub fn check(&self) -> Result<(), Closed> {
        if self.0.load(Relaxed) { Err(Closed) } else { Ok(()) }
    }
}

/// One thread's wait for one kind of thing: an item, or room.
pub struct Waiter<'a> {
    wait: Box<dyn Wait>,
    closed: &'a ClosedFlag,
    pub failed_polls: u64,
    /// The thread's successful calls when its last wait began.
    successes: u64,
}

impl<'a> Waiter<'a> {
    pub fn new(policy: &Policy, awaited: WaitFor, closed: &'a ClosedFlag) -> Waiter<'a> {
        Waiter { wait: (policy.new)(awaited), closed, failed_polls: 0, successes: 0 }
    }

    /// Follows a failed poll: pauses and polls until one succeeds, or says that none ever will. It sleeps
    /// among `sleepers`, and only while not `ready`. `successes` counts all the thread's calls of this kind.
    pub fn retry(
        &mut self,
        successes: u64,
        sleepers: &Sleepers,
        poll: &mut dyn FnMut() -> Result<bool, Closed>,
        ready: &dyn Fn() -> bool,
    ) -> Result<(), Closed> {
        self.wait.begin(successes - std::mem::replace(&mut self.successes, successes));
        let mut earlier = 0u32;
        loop {
            self.failed_polls += 1;
            self.closed.check()?;
            let stayed_up = self.wait.pause(earlier) == Next::Sleep && sleepers.sleep_unless(ready);
            if poll()? {
                return Ok(());
            }
            if stayed_up {
                // `ready` promised more than the poll found. A call may have been preempted halfway,
                // and need this core.
                yield_now();
            }
            earlier = earlier.saturating_add(1);
        }
    }

    /// Lets the wait of a receiver that has not had to wait share its core. Gives the receipts until the next call.
    pub fn after_a_run(&mut self) -> u64 {
        self.wait.after_a_run()
    }
}
