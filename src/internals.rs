//! What `benches/` and `tests/` need of this crate's own modules. Nothing here is a stable API.

pub use crate::{
    console::Console,
    report::{
        findings::recipe,
        known_faults::{CallKind, KNOWN_FAULTS, KnownFault},
    },
    stats::{fairness, geometric_mean, median},
    sweep::{DEFAULT_SAMPLE, TrialSize, describe},
};

/// Runs a command as `Harness::run` does, but prints to `console`. Gives its exit code.
pub fn run_with(harness: crate::Harness, args: &[&str], console: &dyn Console) -> u8 {
    crate::cli::run(harness.catalog, args.iter().map(Into::into).collect(), Some(console))
}
