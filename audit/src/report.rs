//! What an audit gives back.

use std::{error::Error, fmt};

use serde::{Deserialize, Serialize};

/// What an audit found. It prints as the command `audit` does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[must_use = "an audit fails a test only through `assert_sound`"]
pub struct AuditReport {
    pub(crate) text: String,
    pub(crate) faults: Vec<Finding>,
    pub(crate) notes: Vec<Finding>,
    pub(crate) progress: String,
    /// Why `lock_free` could not be tested, if it was asked for.
    #[doc(hidden)]
    pub untested: Option<AuditError>,
    /// Its entry in the output of `audit --json`.
    #[doc(hidden)]
    #[serde(skip)]
    pub json: serde_json::Value,
}

/// A fault or a note. It prints as its story.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub(crate) kind: String,
    pub(crate) story: String,
    pub(crate) schedule: Option<String>,
}

/// Why an audit could not be made. It is never a fault of the queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AuditError {
    /// A mistake in the adapter or the options, or a limit of this system, in words.
    Setup(String),
    /// Ctrl-C ended it.
    Interrupted,
}

impl AuditReport {
    /// Fails a test if a fault was found.
    ///
    /// # Panics
    ///
    /// With each fault's kind and story, and how to see it again.
    #[track_caller]
    pub fn assert_sound(&self) {
        let kinds: Vec<_> = self.faults.iter().map(Finding::kind).collect();
        assert!(kinds.is_empty(), "the audit found: {}\n{self}", kinds.join(", "));
    }

    /// The promises that the queue broke, at most one of each kind.
    pub fn faults(&self) -> &[Finding] {
        &self.faults
    }

    /// What it does that is allowed, but may surprise a caller.
    pub fn notes(&self) -> &[Finding] {
        &self.notes
    }

    /// Whether it is lock-free. `unhindered` is evidence that it is, `fails` and `blocks` show that it is not, and
    /// `untested` says neither.
    pub fn progress(&self) -> &str {
        &self.progress
    }
}

impl Finding {
    /// Such as `lost` or `never-woken`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The value for [`Audit::replay`](crate::Audit::replay), if the fault was found by stepping.
    pub fn schedule(&self) -> Option<&str> {
        self.schedule.as_deref()
    }
}

impl fmt::Display for AuditReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.story)
    }
}

impl fmt::Display for AuditError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if let AuditError::Setup(cause) = self { cause } else { "the audit was interrupted" })
    }
}

impl Error for AuditError {}
