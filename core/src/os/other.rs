//! Stands in on systems other than Linux, where there is no pinning or per-thread accounting.

use std::process::Command;

use anyhow::{Result, bail};

use super::{CpuTimes, MemoryLimit, SchedulerStats, Switches, Ticks};
use crate::os::topology::Place;

const NO_PINNING: &str = "pinning threads needs Linux";

pub fn name() -> String {
    std::env::consts::OS.into()
}

pub fn cpu_model() -> Option<String> {
    const PROCESSOR: &str = r"HKLM\HARDWARE\DESCRIPTION\System\CentralProcessor\0";
    let (program, args): (_, &[_]) = match std::env::consts::OS {
        "windows" => ("reg", &["query", PROCESSOR, "/v", "ProcessorNameString"]),
        "macos" => ("/usr/sbin/sysctl", &["-n", "machdep.cpu.brand_string"]),
        _ => ("/sbin/sysctl", &["-n", "hw.model"]),
    };
    let output = Command::new(program).args(args).output().ok().filter(|output| output.status.success())?;
    // The registry's answer gives the value after its type.
    let name = String::from_utf8_lossy(&output.stdout).rsplit("REG_SZ").next()?.trim().to_owned();
    (!name.is_empty()).then_some(name)
}

pub fn keeps_time_by_counter() -> bool {
    false
}

pub fn cpu_quota() -> Option<f64> {
    None
}

pub fn memory_bytes() -> Option<u64> {
    None
}

#[cfg(unix)]
pub fn resident_bytes(_process: u32) -> Option<u64> {
    None
}

#[cfg(unix)]
pub fn die_with_parent() {}

pub fn thread_id() -> Option<u32> {
    None
}

pub fn scheduled(_thread: u32) -> Option<SchedulerStats> {
    None
}

pub fn sleep_precisely(time: std::time::Duration) {
    std::thread::sleep(time);
}

pub fn place_of(cpu: usize) -> Place {
    Place { core: cpu, ..Place::default() }
}

pub fn memory_limit() -> Option<MemoryLimit> {
    None
}

pub struct RunQueue;

impl RunQueue {
    pub fn open() -> Option<RunQueue> {
        None
    }

    pub fn waited_ns(&self) -> Option<u64> {
        None
    }
}

pub fn allowed_cpus() -> Result<Vec<usize>> {
    bail!(NO_PINNING)
}

pub fn pin_this_thread(_cpus: impl AsRef<[usize]>) -> Result<()> {
    bail!(NO_PINNING)
}

pub fn current_cpu() -> Option<usize> {
    None
}

pub fn move_to_another_cpu(_suits: &dyn Fn(usize) -> bool) {}

/// The CPU time that this thread has used.
pub fn thread_cpu_ns() -> Option<u64> {
    None
}

pub fn process_cpu_ns() -> Option<u64> {
    None
}

pub fn thread_switches() -> Option<Switches> {
    None
}

pub fn thread_ticks() -> Option<Ticks> {
    None
}

pub fn spent_on(_cpus: &[usize]) -> Option<CpuTimes> {
    None
}

pub fn own_data_bytes() -> Option<u64> {
    None
}

pub fn own_resident_bytes() -> Option<u64> {
    None
}
