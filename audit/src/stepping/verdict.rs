//! The result of the test of progress.

use serde::Serialize;

/// What a stopped thread does to the others. The later ones are worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Unhindered,
    #[default]
    Untested,
    Fails,
    Blocks,
}

/// The result of the test, over all of a queue's shapes.
#[derive(Clone, Default, Serialize)]
pub struct Progress {
    pub verdict: Verdict,
    /// Why it is untested, to complete "because".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// Where one thread held another up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
    /// How many times a thread was stopped.
    pub stops: u64,
    /// Of one sender and one receiver, or of two of each if the queue can have them.
    pub calls: Vec<CallCost>,
}

/// What a `try_` call that succeeds usually executes, with no other running. It includes a few of the adapter's own.
#[derive(Clone, Serialize)]
pub struct CallCost {
    pub call: &'static str,
    pub instructions: u32,
    pub atomic_updates: u32,
}
