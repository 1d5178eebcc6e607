//! The queues, a file each.

pub mod array;
pub mod mutex;

/// One thread's handle to a shared FIFO. Every `u32` is a legal token.
#[allow(clippy::len_without_is_empty)]
pub trait Queue {
    /// Adds `token` at the back, or hands it back if the queue is full.
    fn try_push(&mut self, token: u32) -> Result<(), u32>;

    /// Removes the front token, if there is one.
    fn try_pop(&mut self) -> Option<u32>;

    /// Never too low, and exact while no call is running.
    fn len(&self) -> Option<usize> {
        None
    }
}

/// What a queue must be ready for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The most tokens that the queue will be asked to hold.
    pub capacity: usize,
    /// How many threads will ask for a handle, the dealer included.
    pub threads: usize,
}

impl Setup {
    /// The dealer inserts only while the queue holds this many or fewer.
    pub(crate) fn deal_limit(&self) -> usize {
        self.threads - 1
    }
}
