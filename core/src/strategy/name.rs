//! How strategies are spelled: `QUEUE/WAIT`, with `#2` for a second copy.

use super::wait::{self, ADAPTIVE, Policy};

pub const DEFAULT_STRATEGY: &str = "array/adaptive";
pub const DEFAULT_BASELINE: &str = "mutex/condvar";

/// What the second half of a strategy's name stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum WaitKind {
    /// The calls that never wait, with one of our policies after each that fails.
    Polled(&'static Policy),
    /// `condvar`: the monitor, which only the standard mutex has.
    Monitor,
    /// `recv`: the channel's own blocking calls.
    Blocking,
    /// `async`: the channel's own futures.
    Async,
}

impl WaitKind {
    /// What a bare queue name means.
    pub const DEFAULT: WaitKind = WaitKind::Polled(&ADAPTIVE);

    /// The wait of a strategy. `None` for a pattern, or for a wait that only another release has.
    pub fn of(strategy: &str) -> Option<WaitKind> {
        let polled = wait::ALL.into_iter().map(WaitKind::Polled);
        let mut all = polled.chain([WaitKind::Monitor, WaitKind::Blocking, WaitKind::Async]);
        all.find(|kind| kind.name() == wait_of(strategy))
    }

    pub fn name(self) -> &'static str {
        match self {
            WaitKind::Polled(policy) => policy.name,
            WaitKind::Monitor => "condvar",
            WaitKind::Blocking => "recv",
            WaitKind::Async => "async",
        }
    }

    /// What the wait trades, in a line.
    pub fn about(self) -> &'static str {
        match self {
            WaitKind::Polled(policy) => policy.about,
            WaitKind::Monitor => "the textbook monitor: free when idle, a system call for each wake-up",
            WaitKind::Blocking => "the channel's own blocking calls",
            WaitKind::Async => "the channel's own futures, as tasks on tokio with a worker for each core",
        }
    }

    /// How threads wait wherever the queue's own calls cannot, as for a length.
    pub fn policy(self) -> &'static Policy {
        match self {
            WaitKind::Polled(policy) => policy,
            _ => &ADAPTIVE,
        }
    }

    /// Whether the waiting is the channel's, so that two channels with this wait share nothing.
    pub fn is_the_channels_own(self) -> bool {
        matches!(self, WaitKind::Blocking | WaitKind::Async)
    }
}

fn without_copy(name: &str) -> &str {
    match name.rsplit_once('#') {
        Some((plain, copy)) if copy.parse::<u16>().is_ok() => plain,
        _ => name,
    }
}

pub fn queue_of(name: &str) -> &str {
    without_copy(name).split('/').next().unwrap_or(name)
}

/// The second half as text, to print or to match a pattern. To ask what it means, use [`WaitKind::of`].
/// A bare queue name means its default wait, and a bare `all` every wait.
pub fn wait_of(name: &str) -> &str {
    match without_copy(name).split_once('/') {
        Some((_, wait)) => wait,
        None if name == "all" => "all",
        None => WaitKind::DEFAULT.name(),
    }
}

/// Whether `pattern`, which may have `all` for either half, covers the strategy `name`.
pub fn covers(pattern: &str, name: &str) -> bool {
    [queue_of, wait_of].iter().all(|half| half(pattern) == "all" || half(pattern) == half(name))
}

pub fn is_pattern(name: &str) -> bool {
    [queue_of(name), wait_of(name)].contains(&"all")
}
