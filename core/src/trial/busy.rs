//! Runs the threads of `--busy`, which compete with a trial for the CPUs.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use crate::threads::{Gate, STACK_BYTES, ThreadError, catch_panic, refused};

/// Runs `play` while `count` threads only burn CPU, as other programs would.
pub fn beside_busy_threads(
    count: usize,
    play: &dyn Fn() -> Result<(), ThreadError>,
) -> Result<(), ThreadError> {
    // Relaxed: it carries no data.
    let is_over = AtomicBool::new(false);
    let gate = Gate::new(count + 1);
    thread::scope(|scope| {
        let burn = || {
            let _ = gate.pass();
            // With no spin hint, which would tell a hypervisor that this thread is only waiting.
            while !is_over.load(Relaxed) {
                std::hint::black_box(());
            }
        };
        let start = |_| {
            thread::Builder::new()
                .name("busy".into())
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, burn)
                .map(drop)
        };
        let started = (0..count).try_for_each(start).map_err(|error| refused("a busy thread", error));
        let result = started.and_then(|()| Ok(gate.pass()?)).and_then(|()| catch_panic(&mut || play()));
        gate.close();
        is_over.store(true, Relaxed);
        result
    })
}
