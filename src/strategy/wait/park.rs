use super::{Next, Sleeps, Wait};

pub struct Park;

impl Wait for Park {
    const NAME: &str = "park";
    const ABOUT: &str = "sleeps until woken: free when idle, a system call for each wake-up";
    const SLEEPS: Sleeps = Sleeps::Often;

    fn new(_thread: usize, _players: usize) -> Park {
        Park
    }

    #[inline]
    fn pause(&mut self, _earlier: u32) -> Next {
        Next::Sleep
    }
}
