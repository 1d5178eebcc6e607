//! Why a job gave no result.

use serde::{Deserialize, Serialize};

use crate::threads::{Alarm, Stop, Watched};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Failure {
    Cell {
        status: Status,
        reason: String,
        /// A thread is still running, and would spoil any later timing.
        abandoned: bool,
    },
    Interrupted,
    Refused(String),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Failure {
        match stop {
            Stop::Fault(cause) => Failure::fault(cause, false),
            Stop::Refused(cause) | Stop::Output(_, cause) => Failure::Refused(cause),
            Stop::Closed => Failure::Interrupted,
        }
    }
}

impl Failure {
    pub fn fault(reason: String, abandoned: bool) -> Failure {
        Failure::Cell { status: Status::FailedAudit, reason, abandoned }
    }

    /// What a job that is not timed came to. `stuck` names what it was doing, if it never finished.
    pub fn unless_done<T>(watched: Watched<T>, stuck: impl FnOnce() -> String) -> Result<T, Failure> {
        let abandoned = watched.abandoned;
        match watched.result {
            _ if watched.alarm == Some(Alarm::Interrupted) => Err(Failure::Interrupted),
            Ok(done) => Ok(done),
            Err(Stop::Fault(cause)) => Err(Failure::fault(cause, abandoned)),
            Err(Stop::Closed) => Err(Failure::fault(format!("{} never returned", stuck()), abandoned)),
            Err(refusal) => Err(refusal.into()),
        }
    }
}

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
