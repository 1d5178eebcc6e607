//! Runs several tracers at once, each with its workers on a CPU of its own.

use std::{panic::resume_unwind, sync::Mutex, thread};

use croupier_core::{
    os::{self, usable_cores},
    sync::unpoisoned,
};

const MOST_TRACERS: usize = 8;

/// Calls `work` on each of `tasks`, with the CPU to trace on, until it returns false for one.
///
/// Each task has a new thread. A tracer pins itself, and a worker that it started after that would see only one CPU.
pub fn for_each<T: Send>(
    tasks: &mut (dyn Iterator<Item = T> + Send),
    work: &(dyn Fn(T, Option<usize>) -> bool + Sync),
) {
    let cpus = os::allowed_cpus().unwrap_or_default();
    // Audits that run side by side should not all choose the same CPUs, and the scheduler has already spread them.
    let first = cpus.iter().position(|&cpu| Some(cpu) == os::current_cpu()).unwrap_or(0);
    let tasks = Mutex::new(Some(tasks));
    let take_tasks = |tracer: usize| {
        let cpu = cpus.get((first + tracer) % cpus.len().max(1)).copied();
        loop {
            let Some(task) = unpoisoned(tasks.lock()).as_mut().and_then(Iterator::next) else { break };
            if !on_a_new_thread(|| work(task, cpu)).unwrap_or(false) {
                *unpoisoned(tasks.lock()) = None;
            }
        }
    };
    thread::scope(|scope| {
        for tracer in 1..usable_cores().min(MOST_TRACERS) {
            // If the system refuses a thread, the others take its tasks.
            let _ = thread::Builder::new().spawn_scoped(scope, move || take_tasks(tracer));
        }
        take_tasks(0);
    });
}

/// `None` if the system refused the thread.
pub fn on_a_new_thread<R: Send>(work: impl FnOnce() -> R + Send) -> Option<R> {
    thread::scope(|scope| {
        let tracer = thread::Builder::new().name("tracer".into()).spawn_scoped(scope, work).ok()?;
        Some(tracer.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}
