//! What a queue says of itself.

/// What `strategies` and a report say of a queue.
pub struct About {
    /// What the queue is, and what it trades.
    pub summary: &'static str,
    /// What a stopped thread does to the others. Begin it with the verdict of `audit`.
    pub progress: &'static str,
    /// `None` if a reader cannot get it.
    pub source: Option<Source>,
}

/// How a reader gets the same queue. Its code is Rust, with the placeholders of a report's `recipe`.
pub struct Source {
    /// `None` for the standard library.
    pub package: Option<&'static str>,
    /// The package's version. A built-in queue's is in croupier's own lock file.
    pub version: Option<&'static str>,
    /// The pattern that a constructor's result is bound to.
    pub ends: &'static str,
    /// The constructor that takes a capacity.
    pub bounded: &'static str,
    /// The one that takes none, if it has one.
    pub unbounded: Option<&'static str>,
    /// The two constructors for tasks, if they differ.
    pub for_tasks: Option<(&'static str, Option<&'static str>)>,
    /// Its send and its receive that never wait.
    pub polled: [&'static str; 2],
    /// Those that block. They are never read if it has none.
    pub blocking: [&'static str; 2],
    /// Those for tasks, likewise.
    pub asynchronous: [&'static str; 2],
    /// The same on the ends that threads use, if they differ.
    pub asynchronous_beside_threads: Option<[&'static str; 2]>,
    /// The only send of its unbounded form, if that has its own.
    pub unbounded_send: Option<&'static str>,
    /// What else a user must do, as the end of the sentence that gives the calls.
    pub remark: &'static str,
}

impl Source {
    /// What most channels have in common.
    pub const CHANNEL: Source = Source {
        package: None,
        version: None,
        ends: "(tx, rx)",
        bounded: "",
        unbounded: None,
        for_tasks: None,
        polled: ["tx.try_send(item)", "rx.try_recv()"],
        blocking: ["tx.send(item)", "rx.recv()"],
        asynchronous: ["tx.send(item).await", "rx.recv().await"],
        asynchronous_beside_threads: None,
        unbounded_send: None,
        remark: "",
    };

    /// The same for a queue that is one shared value.
    pub const QUEUE: Source =
        Source { ends: "queue", polled: ["queue.push(item)", "queue.pop()"], ..Source::CHANNEL };
}
