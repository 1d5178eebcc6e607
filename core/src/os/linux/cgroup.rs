//! Reads CPU quotas and memory limits from either version of cgroups. A limit on any group above ours binds
//! us too.

use std::path::{Path, PathBuf};

use super::system_files::{SystemFiles, number_after};

impl SystemFiles<'_> {
    /// The tightest quota, in CPUs.
    pub fn cpu_quota(&self) -> Option<f64> {
        let quota = |group: &PathBuf| {
            let read = |file| self.read(group.join(file));
            let pair = read("cpu.max")
                .or_else(|| Some(format!("{} {}", read("cpu.cfs_quota_us")?, read("cpu.cfs_period_us")?)))?;
            // No limit is `max` or -1, and neither parses.
            let mut numbers =
                pair.split_whitespace().map(|word| word.parse::<u64>().ok().filter(|&us| us > 0));
            let quota_us = numbers.next()??;
            let period_us = numbers.next()??;
            Some(quota_us as f64 / period_us as f64)
        };
        self.groups("cpu").iter().filter_map(quota).min_by(f64::total_cmp)
    }

    pub fn memory_bytes(&self) -> Option<u64> {
        let machine = number_after(&self.read("/proc/meminfo")?, "MemTotal:")?.saturating_mul(1_024);
        let files = |group: PathBuf| ["memory.max", "memory.limit_in_bytes"].map(|file| group.join(file));
        let files = self.groups("memory").into_iter().flat_map(files);
        files.filter_map(|file| self.read(file)?.trim().parse().ok()).chain([machine]).min()
    }

    /// For how long each group has been held back, summed over CPUs.
    pub fn throttled_ns(&self) -> Vec<u64> {
        let total = |file: PathBuf| {
            let stat = self.read(file)?;
            let from_v2 = number_after(&stat, "throttled_usec").map(|us| us.saturating_mul(1_000));
            from_v2.or_else(|| number_after(&stat, "throttled_time"))
        };
        // The local file also counts the quotas of groups that a container cannot see.
        let files = |group: PathBuf| ["cpu.stat", "cpu.stat.local"].map(|file| group.join(file));
        self.groups("cpu").into_iter().flat_map(files).filter_map(total).collect()
    }

    /// The folders of our group for this `controller` and of those above it, as far as they are mounted.
    fn groups(&self, controller: &str) -> Vec<PathBuf> {
        let [groups, mounts] =
            ["/proc/self/cgroup", "/proc/self/mountinfo"].map(|file| self.read(file).unwrap_or_default());
        let has_controller = |list: &str| list.split(',').any(|listed| listed == controller);
        let groups = || groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let v1 = groups().find(|(controllers, _)| has_controller(controllers));
        let Some((_, ours)) = v1.or_else(|| groups().find(|(controllers, _)| controllers.is_empty())) else {
            return Vec::new();
        };
        let folders = |mount: &str| {
            let (place, kind) = mount.split_once(" - ")?;
            let is_ours = match kind.split(' ').collect::<Vec<_>>()[..] {
                ["cgroup", _, options] => v1.is_some() && has_controller(options),
                ["cgroup2", ..] => v1.is_none(),
                _ => false,
            };
            if !is_ours {
                return None;
            }
            let mut paths = place.split(' ').skip(3).map(unescaped);
            let root = paths.next()?;
            let mounted_at = paths.next()?;
            let below = Path::new(ours).strip_prefix(root).ok()?;
            Some(below.ancestors().map(|group| mounted_at.join(group)).collect::<Vec<_>>())
        };
        mounts.lines().filter_map(folders).max_by_key(Vec::len).unwrap_or_default()
    }
}

fn unescaped(path: &str) -> PathBuf {
    path.replace(r"\040", " ").replace(r"\134", r"\").into()
}
