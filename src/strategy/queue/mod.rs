//! The queues. To add one, write its file and name it in the list below.

mod interface;
mod locked;

pub use interface::{Queue, Setup};

macro_rules! queues {
    ($($queue:ident,)*) => {
        $(pub mod $queue;)*

        pub fn enlist_all(roll: &mut impl Enlist) {
            $(roll.enlist($queue::ABOUT, $queue::open);)*
        }
    };
}

queues! {
    ring,
    array,
    seg,
    mutex,
    parking_lot,
    channel,
    flume,
}

pub struct About<'a> {
    pub name: &'a str,
    /// What the queue is, and what it trades.
    pub trade: &'static str,
    /// What a stopped thread does to the others.
    pub progress: &'static str,
}

/// Takes each queue with its own type, so that its loops can be monomorphised.
pub trait Enlist {
    fn enlist<H, Q>(&mut self, about: About, open: impl Fn(&Setup) -> H + Send + Sync + 'static)
    where
        H: Fn(usize) -> Q + Send + Sync + 'static,
        Q: Queue + 'static;
}
