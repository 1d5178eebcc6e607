//! Pins threads and accounts for CPU time and memory on Linux.

mod cgroup;
mod cpu_name;
mod places;
mod system_files;
#[cfg(test)]
mod tests;
mod thread_usage;

use std::{collections::HashMap, num::NonZero, sync::LazyLock, time::Duration};

use anyhow::{Result, anyhow};
use rustix::{
    process::{Resource, getrlimit},
    thread::{CpuSet, sched_getaffinity, sched_setaffinity, set_current_timer_slack},
    time::{ClockId, clock_gettime},
};

use self::system_files::{SystemFiles, number_after};
use super::{CpuTimes, MemoryLimit, SchedulerStats, TICK_NS};
use crate::os::topology::{Place, closest_first};

pub use self::thread_usage::{RunQueue, thread_switches, thread_ticks};

pub fn name() -> String {
    let release = SystemFiles::real().read("/proc/sys/kernel/osrelease").unwrap_or_default();
    // What follows the dash is free text, where people put their own names.
    format!("linux {}", release.split('-').next().unwrap_or("")).trim().into()
}

pub fn cpu_model() -> Option<String> {
    SystemFiles::real().cpu_name()
}

/// Whether the kernel trusts the time-stamp counter for its own clock.
pub fn keeps_time_by_counter() -> bool {
    let source = SystemFiles::real().read("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    source.is_some_and(|source| source.trim() == "tsc")
}

/// How many CPUs' worth of time the process's cgroups allow it, if they set a limit.
pub fn cpu_quota() -> Option<f64> {
    SystemFiles::real().cpu_quota()
}

/// The CPUs that this thread may run on, in the order of [`closest_first`].
pub fn allowed_cpus() -> Result<Vec<usize>> {
    let mask = sched_getaffinity(None).map_err(|error| anyhow!("cannot read the CPU mask: {error}"))?;
    Ok(closest_first((0..CpuSet::MAX_CPU).filter(|&cpu| mask.is_set(cpu)).collect(), place_of))
}

pub fn place_of(cpu: usize) -> Place {
    static PLACES: LazyLock<HashMap<usize, Place>> = LazyLock::new(|| SystemFiles::real().places());
    PLACES.get(&cpu).copied().unwrap_or(Place { core: cpu, ..Place::default() })
}

/// Confines this thread to `cpus`, which come from `allowed_cpus`.
pub fn pin_this_thread(cpus: impl AsRef<[usize]>) -> Result<()> {
    let cpus = cpus.as_ref();
    let mut mask = CpuSet::new();
    cpus.iter().for_each(|&cpu| mask.set(cpu));
    sched_setaffinity(None, &mask).map_err(|error| anyhow!("cannot pin a thread to CPUs {cpus:?}: {error}"))
}

pub fn current_cpu() -> Option<usize> {
    Some(rustix::thread::sched_getcpu())
}

/// Moves this thread to the closest CPU that it may use and that `suits`, and leaves it as free as it was.
pub fn move_to_another_cpu(suits: &dyn Fn(usize) -> bool) {
    let Ok(allowed) = allowed_cpus() else { return };
    let here = allowed.iter().position(|&cpu| Some(cpu) == current_cpu()).unwrap_or(0);
    if let Some(&cpu) = allowed[here + 1..].iter().chain(&allowed[..here]).find(|&&cpu| suits(cpu)) {
        // Either may fail if the mask has been changed from outside, which then stands.
        let _ = pin_this_thread([cpu]);
        let _ = pin_this_thread(allowed);
    }
}

/// The tighter of the limits that `ulimit` can put on a process's memory, if either is set.
pub fn memory_limit() -> Option<MemoryLimit> {
    let limit = |(resource, command)| Some(MemoryLimit { bytes: getrlimit(resource).current?, command });
    let limits = [(Resource::As, "ulimit -v"), (Resource::Data, "ulimit -d")];
    limits.into_iter().filter_map(limit).min_by_key(|limit| limit.bytes)
}

/// The machine's memory, or a cgroup's limit if that is lower.
pub fn memory_bytes() -> Option<u64> {
    SystemFiles::real().memory_bytes()
}

pub fn thread_id() -> Option<u32> {
    Some(rustix::thread::gettid().as_raw_nonzero().get() as u32)
}

/// Reads the scheduler's account of one of our threads. `None` once the thread has ended.
pub fn scheduled(thread: u32) -> Option<SchedulerStats> {
    let read = |file| SystemFiles::real().read(format!("/proc/self/task/{thread}/{file}"));
    let stat = read("stat")?;
    let status = read("status")?;
    let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let ticks = |field: usize| fields.get(field)?.parse::<u64>().ok();
    let turns = number_after(&status, "voluntary_ctxt_switches:")?
        + number_after(&status, "nonvoluntary_ctxt_switches:")?;
    Some(SchedulerStats {
        is_runnable: ["R", "D", "T", "t"].contains(&fields[0]),
        cpu_ns: (ticks(11)? + ticks(12)?) * TICK_NS,
        turns,
    })
}

pub fn resident_bytes(process: u32) -> Option<u64> {
    let pages: u64 =
        SystemFiles::real().read(format!("/proc/{process}/statm"))?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}

/// The private memory that this process has mapped for writing, whether or not it has touched it. It allocates nothing.
pub fn own_data_bytes() -> Option<u64> {
    let mut line = [0; 128];
    let len = std::io::Read::read(&mut std::fs::File::open("/proc/self/statm").ok()?, &mut line).ok()?;
    let pages: u64 = str::from_utf8(&line[..len]).ok()?.split(' ').nth(5)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}

/// The memory that this process has touched, files aside. Unlike `resident_bytes` it is exact to a page.
pub fn own_resident_bytes() -> Option<u64> {
    let summary = SystemFiles::real().read("/proc/self/smaps_rollup")?;
    let kibibytes = summary.lines().find_map(|line| line.strip_prefix("Anonymous:"))?;
    Some(kibibytes.trim().trim_end_matches("kB").trim().parse::<u64>().ok()? << 10)
}

/// Has this process die with its parent, even while it is stopped, and be the first to go when memory runs out.
pub fn die_with_parent() {
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
}

/// Sleeps without the 50 us of slack by which the kernel may otherwise put off this thread's timers.
pub fn sleep_precisely(time: Duration) {
    thread_local!(static IS_PRECISE: bool = set_current_timer_slack(NonZero::new(1)).is_ok());
    IS_PRECISE.with(|_| std::thread::sleep(time));
}

fn clock_ns(clock: ClockId) -> Option<u64> {
    Some(Duration::try_from(clock_gettime(clock)).ok()?.as_nanos() as u64)
}

/// The CPU time that this thread has used.
pub fn thread_cpu_ns() -> Option<u64> {
    clock_ns(ClockId::ThreadCPUTime)
}

/// The CPU time that all the threads of this process have used.
pub fn process_cpu_ns() -> Option<u64> {
    clock_ns(ClockId::ProcessCPUTime)
}

pub fn spent_on(cpus: &[usize]) -> Option<CpuTimes> {
    let system_files = SystemFiles::real();
    let throttled_ns = system_files.throttled_ns();
    let [programs_ns, stolen_ns] = system_files.ticks_on(cpus)?.map(|ticks| ticks.saturating_mul(TICK_NS));
    Some(CpuTimes { programs_ns, ours_ns: process_cpu_ns()?, stolen_ns, throttled_ns })
}
