//! Describes the machine and the build, so that reports from different ones are not mixed unawares.

use serde::{Deserialize, Serialize};

use crate::{
    clock::Clock,
    os::{self, cores, topology::Topology, within_quota},
    text::counted,
};

/// The kind of machine and build that took a measurement. It names no machine and no user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
pub struct Host {
    pub cpu: String,
    /// Reports without it may have it in `cpu`, and have any quota folded into `cores`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arch: Option<String>,
    /// CPUs that the process may use.
    pub cores: usize,
    /// How many CPUs' worth of time a cgroup allows the process, if one sets a limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_quota: Option<f64>,
    /// How those CPUs lie, where the system tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topology: Option<Topology>,
    pub os: String,
    pub rustc: String,
    pub croupier: String,
    /// `release` or `debug`.
    pub profile: String,
    /// A checksum of the executable, which changes with any edit to a queue. Left out in a duel, and by the
    /// releases that did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// The cost of one clock reading, which every latency includes.
    pub clock_ns: u64,
    /// The smallest step seen between two clock readings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock_resolution_ns: Option<u64>,
    /// Whether a wait that seldom sleeps could leave its fences to the kernel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub membarrier: Option<bool>,
}

impl Host {
    /// As [`os::usable_cores`] was on this host.
    pub fn usable_cores(&self) -> usize {
        within_quota(self.cores, self.cpu_quota)
    }

    /// The clock's step, if that is coarse enough to show in a latency. A fine clock steps at every reading.
    pub fn coarse_clock_step_ns(&self) -> Option<u64> {
        self.clock_resolution_ns
            .filter(|&step| step >= 1_000 || step >= 40 && step > self.clock_ns.saturating_mul(3) / 2)
    }

    pub fn detect() -> Host {
        let arch = std::env::consts::ARCH;
        Host {
            cpu: os::cpu_model().unwrap_or_else(|| arch.into()),
            arch: Some(arch.into()),
            cores: cores(),
            cpu_quota: os::cpu_quota(),
            topology: os::allowed_cpus().ok().map(|cpus| Topology::of(&cpus, os::place_of)),
            os: os::name(),
            rustc: rustc_version_runtime::version().to_string(),
            croupier: env!("CARGO_PKG_VERSION").into(),
            profile: if cfg!(debug_assertions) { "debug" } else { "release" }.into(),
            build: None,
            clock_ns: Clock::cost_ns(),
            clock_resolution_ns: Some(Clock::resolution_ns()),
            membarrier: Some(os::kernel::offers_fences()),
        }
    }

    /// As [`Host::detect`], with the `build`. That reads the whole executable, which a worker has no time for.
    pub fn detect_with_build() -> Host {
        let executable = std::env::current_exe().and_then(std::fs::read);
        Host { build: executable.ok().map(|bytes| checksum(&bytes)), ..Host::detect() }
    }

    /// What makes `other` a different kind of host, as `cores (2 against 8)`.
    pub fn differences(&self, other: &Host) -> Vec<String> {
        let pairs = self
            .in_terms_of(other)
            .compared_fields()
            .into_iter()
            .zip(other.in_terms_of(self).compared_fields());
        pairs
            .filter(|(ours, theirs)| ours != theirs)
            .map(|((name, ours), (_, theirs))| format!("{name} ({ours} against {theirs})"))
            .collect()
    }

    /// The fields that must agree for two hosts to be of one kind, by name.
    fn compared_fields(self) -> [(&'static str, String); 8] {
        [
            ("cpu", self.cpu),
            ("cores", self.cores.to_string()),
            ("cpu_quota", self.cpu_quota.map_or("none".into(), |quota| quota.to_string())),
            ("os", self.os),
            ("rustc", self.rustc),
            ("croupier", self.croupier),
            ("profile", self.profile),
            ("membarrier", self.membarrier.map_or("unknown".into(), |used| used.to_string())),
        ]
    }

    /// This host as the release that described `other` would have described it.
    fn in_terms_of(&self, other: &Host) -> Host {
        let mut host = Host { membarrier: other.membarrier.and(self.membarrier), ..self.clone() };
        if other.arch.is_none() {
            host.cpu = host.arch.take().filter(|arch| *arch == other.cpu).unwrap_or(host.cpu);
            host.cores = within_quota(host.cores, host.cpu_quota.take());
        }
        host
    }
}

impl std::fmt::Display for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Host { cpu, os, rustc, croupier, profile, .. } = self;
        let cores = counted(self.cores, "core");
        let quota = self.cpu_quota.map_or(String::new(), |quota| format!(" under a quota of {quota:.2}"));
        let fell_back = self.membarrier == Some(false) && os.starts_with("linux");
        let fences = if fell_back { " without membarrier" } else { "" };
        write!(f, "{cpu}, {cores}{quota}, {os}{fences}, rustc {rustc}, croupier {croupier} ({profile})")
    }
}

/// The CRC-32 and the length of a file's bytes, by which a report knows that file again.
pub fn checksum(bytes: &[u8]) -> String {
    format!("{:08x}{:08x}", crc32fast::hash(bytes), bytes.len() as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn boxed() -> Host {
        Host {
            cpu: "Arm Neoverse-N1".into(),
            arch: Some("aarch64".into()),
            cores: 8,
            cpu_quota: Some(2.5),
            os: "linux 6.1".into(),
            membarrier: Some(false),
            ..Host::detect()
        }
    }

    #[test]
    fn a_quota_and_a_fall_back_are_facts_of_their_own() {
        let free = Host { cpu_quota: None, membarrier: Some(true), clock_resolution_ns: Some(7), ..boxed() };
        assert_eq!(
            boxed().differences(&free),
            ["cpu_quota (2.5 against none)", "membarrier (false against true)"]
        );
        assert!(boxed().to_string().contains("8 cores under a quota of 2.50, linux 6.1 without membarrier,"));
        assert!(free.to_string().contains("8 cores, linux 6.1,"));
    }

    #[test]
    fn an_older_report_differs_only_in_what_it_recorded() {
        let differences = |cpu: &str, cores| {
            let old =
                Host { cpu: cpu.into(), cores, arch: None, cpu_quota: None, membarrier: None, ..boxed() };
            assert_eq!(old.differences(&boxed()).len(), boxed().differences(&old).len());
            old.differences(&boxed()).join(", ")
        };
        assert_eq!([differences("aarch64", 2), differences("Arm Neoverse-N1", 2)], ["", ""]);
        assert_eq!(differences("x86_64", 4), "cpu (x86_64 against Arm Neoverse-N1), cores (4 against 2)");
    }
}
