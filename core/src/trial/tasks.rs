//! Plays a trial that has async tasks, in a tokio runtime of its own. One side may be threads.

use std::{cell::Cell, future::poll_fn, ops::Range, sync::Arc, task::Poll, thread, time::Duration};

use tokio::{
    runtime::{Builder, Runtime},
    sync::{Barrier, mpsc},
};

use super::{play::play_on_threads, state::TrialState};
use crate::{
    catalog::Fit,
    clock::{SchedulerReading, ticks_since},
    os::{self, usable_cores},
    threads::{ThreadError, catch_panic, refused, run_table},
    workload::{
        Lanes, Part, Roles,
        script::{
            Scripted,
            tasks::{Task, TaskLanes},
        },
    },
};

/// A trial that was called off has its tasks cancelled within this time.
const CANCEL_CHECK_GAP: Duration = Duration::from_millis(100);

/// What the system told of a tokio worker thread when it started.
type AtStart = (Option<u64>, Option<SchedulerReading>, Option<os::Ticks>, Option<os::Switches>);
thread_local!(static AT_START: Cell<AtStart> = const { Cell::new((None, None, None, None)) });

pub fn play(state: &Arc<TrialState>, fit: &Fit, tables: &[Arc<dyn TaskLanes>]) -> Result<(), ThreadError> {
    let case = state.case;
    let Roles { threads: parts, feeders, .. } = case.roles();
    let (tasks, threads) = match fit.wait.callers().are_tasks() {
        [true, true] => return play_tasks(state, fit, tables, 0..parts),
        [true, false] => (0..feeders, feeders..parts),
        _ => (feeders..parts, 0..feeders),
    };
    let beside_tasks = fit.flavour.beside_tasks.expect("a mixed strategy has blocking calls");
    for lanes in tables {
        let blocked = lanes.handles().into_iter().map(|handles| beside_tasks(case.size(), handles));
        state.add_lanes(Lanes {
            one_way: case.layouts().into_iter().zip(blocked).collect(),
            ..Lanes::default()
        });
    }
    let closing = |_: &ThreadError| state.close();
    // A thread is slow to start, and the runtime's CPU time would count while it waited for them.
    let threads_at_the_gate = (threads.len() * tables.len()) as u64;
    let part = |side| match side {
        0 => {
            while state.gate.progress() < threads_at_the_gate && !state.gate.is_closed() {
                thread::yield_now();
            }
            play_tasks(state, fit, tables, tasks.clone())
        }
        _ => play_on_threads(state, fit, threads.clone()),
    };
    run_table(2, &part, &closing)
}

fn note_start(state: &TrialState) {
    let (switches, reading) = (os::thread_switches(), SchedulerReading::take(state.gate.clock));
    AT_START.set((os::thread_cpu_ns(), reading, os::thread_ticks(), switches));
}

/// Adds what this thread of the runtime has used since `note_start`.
fn add_usage(state: &TrialState) {
    let (cpu_ns, reading, ticks, switches) = AT_START.get();
    let cpu_ns = os::thread_cpu_ns().zip(cpu_ns).map(|(after, before)| after - before);
    let thread_time = || {
        let (start, end) = reading.zip(SchedulerReading::take(state.gate.clock))?;
        Some(start.account(&end, end.at_ns.saturating_sub(start.at_ns), cpu_ns?, ticks_since(ticks)?))
    };
    state.add_usage(cpu_ns, thread_time(), switches);
}

fn runtime(state: &Arc<TrialState>) -> Result<Runtime, ThreadError> {
    let mut builder = match state.case.runtime_threads {
        Some(1) => Builder::new_current_thread(),
        _ => Builder::new_multi_thread(),
    };
    let [starting, stopping] = [state.clone(), state.clone()];
    builder.worker_threads(state.case.runtime_threads.unwrap_or_else(usable_cores)).enable_time();
    builder.on_thread_start(move || note_start(&starting)).on_thread_stop(move || add_usage(&stopping));
    builder.build().map_err(|error| refused("tokio's workers", error))
}

/// Plays these `parts` of each table. The tasks have dropped their ends when it returns, however they ended.
fn play_tasks(
    state: &Arc<TrialState>,
    fit: &Fit,
    tables: &[Arc<dyn TaskLanes>],
    parts: Range<usize>,
) -> Result<(), ThreadError> {
    let (case, count, runtime) = (state.case, parts.len() * tables.len(), runtime(state)?);
    let start = Arc::new(Barrier::new(count));
    let (finish, mut finished) = mpsc::channel::<()>(1);
    let mut tasks = Vec::new();
    for (index, lanes) in tables.iter().enumerate() {
        for task in parts.clone() {
            let (state, lanes, start, finish) = (state.clone(), lanes.clone(), start.clone(), finish.clone());
            let mut meter = Box::new(state.meter(index, task));
            let batch_caller = fit.batch_caller(&case);
            tasks.push(runtime.spawn(async move {
                // No strategy with tasks fits a workload that has other parts.
                let Part::Load(load) = state.tables[index].table.part(task, &mut meter) else { return None };
                let load = Scripted { batch_caller, ..load };
                if start.wait().await.is_leader() {
                    state.gate.admit(count);
                }
                while !state.gate.is_open() && !state.gate.is_closed() {
                    thread::yield_now();
                    tokio::task::yield_now().await;
                }
                meter.began_ns = state.gate.opened_ns();
                match catch_task_panic(lanes.play(load, &case, task, &state.gate, &mut meter)).await {
                    Ok(()) | Err(ThreadError::Closed) => state.finish(index, task, meter.ended_ns),
                    Err(error) => state.fail(index, &error),
                }
                drop(finish);
                Some((index, meter))
            }));
        }
    }
    drop(finish);
    let is_the_runtimes_thread = case.runtime_threads == Some(1);
    is_the_runtimes_thread.then(|| note_start(state));
    let has_finished = runtime.block_on(async {
        while tokio::time::timeout(CANCEL_CHECK_GAP, finished.recv()).await.is_err() {
            if state.gate.is_closed() {
                return false;
            }
        }
        true
    });
    is_the_runtimes_thread.then(|| add_usage(state));
    // The histograms are added up only now, so that the work does not count as the runtime's CPU time.
    for (index, meter) in
        tasks.into_iter().filter(|_| has_finished).filter_map(|task| runtime.block_on(task).ok()?)
    {
        state.add_up(index, *meter);
    }
    Ok(())
}

/// Catches a panic on the thread where it happened, since only that thread knows whether the queue caused it.
async fn catch_task_panic(mut task: Task<'_>) -> Result<(), ThreadError> {
    poll_fn(|context| {
        catch_panic(&mut || Ok(task.as_mut().poll(context))).unwrap_or_else(|error| Poll::Ready(Err(error)))
    })
    .await
}
