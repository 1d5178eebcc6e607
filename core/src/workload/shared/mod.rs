//! The lanes of the games, in which every thread both puts tokens in and takes them out. The threads
//! keep within the capacity by the game's rules, and a lane closes as soon as one of them leaves.
//!
//! `README.md` here says what these add to the argument in `strategy/sleep/`.

#[cfg(all(test, croupier_loom))]
mod models;
mod monitor;
mod polled;
mod signals;

pub use monitor::SharedMonitor;
pub use polled::SharedPolled;

use super::numbers::Numbers;
use crate::{
    measure::Meter,
    threads::{Closed, ThreadError},
};

/// One queue with its way of waiting, which all of a game's threads use at both ends.
pub trait SharedLane: Send + Sync {
    /// Called once for each thread, on that thread. Dropping the port closes the lane.
    fn port(&self, thread: usize) -> Box<dyn Port + '_>;

    /// Ends every wait with [`Closed`]. Never calls the queue, which might not return.
    fn close(&self);
}

/// One thread's use of a shared lane.
pub trait Port {
    /// Adds a token at the back.
    fn put(&mut self, token: u32) -> Result<(), Closed>;

    /// Removes the front token, waiting for one if need be.
    fn take(&mut self) -> Result<u32, Closed>;

    /// Waits until `condition` has been seen to hold. Only one thread of a lane, the dealer, may wait for
    /// anything but a token.
    fn await_that(&mut self, condition: Condition) -> Result<(), Closed>;

    /// Waits until the lane holds at most `len` tokens and then adds one, which a lock can make one step.
    #[inline(always)]
    fn put_once_at_most(&mut self, len: usize, token: u32) -> Result<(), Closed> {
        self.await_that(Condition::AtMost(len))?;
        self.put(token)
    }

    /// Whether [`Condition::AtMost`] may end early, on a length that is stale.
    fn may_understate(&self) -> bool;

    /// How often this thread found that it had to wait.
    fn failed_polls(&self) -> u64;

    /// One thread's part in a timed number game, compiled for this type of port so that a move makes no
    /// virtual call. Each implementation is `table.play_on(self, thread, meter)`.
    fn play_numbers(&mut self, table: &Numbers, thread: usize, meter: &mut Meter) -> Result<(), ThreadError>;
}

/// What a thread can wait for.
#[derive(Clone, Copy)]
pub enum Condition<'a> {
    /// The lane holds a token, which is left there.
    NotEmpty,
    /// The lane holds this many tokens or fewer.
    AtMost(usize),
    /// The game is over. A player must make this true before it next finds the lane empty.
    GameOver(&'a dyn Fn() -> bool),
}
