//! Why a job gave no result.

use serde::{Deserialize, Serialize};

use crate::threads::{Alarm, ThreadError, Watched};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum JobError {
    #[serde(rename = "Cell")]
    Queue {
        status: Status,
        reason: String,
        /// A thread is still running, and would spoil any later timing.
        abandoned: bool,
    },
    Interrupted,
    Refused(String),
}

impl From<ThreadError> for JobError {
    fn from(stop: ThreadError) -> JobError {
        match stop {
            ThreadError::Fault(cause) => JobError::fault(cause, false),
            ThreadError::Refused(cause) | ThreadError::Output(_, cause) => JobError::Refused(cause),
            ThreadError::Closed => JobError::Interrupted,
        }
    }
}

impl JobError {
    pub fn fault(reason: String, abandoned: bool) -> JobError {
        JobError::Queue { status: Status::FailedAudit, reason, abandoned }
    }

    /// What a job that is not timed came to. `stuck` names what it was doing, if it never finished.
    pub fn unless_done<T>(watched: Watched<T>, stuck: impl FnOnce() -> String) -> Result<T, JobError> {
        let abandoned = watched.abandoned;
        match watched.result {
            _ if watched.alarm == Some(Alarm::Interrupted) => Err(JobError::Interrupted),
            Ok(done) => Ok(done),
            Err(ThreadError::Fault(cause)) => Err(JobError::fault(cause, abandoned)),
            Err(ThreadError::Closed) => {
                Err(JobError::fault(format!("{} never returned", stuck()), abandoned))
            }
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
