//! Reads from /sys where each CPU lies.

use std::collections::HashMap;

use super::system_files::SystemFiles;
use crate::os::topology::Place;

const CPUS: &str = "/sys/devices/system/cpu";
/// Capacities run up to 1,024, and those this close are of one design at slightly different clocks.
const CAPACITY_STEP: usize = 128;

impl SystemFiles<'_> {
    pub fn places(&self) -> HashMap<usize, Place> {
        let efficient = self.cpu_list("/sys/devices/cpu_atom/cpus");
        let place = |cpu| Some((cpu, self.place(cpu, efficient.contains(&cpu))?));
        self.numbered(CPUS, "cpu").into_iter().filter_map(place).collect()
    }

    /// `is_efficient` marks the slower cores of an Intel hybrid, for which older kernels give no capacity.
    fn place(&self, cpu: usize, is_efficient: bool) -> Option<Place> {
        let folder = format!("{CPUS}/cpu{cpu}");
        let number = |file: &str| self.read(format!("{folder}/{file}"))?.trim().parse::<usize>().ok();
        let lowest = |file: &str| self.cpu_list(&format!("{folder}/{file}")).first().copied();
        let cache = |index| {
            Some((
                number(&format!("cache/index{index}/level"))?,
                lowest(&format!("cache/index{index}/shared_cpu_list"))?,
            ))
        };
        let last_level =
            self.numbered(&format!("{folder}/cache"), "index").into_iter().filter_map(cache).max();
        let node = self.numbered(&folder, "node").pop().unwrap_or(0);
        let kind = number("cpu_capacity").map_or(1, |capacity| capacity.div_ceil(CAPACITY_STEP));
        Some(Place {
            core: lowest("topology/thread_siblings_list")?,
            cache: last_level.map_or(0, |(_, lowest)| lowest),
            node: (node, number("topology/physical_package_id").unwrap_or(0)),
            kind: if is_efficient { 0 } else { kind },
        })
    }

    /// Reads a list such as `0-3,8`.
    fn cpu_list(&self, file: &str) -> Vec<usize> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            Some(first.parse().ok()?..=last.parse().ok()?)
        };
        self.read(file).unwrap_or_default().trim().split(',').filter_map(range).flatten().collect()
    }
}
