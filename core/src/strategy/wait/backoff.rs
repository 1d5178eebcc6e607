//! The wait `backoff` spins and then yields, as crossbeam's `Backoff` does.

use super::{Next, Policy, Sleeps, Wait};

pub const BACKOFF: Policy = Policy {
    name: "backoff",
    about: "spins, then yields: catches short waits, burns cores when idle",
    recipe: Some("snooze() on a Backoff from crossbeam-utils"),
    sleeps: Sleeps::Never,
    new: |_| Box::new(Backoff(Default::default())),
};

struct Backoff(crossbeam_utils::Backoff);

impl Wait for Backoff {
    fn pause(&mut self, earlier: u32) -> Next {
        if earlier == 0 {
            self.0.reset();
        }
        self.0.snooze();
        Next::Poll
    }
}
