//! Counts the CPUs that this process can use.

/// Counts the CPUs that this thread may use. It prefers the affinity mask, because the standard library's
/// count is capped by any quota.
pub fn cores() -> usize {
    let guess = |_| std::thread::available_parallelism().map_or(1, usize::from);
    super::allowed_cpus().map_or_else(guess, |cpus| cpus.len())
}

/// Counts the threads that can run at once for long: the CPUs, or fewer under a cgroup's quota.
pub fn usable_cores() -> usize {
    within_quota(cores(), super::cpu_quota())
}

pub fn within_quota(cores: usize, quota: Option<f64>) -> usize {
    cores.min(quota.map_or(usize::MAX, |quota| (quota as usize).max(1)))
}
