//! Asks Linux how the calling thread has spent its time.

use std::{fs::File, os::unix::fs::FileExt, sync::LazyLock, time::Duration};

use nix::{
    sys::resource::{UsageWho, getrusage},
    time::{ClockId, clock_gettime},
};

use crate::os::{Switches, Ticks};

/// Counts this thread's context switches, with one system call.
pub fn thread_switches() -> Option<Switches> {
    // Some sandboxes answer with counts that never rise.
    static ARE_COUNTED: LazyLock<bool> = LazyLock::new(|| {
        let sleeps = || read_switches().map(|switches| switches.voluntary);
        let before = sleeps();
        (0..10).any(|_| {
            std::thread::sleep(Duration::from_micros(200));
            sleeps() > before
        })
    });
    ARE_COUNTED.then(read_switches)?
}

fn read_switches() -> Option<Switches> {
    let usage = getrusage(UsageWho::RUSAGE_THREAD).ok()?;
    Some(Switches {
        voluntary: usage.voluntary_context_switches() as u64,
        involuntary: usage.involuntary_context_switches() as u64,
    })
}

/// Reads what the kernel's timer ticks have charged to this thread. `getrusage` scales these to the thread's CPU
/// time, and calls it all user time if no tick fell, which would bias a sum over short-lived threads.
pub fn thread_ticks() -> Option<Ticks> {
    // The calling thread's CPUCLOCK_VIRT and CPUCLOCK_PROF, as linux/posix-timers.h encodes them.
    const USER: ClockId = ClockId::from_raw(-3);
    const USER_AND_KERNEL: ClockId = ClockId::from_raw(-4);
    let read = |clock| Some(Duration::from(clock_gettime(clock).ok()?).as_nanos() as u64);
    let user_ns = read(USER)?;
    Some(Ticks { user_ns, kernel_ns: read(USER_AND_KERNEL)?.saturating_sub(user_ns) })
}

/// Tells how long the thread that opened it has waited for a core.
pub struct RunQueue(File);

impl RunQueue {
    pub fn open() -> Option<RunQueue> {
        File::open("/proc/thread-self/schedstat").ok().map(RunQueue)
    }

    pub fn waited_ns(&self) -> Option<u64> {
        let mut text = [0; 64];
        let len = self.0.read_at(&mut text, 0).ok()?;
        let mut fields = str::from_utf8(&text[..len]).ok()?.split_whitespace().skip(1);
        let waited_ns = fields.next()?.parse().ok()?;
        // A kernel that keeps no such account says that the thread has had no turn on a core.
        (fields.next()? != "0").then_some(waited_ns)
    }
}
