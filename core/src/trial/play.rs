//! Plays one trial: it opens the queues, starts and pins each table's threads, and waits for them to end.

use std::{cell::RefCell, ops::Range, sync::Arc};

use super::{busy::beside_busy_threads, placement, state::TrialState};
use crate::{
    catalog::Fit,
    os,
    spec::Pin,
    threads::{STACK_BYTES, ThreadError, catch_panic, refused, run_table},
    workload::{Case, Instruments, Part},
};

/// Plays the trial on threads, or on tasks if the strategy is asynchronous. The measurements, and the first
/// failure of any table, are left in `state`.
pub fn play(state: &Arc<TrialState>, fit: &Fit) -> Result<(), ThreadError> {
    let case = state.case;
    let play = || {
        #[cfg(feature = "tokio")]
        if let crate::plugin::flavour::Opener::Tasks(open) = fit.flavour.opener {
            let open = |_| open(case.size(), &case.layouts(), fit.room == crate::catalog::Room::Held);
            let lanes = state.tables.iter().map(open).collect::<Result<Vec<_>, _>>()?;
            return super::tasks::play(state, fit, &lanes);
        }
        for _ in &state.tables {
            state.add_lanes(fit.open(&case)?);
        }
        play_on_threads(state, fit, 0..case.roles().threads)
    };
    let result = catch_panic(&mut || beside_busy_threads(case.busy, &play));
    state.drop_lanes();
    result
}

/// Plays these `parts` of each table, whose lanes are open.
pub fn play_on_threads(state: &TrialState, fit: &Fit, parts: Range<usize>) -> Result<(), ThreadError> {
    let allowed_cpus = match state.case.pin {
        Pin::None => os::allowed_cpus().unwrap_or_default(),
        _ => os::allowed_cpus()?,
    };
    // Each thread of the pool becomes the first thread of one table. A broadcast, unlike a parallel iterator,
    // is sure to run them all at once.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(state.tables.len()).stack_size(STACK_BYTES);
    let play_own_table = |context: rayon::BroadcastContext| {
        play_table(state, context.index(), parts.clone(), fit, &allowed_cpus)
    };
    pool.build_scoped(|thread| thread.run(), |pool| drop(pool.broadcast(play_own_table)))
        .map_err(|error| refused("a table's first thread", error))
}

fn play_table(state: &TrialState, table: usize, parts: Range<usize>, fit: &Fit, allowed_cpus: &[usize]) {
    let lanes = state.lanes_of(table);
    let fail = |error: &ThreadError| state.fail(table, error);
    let play_part = |thread| {
        pin(&state.case, allowed_cpus, table, thread)?;
        let mut meter = state.meter(table, thread);
        let watcher = state.watcher(table, thread).map(RefCell::new);
        let switches = os::thread_switches();
        let mut part = state.tables[table].table.part(thread, &mut meter);
        if let Part::Load(load) = &mut part {
            load.batch_caller = fit.batch_caller(&state.case);
        }
        let instruments = Instruments { meter: &mut meter, watcher: watcher.as_ref() };
        let result = lanes.play(part, &state.case, thread, &state.gate, instruments, &fail);
        let thread_time = meter.thread_time();
        state.finish(table, thread, meter.ended_ns);
        state.add_usage(meter.cpu_ns(), thread_time, switches);
        state.add_up(table, meter);
        if let Some(watcher) = watcher {
            state.add_watcher(table, thread, watcher.into_inner());
        }
        result
    };
    // The result is not needed, because `fail` has already recorded any failure.
    let _ = run_table(parts.len(), &|index| play_part(parts.start + index), &fail);
}

/// Puts the calling thread on the CPUs that `--pin` gives it.
fn pin(case: &Case, allowed_cpus: &[usize], table: usize, thread: usize) -> anyhow::Result<()> {
    if let Some(cpus) = placement::cpus(case, allowed_cpus, table, thread) {
        os::pin_this_thread(cpus)?;
    } else if case.threads() <= allowed_cpus.len() {
        // An unpinned thread starts on a core of its own, and is then free to move. Two threads that started
        // on one core could share it for a whole trial, with another core idle.
        os::pin_this_thread([allowed_cpus[table * case.roles().threads + thread]])?;
        os::pin_this_thread(allowed_cpus)?;
    }
    Ok(())
}
