//! The wait `park` sleeps at the first failed poll.

use super::{Next, Policy, Sleeps, Wait};

pub const PARK: Policy = Policy {
    name: "park",
    about: "sleeps until woken: free when idle, a system call for each wake-up",
    recipe: None,
    sleeps: Sleeps::Often,
    new: |_| Box::new(Park),
};

struct Park;

impl Wait for Park {
    fn pause(&mut self, _earlier: u32) -> Next {
        Next::Sleep
    }
}
