//! The built-in queues, a file each, written on the public traits.

pub mod array;
#[cfg(feature = "crates")]
pub mod async_channel;
pub mod channel;
#[cfg(feature = "crates")]
pub mod crossfire;
pub mod croupier;
#[cfg(feature = "crates")]
pub mod fanring;
pub mod flume;
mod interface;
#[cfg(feature = "crates")]
pub mod kanal;
pub mod locked;
pub mod mutex;
pub mod parking_lot;
pub mod ring;
#[cfg(feature = "crates")]
pub mod rtrb;
pub mod seg;
pub mod standard;
#[cfg(feature = "crates")]
pub mod thingbuf;
#[cfg(feature = "tokio")]
pub mod tokio;

pub use interface::{Queue, Setup};

/// What `strategies` and a report say of a built-in queue.
pub struct About {
    pub name: &'static str,
    /// What the queue is, and what it trades.
    pub trade: &'static str,
    /// What a stopped thread does to the others. It begins with the verdict of `audit`, to which a test holds it.
    pub progress: &'static str,
    /// `None` if only this harness has it.
    pub source: Option<Source>,
}

/// How a reader gets the same queue.
pub struct Source {
    /// `None` for the standard library.
    pub package: Option<&'static str>,
    /// Its constructors, in which `CAPACITY` stands for the capacity.
    pub bounded: &'static str,
    pub unbounded: Option<&'static str>,
    /// Its calls of each kind, or nothing where it has none.
    pub polled: &'static str,
    pub blocking: &'static str,
    pub asynchronous: &'static str,
}
