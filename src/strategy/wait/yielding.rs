use super::{Next, Wait};

#[derive(Default)]
pub struct Yield;

impl Wait for Yield {
    const NAME: &str = "yield";
    const ABOUT: &str = "offers its core after each failed poll: shares cores well, burns them when idle";
    const SLEEPS: bool = false;

    #[inline]
    fn pause(&mut self, _earlier: u32) -> Next {
        std::thread::yield_now();
        Next::Poll
    }
}
