use serde::{Deserialize, Serialize};

use super::{Clock, os};

/// The kind of machine and build that took a measurement. It names no machine and no user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Host {
    pub cpu: String,
    /// CPUs that the process may use.
    pub cores: usize,
    pub os: String,
    pub rustc: String,
    pub croupier: String,
    /// `release` or `debug`.
    pub profile: String,
    /// The cost of one clock reading, which every latency includes.
    pub clock_ns: u64,
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl Host {
    pub fn detect() -> Host {
        Host {
            cpu: os::cpu_model().unwrap_or_else(|| std::env::consts::ARCH.into()),
            cores: cores(),
            os: os::name(),
            rustc: rustc_version_runtime::version().to_string(),
            croupier: env!("CARGO_PKG_VERSION").into(),
            profile: if cfg!(debug_assertions) { "debug" } else { "release" }.into(),
            clock_ns: Clock::cost_ns(),
        }
    }

    /// What makes `other` a different kind of host, as `cores (2 against 8)`.
    pub fn differences(&self, other: &Host) -> Vec<String> {
        let fields = |host: &Host| {
            [&host.cpu, &host.cores.to_string(), &host.os, &host.rustc, &host.croupier, &host.profile]
                .map(String::clone)
        };
        let named = ["cpu", "cores", "os", "rustc", "croupier", "profile"]
            .into_iter()
            .zip(fields(self))
            .zip(fields(other));
        named
            .filter(|((_, ours), theirs)| ours != theirs)
            .map(|((name, ours), theirs)| format!("{name} ({ours} against {theirs})"))
            .collect()
    }
}

impl std::fmt::Display for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Host { cpu, os, rustc, croupier, profile, .. } = self;
        let cores = crate::text::counted(self.cores, "core");
        write!(f, "{cpu}, {cores}, {os}, rustc {rustc}, croupier {croupier} ({profile})")
    }
}
