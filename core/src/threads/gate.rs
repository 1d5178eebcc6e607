//! Holds a trial's threads at the start until all of them are ready.

use std::sync::{
    OnceLock,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use super::Closed;
use crate::{clock::Clock, os::cores};

/// A barrier that also records when it opened. Unlike `std::sync::Barrier` it can be closed,
/// which releases the waiting threads if another never arrives.
pub struct Gate {
    threads: usize,
    /// Set when every thread can have a core, so that none needs to sleep.
    yields_instead_of_sleeping: bool,
    arrived: AtomicUsize,
    /// Set when the last thread arrives. It is not a condition variable, whose sleepers would each
    /// wait for the lock behind every thread that is already awake.
    signal: OnceLock<()>,
    awake: AtomicUsize,
    /// This counts as progress, because thousands of threads can take seconds to get through.
    passed: AtomicUsize,
    pub clock: Clock,
    opened_ns: OnceLock<u64>,
    closed: AtomicBool,
}

impl Gate {
    pub fn new(threads: usize) -> Gate {
        Gate {
            threads,
            yields_instead_of_sleeping: threads <= cores(),
            arrived: 0.into(),
            signal: OnceLock::new(),
            awake: 0.into(),
            passed: 0.into(),
            clock: Clock::start(),
            opened_ns: OnceLock::new(),
            closed: false.into(),
        }
    }

    /// Returns once every thread has arrived and woken again, which keeps the wake-ups out of a
    /// timed span.
    pub fn pass(&self) -> Result<(), Closed> {
        self.pass_with(&mut || ())
    }

    /// As `pass`. It calls `when_awake` after the thread's last sleep, and before the timed span begins.
    pub fn pass_with(&self, when_awake: &mut dyn FnMut()) -> Result<(), Closed> {
        if self.arrived.fetch_add(1, Relaxed) + 1 == self.threads {
            self.signal.get_or_init(|| ());
        }
        // A virtual machine tends to wake a sleeper on its waker's core, and to leave it there.
        while self.yields_instead_of_sleeping && self.signal.get().is_none() {
            std::thread::yield_now();
        }
        self.signal.wait();
        when_awake();
        if self.awake.fetch_add(1, Relaxed) + 1 == self.threads {
            self.open_now();
        }
        while !self.closed.load(Relaxed) {
            if self.is_open() {
                self.passed.fetch_add(1, Relaxed);
                return Ok(());
            }
            std::thread::yield_now();
        }
        Err(Closed)
    }

    /// Counts in `tasks` that are ready, and that cannot block here. They go on once the gate is open.
    pub fn admit(&self, tasks: usize) {
        if self.arrived.fetch_add(tasks, Relaxed) + tasks == self.threads {
            self.signal.get_or_init(|| ());
        }
        if self.awake.fetch_add(tasks, Relaxed) + tasks == self.threads {
            self.open_now();
        }
    }

    /// Begins the timed span, unless it has begun already. Returns when it began.
    fn open_now(&self) -> u64 {
        *self.opened_ns.get_or_init(|| self.clock.now())
    }

    /// When the timed span began, or 0 if it has not.
    pub fn opened_ns(&self) -> u64 {
        self.opened_ns.get().copied().unwrap_or(0)
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Relaxed)
    }

    pub fn is_open(&self) -> bool {
        self.opened_ns.get().is_some()
    }

    /// Returns a count that rises while threads are arriving, waking and passing.
    pub fn progress(&self) -> u64 {
        (self.arrived.load(Relaxed) + self.awake.load(Relaxed) + self.passed.load(Relaxed)) as u64
    }

    pub fn close(&self) {
        self.closed.store(true, Relaxed);
        self.signal.get_or_init(|| ());
    }
}
