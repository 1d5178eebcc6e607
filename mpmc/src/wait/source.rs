//! What a waiting call needs to know of its channel, whatever the type of the items.

use super::sleepers::Sleepers;

/// What a call waits for.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Room,
    Item,
}

impl Need {
    /// What the other side waits for.
    pub fn other(self) -> Need {
        if self == Need::Room {
            Need::Item
        } else {
            Need::Room
        }
    }
}

/// What a call goes by while it stays awake: one channel, or several.
pub trait Watched {
    /// Whether a call is likely to be settled now. It is cheap, and may be wrong either way.
    fn seems_ready(&self, need: Need) -> bool;

    /// Whether other threads are likely to have this need too.
    fn has_rivals(&self, need: Need) -> bool;

    /// How many items have been received.
    fn received(&self) -> u64;

    fn shape(&self, need: Need) -> Shape;
}

/// A channel, as those who sleep on it see it.
pub trait Source: Watched {
    /// If this is false after a sleeper has enlisted, whatever lets its call go on will wake a sleeper.
    fn is_ready(&self, need: Need) -> bool;

    /// A count that rises whenever the channel stops being ready.
    fn taken(&self, need: Need) -> u64;

    /// No more calls than this can succeed until the other side makes another.
    fn available(&self, need: Need) -> usize;

    fn sleepers(&self, need: Need) -> &Sleepers;
}

/// What a call goes by if its attempts are only cheap looks.
pub struct Gauge<'a> {
    pub shape: Shape,
    pub has_rivals: bool,
    pub received: &'a dyn Fn() -> u64,
}

impl Watched for Gauge<'_> {
    fn seems_ready(&self, _: Need) -> bool {
        true
    }

    fn has_rivals(&self, _: Need) -> bool {
        self.has_rivals
    }

    fn received(&self) -> u64 {
        (self.received)()
    }

    fn shape(&self, _: Need) -> Shape {
        self.shape
    }
}

/// What never changes of a channel.
#[derive(Clone, Copy)]
pub struct Shape {
    pub capacity: usize,
    /// A small number that tells it from most others.
    pub lane: usize,
}

/// Makes a call once, without waiting. True if that has settled it, by success or because the channel is closed.
pub type Attempt<'a> = &'a mut dyn FnMut() -> bool;
