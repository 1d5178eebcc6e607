//! What a thread does after a failed poll. To add a policy, write its file and name it in `ALL`.

mod adaptive;
mod backoff;
mod neighbours;
mod park;
mod spin;
mod yielding;

pub use adaptive::ADAPTIVE;
#[cfg(all(test, croupier_loom))]
pub use park::PARK;
pub use spin::SPIN;

pub const ALL: [&Policy; 5] = [&SPIN, &yielding::YIELD, &backoff::BACKOFF, &park::PARK, &ADAPTIVE];

/// A receiver gives its wait a turn after this many receipts at first, and never after more than the second.
pub const FIRST_RUN: u64 = 8;
pub const LONGEST_RUN: u64 = 512;

/// What a thread does after a pause.
#[derive(Debug, PartialEq)]
pub enum Next {
    Poll,
    /// Sleep until another thread changes the queue.
    Sleep,
}

/// How often `pause` answers `Sleep`, which decides who pays to keep wake-ups from being lost.
#[derive(Clone, Copy, PartialEq)]
pub enum Sleeps {
    Never,
    Rarely,
    Often,
}

/// What a thread waits for, in a queue of this capacity.
#[derive(Clone, Copy)]
pub enum WaitFor {
    Item { capacity: usize },
    Room { capacity: usize },
}

/// A way of waiting, as a strategy names it.
pub struct Policy {
    pub name: &'static str,
    /// What the policy trades, in a line.
    pub about: &'static str,
    /// What to write after a failed call to get the same, or `None` if only this harness has it.
    pub recipe: Option<&'static str>,
    pub sleeps: Sleeps,
    pub new: fn(WaitFor) -> Box<dyn Wait>,
}

/// A policy is known by its name.
impl PartialEq for Policy {
    fn eq(&self, other: &Policy) -> bool {
        self.name == other.name
    }
}

impl Eq for Policy {}

impl std::hash::Hash for Policy {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// One thread's way of waiting for one kind of thing.
pub trait Wait {
    /// Called at a wait's first failed poll, with how many calls have succeeded since the last wait began.
    fn begin(&mut self, _successes: u64) {}

    /// Called after each failed poll. `earlier` counts the failures before it in this wait.
    fn pause(&mut self, earlier: u32) -> Next;

    /// Called after a run of receipts, since a receiver may never have to wait. Gives the next run's length.
    fn after_a_run(&mut self) -> u64 {
        LONGEST_RUN
    }
}
