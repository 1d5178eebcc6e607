//! Pinning and per-thread accounting on Linux.

use nix::{
    sched::{CpuSet, sched_getaffinity, sched_setaffinity},
    sys::resource::{UsageWho, getrusage},
    time::ClockId,
    unistd::Pid,
};

use super::Usage;

const THIS_THREAD: Pid = Pid::from_raw(0);

pub fn name() -> String {
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    // What follows the dash is free text, where people put their own names.
    format!("linux {}", release.split('-').next().unwrap_or("")).trim().into()
}

pub fn cpu_model() -> Option<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = info.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().into())
}

/// The CPUs that this thread may run on.
pub fn allowed_cpus() -> Result<Vec<usize>, String> {
    let mask =
        sched_getaffinity(THIS_THREAD).map_err(|error| format!("cannot read the CPU mask: {error}"))?;
    Ok((0..CpuSet::count()).filter(|&cpu| mask.is_set(cpu) == Ok(true)).collect())
}

pub fn pin_this_thread(cpus: &[usize]) -> Result<(), String> {
    let mut mask = CpuSet::new();
    cpus.iter()
        .try_for_each(|&cpu| mask.set(cpu))
        .and_then(|()| sched_setaffinity(THIS_THREAD, &mask))
        .map_err(|error| format!("cannot pin a thread to CPUs {cpus:?}: {error}"))
}

/// From the thread's CPU clock, because `getrusage` lags by up to a tick.
pub fn thread_cpu_ns() -> Option<u64> {
    let time = ClockId::CLOCK_THREAD_CPUTIME_ID.now().ok()?;
    Some(std::time::Duration::from(time).as_nanos() as u64)
}

pub fn thread_usage() -> Option<Usage> {
    let usage = getrusage(UsageWho::RUSAGE_THREAD).ok()?;
    let switches = usage.voluntary_context_switches() + usage.involuntary_context_switches();
    Some(Usage { cpu_ns: thread_cpu_ns()?, context_switches: switches as u64 })
}
