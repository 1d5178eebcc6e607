//! Systems without pinning or per-thread accounting.

use super::Usage;

const NO_PINNING: &str = "pinning threads needs Linux";

pub fn name() -> String {
    std::env::consts::OS.into()
}

pub fn cpu_model() -> Option<String> {
    None
}

pub fn allowed_cpus() -> Result<Vec<usize>, String> {
    Err(NO_PINNING.into())
}

pub fn pin_this_thread(_cpus: &[usize]) -> Result<(), String> {
    Err(NO_PINNING.into())
}

pub fn thread_cpu_ns() -> Option<u64> {
    None
}

pub fn thread_usage() -> Option<Usage> {
    None
}
