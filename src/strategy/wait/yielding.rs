use super::{Next, Sleeps, Wait};

pub struct Yield;

impl Wait for Yield {
    const NAME: &str = "yield";
    const ABOUT: &str = "yields after each failed poll: shares cores well, burns them when idle";
    const SLEEPS: Sleeps = Sleeps::Never;

    fn new(_thread: usize, _players: usize) -> Yield {
        Yield
    }

    #[inline]
    fn pause(&mut self, _earlier: u32) -> Next {
        std::thread::yield_now();
        Next::Poll
    }
}
