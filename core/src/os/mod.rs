//! Offers the same questions and requests to the operating system on every platform.

mod cpus;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod other;
pub mod topology;

pub use cpus::{cores, usable_cores, within_quota};
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(target_os = "linux"))]
pub use other::*;

/// Asks the kernel to run a memory fence on every thread of the process, with `membarrier`.
#[cfg(target_os = "linux")]
pub mod kernel {
    use std::sync::LazyLock;

    use rustix::thread::{MembarrierCommand, membarrier};

    pub fn offers_fences() -> bool {
        static REGISTERED: LazyLock<bool> = LazyLock::new(|| {
            membarrier(MembarrierCommand::RegisterPrivateExpedited).is_ok() && fence_every_thread()
        });
        *REGISTERED
    }

    pub fn fence_every_thread() -> bool {
        membarrier(MembarrierCommand::PrivateExpedited).is_ok()
    }
}

#[cfg(not(target_os = "linux"))]
pub mod kernel {
    pub fn offers_fences() -> bool {
        false
    }

    pub fn fence_every_thread() -> bool {
        false
    }
}

/// The unit in which Linux shows how each CPU's time was spent.
pub const TICK_NS: u64 = 10_000_000;

/// A number that `cpu` shares only with its SMT siblings.
pub fn core_of(cpu: usize) -> usize {
    place_of(cpu).core
}

/// A limit that was put on this process's memory, and the shell's command for it.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct MemoryLimit {
    pub bytes: u64,
    pub command: &'static str,
}

impl std::fmt::Display for MemoryLimit {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "`{}` allows a process {} MiB", self.command, self.bytes >> 20)
    }
}

/// How the scheduler has treated one thread so far.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct SchedulerStats {
    pub is_runnable: bool,
    pub cpu_ns: u64,
    /// How often it has been given a core.
    pub turns: u64,
}

/// Running totals of where the time of some CPUs has gone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CpuTimes {
    /// Used by every program, this one among them.
    pub programs_ns: u64,
    pub ours_ns: u64,
    pub stolen_ns: u64,
    /// One total for each cgroup that could hold this process back.
    pub throttled_ns: Vec<u64>,
}

/// Counts the times that one thread has left its core.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Switches {
    /// It went to sleep.
    pub voluntary: u64,
    /// It was preempted, or it yielded to another thread.
    pub involuntary: u64,
}

/// One thread's CPU time as the kernel samples it, a whole timer tick at a time.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Ticks {
    pub user_ns: u64,
    pub kernel_ns: u64,
}

/// How long this thread has waited for a core. It opens a file, so keep it out of what is timed.
pub fn thread_queued_ns() -> Option<u64> {
    RunQueue::open()?.waited_ns()
}
