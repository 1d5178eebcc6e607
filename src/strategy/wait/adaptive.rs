// Not loom's yield: that would let the other threads finish, and the models would never sleep.
use std::{hint::spin_loop, thread::yield_now};

use super::{Next, Wait};

// Loom explores every step, so its models take one of each kind.
const SPINS: u32 = if cfg!(croupier_loom) { 1 } else { 6 };
const YIELDS: u32 = if cfg!(croupier_loom) { 1 } else { 32 };

#[derive(Default)]
pub struct Adaptive;

impl Wait for Adaptive {
    const NAME: &str = "adaptive";
    const ABOUT: &str = "spins, then yields, then sleeps: quick when busy, asleep when idle";
    const SLEEPS: bool = true;

    #[inline]
    fn pause(&mut self, earlier: u32) -> Next {
        if earlier < SPINS {
            (0..1 << earlier).for_each(|_| spin_loop());
        } else if earlier < SPINS + YIELDS {
            yield_now();
        } else {
            return Next::Sleep;
        }
        Next::Poll
    }
}
