//! Lets a thread that makes a series of untimed calls into a queue show its watcher that they are returning, so that
//! many slow calls are not taken for one that hangs.

use std::{
    cell::OnceCell,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use super::blame::in_queue;

thread_local!(static PULSE: OnceCell<Arc<Pulse>> = const { OnceCell::new() });

/// Shared by a watcher and its threads. Relaxed: neither field publishes other data.
#[derive(Default)]
pub struct Pulse {
    beats: AtomicU64,
    is_stopped: AtomicBool,
}

impl Pulse {
    /// Counts the calling thread's beats here, for the rest of its life.
    pub fn attach(self: &Arc<Pulse>) {
        PULSE.with(|pulse| _ = pulse.set(self.clone()));
    }

    pub fn beats(&self) -> u64 {
        self.beats.load(Relaxed)
    }

    /// Asks the threads to cut their series short.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }
}

/// Goes between two calls. Returns false if this thread's watcher wants no more of them.
pub fn beat() -> bool {
    PULSE.with(|pulse| {
        pulse.get().is_none_or(|pulse| {
            pulse.beats.fetch_add(1, Relaxed);
            !pulse.is_stopped.load(Relaxed)
        })
    })
}

/// Drops a channel's ends one at a time, since each drop is a call.
pub fn drop_each<End>(ends: impl IntoIterator<Item = End>) {
    for end in ends {
        beat();
        in_queue!(drop(end));
    }
    beat();
}
