use super::{Next, Sleeps, Wait};

pub struct Backoff(crossbeam::utils::Backoff);

impl Wait for Backoff {
    const NAME: &str = "backoff";
    const ABOUT: &str = "spins, then yields: catches short waits, burns cores when idle";
    const SLEEPS: Sleeps = Sleeps::Never;

    fn new(_thread: usize, _players: usize) -> Backoff {
        Backoff(Default::default())
    }

    #[inline]
    fn pause(&mut self, earlier: u32) -> Next {
        if earlier == 0 {
            self.0.reset();
        }
        self.0.snooze();
        Next::Poll
    }
}
