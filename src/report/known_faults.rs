//! The faults that the audit finds in the built-in crates. A test in CI holds this list to the audit.
//!
//! It goes by package and version, so it also speaks for a report that another build saved.

use croupier_core::strategy::name::Callers;

use super::Description;

/// A kind of call that a channel may have, beyond those that never wait.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallKind {
    /// Those that wait for a limited time.
    Timed,
    /// Its futures.
    Async,
}

/// One bug in one version of a crate.
#[derive(Debug, PartialEq)]
pub struct KnownFault {
    /// The crate's name.
    pub package: &'static str,
    /// The version that was audited. Nothing is said of any other.
    pub version: &'static str,
    /// The calls without which it cannot happen.
    pub calls: CallKind,
    /// The kinds of fault as which the audit reports it.
    pub kinds: &'static [&'static str],
    /// What goes wrong, as a clause.
    pub effect: &'static str,
}

const DROPS_A_WAKER_UNDER_ITS_LOCK: &str =
    "a poll with a new waker deadlocks if the old one owned the last receiver";

/// Each was also shown by a program that does not use croupier.
pub const KNOWN_FAULTS: &[KnownFault] = &[
    KnownFault {
        package: "async-channel",
        version: "2.5.0",
        calls: CallKind::Async,
        kinds: &["never-returns"],
        effect: DROPS_A_WAKER_UNDER_ITS_LOCK,
    },
    KnownFault {
        package: "crossfire",
        version: "3.1.22",
        calls: CallKind::Async,
        kinds: &["grows"],
        effect: "a send that waits behind another takes more memory at each poll with a new waker",
    },
    KnownFault {
        package: "crossfire",
        version: "3.1.22",
        calls: CallKind::Timed,
        kinds: &["early-timeout"],
        effect: "recv_timeout(Duration::MAX) times out at once",
    },
    KnownFault {
        package: "flume",
        version: "0.12.0",
        calls: CallKind::Async,
        kinds: &["reordered", "never-woken", "hangs-after-close"],
        effect: "beside a pending recv_async, another receiver can get items out of order, or never wake",
    },
    KnownFault {
        package: "flume",
        version: "0.12.0",
        calls: CallKind::Async,
        kinds: &["grows"],
        effect: "a receive whose item another receiver took uses more memory at each later poll",
    },
    KnownFault {
        package: "flume",
        version: "0.12.0",
        calls: CallKind::Async,
        kinds: &["never-returns"],
        effect: DROPS_A_WAKER_UNDER_ITS_LOCK,
    },
    KnownFault {
        package: "kanal",
        version: "0.1.1",
        calls: CallKind::Async,
        kinds: &["never-woken", "hangs-after-close"],
        effect: "a send that is polled again with a new waker is never woken",
    },
    KnownFault {
        package: "kanal",
        version: "0.1.1",
        calls: CallKind::Timed,
        kinds: &["leaked"],
        effect: "a send_timeout that times out leaks its item",
    },
    KnownFault {
        package: "kanal",
        version: "0.1.1",
        calls: CallKind::Timed,
        kinds: &["panic"],
        effect: "recv_timeout(Duration::MAX) panics",
    },
    KnownFault {
        package: "thingbuf",
        version: "0.1.6",
        calls: CallKind::Timed,
        kinds: &["crash", "never-returns"],
        effect: "a send_timeout that times out can hang other senders, or corrupt memory",
    },
    KnownFault {
        package: "thingbuf",
        version: "0.1.6",
        calls: CallKind::Async,
        kinds: &["never-woken"],
        effect: "a send that is cancelled after its wake-up leaves the next sender asleep",
    },
    KnownFault {
        package: "thingbuf",
        version: "0.1.6",
        calls: CallKind::Async,
        kinds: &["never-returns"],
        effect: DROPS_A_WAKER_UNDER_ITS_LOCK,
    },
];

impl CallKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            CallKind::Timed => "timed",
            CallKind::Async => "async",
        }
    }
}

impl KnownFault {
    /// Whether it is in the calls that a strategy makes.
    pub fn affects(&self, strategy: &str) -> bool {
        self.calls == CallKind::Async && Callers::of(strategy) != Callers::Threads
    }
}

impl Description {
    /// Those of its crate, in any calls.
    pub fn known_faults(&self) -> impl Iterator<Item = &'static KnownFault> {
        KNOWN_FAULTS.iter().filter(|fault| {
            self.package
                .as_ref()
                .is_some_and(|used| used.name == fault.package && used.version == fault.version)
        })
    }
}
