//! What a report says of its strategies, so that it can be read without the program that made it.

use serde::{Deserialize, Serialize};

use crate::workload::Case;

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

/// How to write the same thing. `CAPACITY` stands for the case's capacity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Recipe {
    pub bounded: String,
    pub unbounded: Option<String>,
    pub calls: String,
}

/// Cases in which a strategy has no cell, for one reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Unplayable {
    pub strategy: String,
    pub why: String,
    pub cases: Vec<Case>,
}
