//! The wait `yield` yields after each failed poll.

use super::{Next, Policy, Sleeps, Wait};

pub const YIELD: Policy = Policy {
    name: "yield",
    about: "yields after each failed poll: shares cores well, burns them when idle",
    recipe: Some("`std::thread::yield_now()`"),
    sleeps: Sleeps::Never,
    new: |_| Box::new(Yield),
};

struct Yield;

impl Wait for Yield {
    fn pause(&mut self, _earlier: u32) -> Next {
        std::thread::yield_now();
        Next::Poll
    }
}
