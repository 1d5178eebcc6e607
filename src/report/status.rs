//! How a cell ended.

use serde::{Deserialize, Serialize};

/// Whether a strategy played a case soundly, and if not, how it failed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Ok,
    TimedOut,
    Stalled,
    FailedAudit,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["ok", "timed-out", "stalled", "failed-audit"][self as usize]
    }
}
