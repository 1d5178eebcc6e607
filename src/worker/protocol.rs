//! What a supervisor and its worker say to each other: a line of JSON at a time, over a socket that is
//! the worker's standard input. The worker speaks first, and then answers each job.
//!
//! `duel` sets builds of different releases against each other, so a change that an older or a newer
//! side would misread must raise `VERSION`.

use serde::{Deserialize, Serialize};

use crate::{
    audit::{Scenario, Terms},
    catalog::Outline,
    measure::Host,
    trial::{Entry, TrialPlan},
};

pub const VERSION: u32 = 1;
/// Either one makes a program a worker, since a script may pass on only one of them.
pub const ARGUMENT: &str = "--serve-as-worker";
pub const VARIABLE: &str = "CROUPIER_WORKER";

/// The first line, which is the same in every version.
#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub croupier_protocol: u32,
}

/// The second line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Introduction {
    pub host: Host,
    /// Or why its queues could not be added.
    pub outline: Result<Outline, String>,
}

/// Its answer is what the method of `Workers` with its name gives.
#[derive(Serialize, Deserialize)]
pub enum Job {
    Obstacle(Entry),
    Check(Entry),
    Trial(Entry, TrialPlan),
    /// These two name a queue, and the second one of its flavours.
    Flavours(String),
    Scenario(String, usize, Scenario, Terms),
}
