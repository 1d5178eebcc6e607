//! The wait `spin` polls again at once.

use super::{Next, Policy, Sleeps, Wait};

pub const SPIN: Policy = Policy {
    name: "spin",
    about: "never rests: quick with a core for every thread, ruinous without",
    recipe: Some("`std::hint::spin_loop()`"),
    sleeps: Sleeps::Never,
    new: |_| Box::new(Spin),
};

struct Spin;

impl Wait for Spin {
    fn pause(&mut self, _earlier: u32) -> Next {
        std::hint::spin_loop();
        Next::Poll
    }
}
