//! Runs the traced threads of one worker, a turn at a time. Only x86-64 Linux has one.

#[cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")),
    path = "unsupported.rs"
)]
mod linux;

use crate::{interleaving::Point, marks::Mark};
pub use linux::{Machine, Symbols, set_traps};

/// How a turn is run.
pub enum Pace<'a> {
    Free,
    Until(Point),
    /// One instruction at a time, for as long as the thread is in the queue's code.
    Recorded(&'a mut Recording),
}

/// What a thread did in the queue's code during one turn.
#[derive(Default)]
pub struct Recording {
    pub accesses: Vec<Point>,
    /// Those of the longest stretch within one call, which leaves out the harness's own.
    pub instructions: u32,
    pub atomic_updates: u32,
    /// A hash of the addresses of its instructions in the program itself, which differs when a call takes another path.
    pub path: u64,
}

/// What ended a turn.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Marked(Mark),
    /// It yielded or read the clock, as a thread does while it waits.
    Polled,
    /// It used a whole timer tick with no system call, or made very many that do not wait.
    Spun,
    Slept,
    /// It made some other call that the tracer answers, such as waking a thread.
    Called,
    /// It reached the point of `Pace::Until`.
    Reached,
    /// How it would have ended its process, such as `died of SIGSEGV`.
    Crashed(String),
}

/// Whether a thread can be given a turn.
#[derive(Clone, Copy, PartialEq)]
pub enum Alertness {
    Awake,
    /// A turn makes its time run out.
    AsleepUntil(u64),
    Asleep,
}
