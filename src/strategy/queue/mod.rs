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

/// How a reader gets the same queue. Its code is Rust, with the placeholders of a report's `recipe`.
pub struct Source {
    /// `None` for the standard library.
    pub package: Option<&'static str>,
    /// The pattern that a constructor's result is bound to.
    pub ends: &'static str,
    pub bounded: &'static str,
    pub unbounded: Option<&'static str>,
    /// The two constructors for tasks, if they differ.
    pub for_tasks: Option<(&'static str, Option<&'static str>)>,
    /// Its send and its receive of each kind. A kind that it lacks is never read.
    pub polled: [&'static str; 2],
    pub blocking: [&'static str; 2],
    pub asynchronous: [&'static str; 2],
    /// The only send of its unbounded form, if that has its own.
    pub unbounded_send: Option<&'static str>,
    /// What else a user must do, as the end of the sentence that gives the calls.
    pub remark: &'static str,
}

impl Source {
    /// What most channels have in common.
    pub const CHANNEL: Source = Source {
        package: None,
        ends: "(tx, rx)",
        bounded: "",
        unbounded: None,
        for_tasks: None,
        polled: ["tx.try_send(item)", "rx.try_recv()"],
        blocking: ["tx.send(item)", "rx.recv()"],
        asynchronous: ["tx.send(item).await", "rx.recv().await"],
        unbounded_send: None,
        remark: "",
    };

    /// The same for a queue that is one shared value.
    pub const QUEUE: Source =
        Source { ends: "queue", polled: ["queue.push(item)", "queue.pop()"], ..Source::CHANNEL };
}
