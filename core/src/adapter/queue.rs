//! The trait through which a queue of tokens plugs in.

/// One thread's handle to a shared FIFO. Every `u32` is a legal token.
///
/// Any thread may push and pop. A call may falsely report the queue full or empty, and is then
/// retried. A handle stays on the thread that made it, so it need not be `Send`.
///
/// ```
/// # use croupier_core::adapter as croupier;
/// use std::collections::VecDeque;
/// use std::sync::{Arc, Mutex};
///
/// use croupier::Queue;
///
/// struct Locked(Arc<Mutex<VecDeque<u32>>>);
///
/// impl Queue for Locked {
///     fn try_push(&mut self, token: u32) -> Result<(), u32> {
///         self.0.lock().unwrap().push_back(token);
///         Ok(())
///     }
///
///     fn try_pop(&mut self) -> Option<u32> {
///         self.0.lock().unwrap().pop_front()
///     }
///
///     fn len(&self) -> Option<usize> {
///         Some(self.0.lock().unwrap().len())
///     }
/// }
///
/// let mut handle = Locked(Arc::default());
/// handle.try_push(7).unwrap();
/// assert_eq!((handle.len(), handle.try_pop()), (Some(1), Some(7)));
/// ```
#[allow(clippy::len_without_is_empty)]
pub trait Queue {
    /// Adds `token` at the back.
    ///
    /// # Errors
    ///
    /// Hands the token back if the queue is full.
    fn try_push(&mut self, token: u32) -> Result<(), u32>;

    /// Removes the front token, if there is one.
    fn try_pop(&mut self) -> Option<u32>;

    /// How many tokens are queued: never too low, and exact while no call is running.
    ///
    /// With `None`, the default, the harness counts them itself, at the cost of a shared counter,
    /// and labels the queue's cells `counted`.
    fn len(&self) -> Option<usize> {
        None
    }

    /// Whether it may be offered more than [`Setup::capacity`], and then refuses.
    ///
    /// With `false`, the default, the harness holds a stream's senders back so that it never is, which
    /// costs a little, and labels the cells `counted`. With `true`, nothing holds them back.
    fn refuses_when_full(&self) -> bool {
        false
    }
}

/// What a queue must be ready for.
///
/// ```
/// # use croupier_core::adapter as croupier;
/// fn storage(setup: &croupier::Setup) -> Vec<u32> {
///     Vec::with_capacity(setup.capacity.next_power_of_two())
/// }
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The most tokens that the queue will be asked to hold, unless it
    /// [refuses when full](Queue::refuses_when_full). It may hold more.
    pub capacity: usize,
    /// How many threads will ask for a handle, a dealer included.
    pub threads: usize,
    /// How many of those threads push. In a game they all do.
    pub pushers: usize,
    /// How many of those threads pop. In a game they all do.
    pub poppers: usize,
}
