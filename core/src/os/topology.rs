//! Describes how a machine's CPUs lie: which share a core, a cache or a memory node, and which are the faster.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use serde::{Deserialize, Serialize};

/// Where one CPU lies. A core and a cache are named by the lowest CPU that has them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    pub core: usize,
    /// Its last level of cache.
    pub cache: usize,
    /// Its memory node, and then its socket.
    pub node: (usize, usize),
    /// Higher for a faster kind of core.
    pub kind: usize,
}

/// How many of each part the CPUs that the process may use are spread over.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
pub struct Topology {
    /// Memory nodes, or sockets where those are more.
    pub nodes: usize,
    /// Last-level caches.
    pub caches: usize,
    pub physical_cores: usize,
    pub kinds_of_core: usize,
}

impl Topology {
    pub fn of(cpus: &[usize], place_of: impl Fn(usize) -> Place) -> Topology {
        let count = |part: fn(Place) -> (usize, usize)| {
            cpus.iter().map(|&cpu| part(place_of(cpu))).collect::<HashSet<_>>().len()
        };
        Topology {
            nodes: count(|place| place.node),
            caches: count(|place| (place.cache, 0)),
            physical_cores: count(|place| (place.core, 0)),
            kinds_of_core: count(|place| (place.kind, 0)),
        }
    }
}

/// Puts `cpus` in the order in which threads take them, so that a few threads lie close together on like cores.
/// Physical cores come before any SMT sibling. Within that they go by node, by kind and by shared cache.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub fn closest_first(cpus: Vec<usize>, place_of: impl Fn(usize) -> Place) -> Vec<usize> {
    let mut seen = HashMap::new();
    let rank = |cpu| {
        let place = place_of(cpu);
        let earlier_siblings = *seen.entry(place.core).and_modify(|count| *count += 1).or_insert(0);
        (earlier_siblings, place.node, Reverse(place.kind), place.cache, cpu)
    };
    let mut ranked: Vec<_> = cpus.into_iter().map(rank).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(.., cpu)| cpu).collect()
}
