//! Plays a trial on async tasks, in a tokio runtime of its own that has a worker thread for each core.

use std::{
    cell::Cell,
    future::poll_fn,
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    task::Poll,
    time::Duration,
};

use tokio::{runtime, sync::Barrier};

use super::state::TrialState;
use crate::{
    catalog::Fit,
    clock::{SchedulerReading, ticks_since},
    os::{self, usable_cores},
    threads::{ThreadError, catch_panic, refused},
    workload::{
        Part,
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
    let shared_state = state.clone();
    let clock = state.gate.clock;
    let runtime = runtime::Builder::new_multi_thread()
        .worker_threads(usable_cores())
        .enable_time()
        .on_thread_start(move || {
            let (switches, reading) = (os::thread_switches(), SchedulerReading::take(clock));
            AT_START.set((os::thread_cpu_ns(), reading, os::thread_ticks(), switches));
        })
        .on_thread_stop(move || {
            let (cpu_ns, reading, ticks, switches) = AT_START.get();
            let cpu_ns = os::thread_cpu_ns().zip(cpu_ns).map(|(after, before)| after - before);
            let thread_time = || {
                let (start, end) = reading.zip(SchedulerReading::take(clock))?;
                Some(start.account(&end, end.at_ns.saturating_sub(start.at_ns), cpu_ns?, ticks_since(ticks)?))
            };
            shared_state.add_usage(cpu_ns, thread_time(), switches);
        })
        .build()
        .map_err(|error| refused("tokio's workers", error))?;

    let start = Arc::new(Barrier::new(case.threads()));
    let (finish, finished) = mpsc::channel::<()>();
    let mut tasks = Vec::new();
    for (index, lanes) in tables.iter().enumerate() {
        for task in 0..case.roles().threads {
            let state = state.clone();
            let lanes = lanes.clone();
            let start = start.clone();
            let finish = finish.clone();
            let mut meter = Box::new(state.meter(index, task));
            let batch_caller = fit.batch_caller(&case);
            tasks.push(runtime.spawn(async move {
                let load = match state.tables[index].table.part(task, &mut meter) {
                    Part::Load(load) => Scripted { batch_caller, ..load },
                    // This cannot happen, since no asynchronous strategy fits a game.
                    Part::Game { .. } => return None,
                };
                start.wait().await;
                meter.began_ns = state.gate.open_now();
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
    while finished.recv_timeout(CANCEL_CHECK_GAP) == Err(RecvTimeoutError::Timeout) {
        if state.gate.is_closed() {
            return Ok(());
        }
    }
    // The histograms are added up on this thread, so that the work does not count as the runtime's CPU time.
    for (index, meter) in tasks.into_iter().filter_map(|task| runtime.block_on(task).ok()?) {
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
