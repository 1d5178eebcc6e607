//! What a report says of each strategy, so that its reader can go and use one.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Description {
    /// What its queue and its wait are, in a line each.
    pub queue: String,
    pub wait: String,
    pub plugged_in: bool,
    /// The crate that its queue comes from. Null for the standard library, a plug-in, or our own work.
    pub package: Option<Package>,
    /// Null for a plug-in, and where the queue or the wait exists only in this harness.
    pub recipe: Option<Recipe>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Package {
    pub name: String,
    pub version: String,
    /// False where the build could not know the version that it used, and gives the least required.
    pub is_exact: bool,
}

/// How to write the same thing. `CAPACITY` stands for the case's capacity, and `SENDER_CAPACITY` for one sender's
/// share of it. `SHAPE` is the narrowest of spsc, mpsc and mpmc that fits, and `MP_SHAPE` of the last two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Recipe {
    pub bounded: String,
    pub unbounded: Option<String>,
    pub calls: String,
    /// The calls of the unbounded form, if they differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unbounded_calls: Option<String>,
    /// The pattern that a constructor's result is bound to, by whose names the calls go.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ends: Option<String>,
    /// The send that never waits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub try_send: Option<String>,
}

impl Description {
    /// Whether its queue is the crate that comes with this harness.
    pub fn is_our_crate(&self) -> bool {
        self.package.as_ref().is_some_and(|package| package.name == "croupier-mpmc")
    }
}
