//! What a waiting call needs to know of its channel, whatever the type of the items.

use super::sleepers::Sleepers;

/// What a call waits for.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Room,
    Item,
}

/// A channel, as those who wait on it see it.
pub trait Source {
    /// Whether a call is likely to be settled now. It is cheap, and may be wrong either way.
    fn seems_ready(&self, need: Need) -> bool;

    /// No more calls than this can succeed until the other side makes another.
    fn available(&self, need: Need) -> usize;

    fn sleepers(&self, need: Need) -> &Sleepers;

    /// Whether other threads are likely to have this need too.
    fn has_rivals(&self, need: Need) -> bool;

    /// How many items have been received.
    fn received(&self) -> u64;

    fn shape(&self, need: Need) -> Shape;
}

/// What never changes of a channel.
pub struct Shape {
    pub capacity: usize,
    /// A small number that tells it from most others.
    pub lane: usize,
}

/// Makes a call once, without waiting. True if that has settled it, by success or because the channel is closed.
pub type Attempt<'a> = &'a mut dyn FnMut() -> bool;
