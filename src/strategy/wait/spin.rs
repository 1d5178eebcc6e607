use super::{Next, Sleeps, Wait};

pub struct Spin;

impl Wait for Spin {
    const NAME: &str = "spin";
    const ABOUT: &str = "never rests: quick with a core for every thread, ruinous without";
    const SLEEPS: Sleeps = Sleeps::Never;

    fn new(_thread: usize, _players: usize) -> Spin {
        Spin
    }

    #[inline]
    fn pause(&mut self, _earlier: u32) -> Next {
        std::hint::spin_loop();
        Next::Poll
    }
}
