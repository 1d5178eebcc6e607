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
    /// `thread-to-task`: its blocking calls at the sending end, and its futures at the other.
    ThreadToTask,
    /// `task-to-thread`: the other way round.
    TaskToThread,
}

/// Who calls a channel. A program cannot choose between these, so each gets advice of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Callers {
    Threads,
    Tasks,
    ThreadToTask,
    TaskToThread,
}

impl Callers {
    pub const ALL: [Callers; 4] =
        [Callers::Threads, Callers::Tasks, Callers::ThreadToTask, Callers::TaskToThread];

    pub fn of(strategy: &str) -> Callers {
        WaitKind::of(strategy).map_or(Callers::Threads, WaitKind::callers)
    }

    /// Whether the senders are tasks, and whether the receivers are. In ping-pong those are the client and the server.
    pub fn are_tasks(self) -> [bool; 2] {
        [
            matches!(self, Callers::Tasks | Callers::TaskToThread),
            matches!(self, Callers::Tasks | Callers::ThreadToTask),
        ]
    }

    pub fn title(self) -> &'static str {
        ["Between threads", "Between tasks", "From threads to tasks", "From tasks to threads"][self as usize]
    }
}

impl WaitKind {
    /// What a bare queue name means.
    pub const DEFAULT: WaitKind = WaitKind::Polled(&ADAPTIVE);

    /// The wait of a strategy. `None` for a pattern, or for a wait that only another release has.
    pub fn of(strategy: &str) -> Option<WaitKind> {
        let polled = wait::ALL.into_iter().map(WaitKind::Polled);
        let mut all = polled.chain([
            WaitKind::Monitor,
            WaitKind::Blocking,
            WaitKind::Async,
            WaitKind::ThreadToTask,
            WaitKind::TaskToThread,
        ]);
        all.find(|kind| kind.name() == wait_of(strategy))
    }

    pub fn name(self) -> &'static str {
        match self {
            WaitKind::Polled(policy) => policy.name,
            WaitKind::Monitor => "condvar",
            WaitKind::Blocking => "recv",
            WaitKind::Async => "async",
            WaitKind::ThreadToTask => "thread-to-task",
            WaitKind::TaskToThread => "task-to-thread",
        }
    }

    /// What the wait trades, in a line.
    pub fn about(self) -> &'static str {
        match self {
            WaitKind::Polled(policy) => policy.about,
            WaitKind::Monitor => "the textbook monitor: free when idle, a system call for each wake-up",
            WaitKind::Blocking => "the channel's own blocking calls",
            WaitKind::Async => "the channel's own futures, as tasks on tokio",
            WaitKind::ThreadToTask => "threads send with its blocking call, and tasks on tokio receive",
            WaitKind::TaskToThread => "tasks on tokio send, and threads receive with its blocking call",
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
        !matches!(self, WaitKind::Polled(_) | WaitKind::Monitor)
    }

    pub fn callers(self) -> Callers {
        match self {
            WaitKind::Async => Callers::Tasks,
            WaitKind::ThreadToTask => Callers::ThreadToTask,
            WaitKind::TaskToThread => Callers::TaskToThread,
            _ => Callers::Threads,
        }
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
