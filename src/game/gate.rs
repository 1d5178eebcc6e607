use std::sync::{
    Condvar, Mutex,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use crate::{strategy::Closed, sync::unpoisoned};

/// The start signal. Unlike a `Barrier` it can be closed, so that threads are released when
/// another never arrives.
///
/// Its atomics are Relaxed: they time the start and carry no data.
pub struct Gate {
    threads: usize,
    arrived: Mutex<usize>,
    all_arrived: Condvar,
    awake: AtomicUsize,
    closed: AtomicBool,
}

impl Gate {
    pub fn new(threads: usize) -> Gate {
        Gate {
            threads,
            arrived: Mutex::new(0),
            all_arrived: Condvar::new(),
            awake: AtomicUsize::new(0),
            closed: AtomicBool::new(false),
        }
    }

    /// Returns once every thread has arrived and woken again, which keeps the wake-ups out of a
    /// timed span.
    pub fn pass(&self) -> Result<(), Closed> {
        let mut arrived = unpoisoned(self.arrived.lock());
        *arrived += 1;
        if *arrived == self.threads {
            self.all_arrived.notify_all();
        }
        let held = |arrived: &mut usize| *arrived < self.threads && !self.closed.load(Relaxed);
        drop(self.all_arrived.wait_while(arrived, held));
        self.awake.fetch_add(1, Relaxed);
        while !self.closed.load(Relaxed) {
            if self.is_open() {
                return Ok(());
            }
            std::thread::yield_now();
        }
        Err(Closed)
    }

    pub fn is_open(&self) -> bool {
        self.awake.load(Relaxed) == self.threads
    }

    pub fn close(&self) {
        let _arrived = self.arrived.lock();
        self.closed.store(true, Relaxed);
        self.all_arrived.notify_all();
    }
}
