use super::{Next, Wait};

#[derive(Default)]
pub struct Park;

impl Wait for Park {
    const NAME: &str = "park";
    const ABOUT: &str = "sleeps until woken: free when idle, a system call for each wake-up";
    const SLEEPS: bool = true;

    #[inline]
    fn pause(&mut self, _earlier: u32) -> Next {
        Next::Sleep
    }
}
