//! Defines the ways in which a job can fail.

use serde::{Deserialize, Serialize};

use crate::threads::{StopReason, Supervised, ThreadError};

/// A `JobError` says why a job has no result. Its JSON is part of the workers' protocol.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum JobError {
    /// The queue is to blame.
    #[serde(rename = "Cell")]
    Queue {
        status: Status,
        reason: String,
        /// The reason again, laid out in lines, if an audit found the fault.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        story: Vec<String>,
        /// A thread could not be stopped, or the worker was lost. A worker process has been ended
        /// by then, but in this process the thread runs on, and would spoil any later timing.
        abandoned: bool,
    },
    Interrupted,
    /// The system, the adapter or croupier itself is to blame.
    Refused(String),
}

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

/// A `NoReply` says why a worker process did not answer.
#[cfg_attr(not(unix), allow(dead_code))]
pub enum NoReply {
    Interrupted,
    /// What the process did instead, as a clause: `died of SIGABRT`.
    Because(String),
    /// Likewise, for a signal that nearly always comes from another process: `was killed by SIGHUP`.
    Killed(String),
    /// It asked for more memory at once than a limit on the process left it, as a clause that names the limit.
    OverMemoryLimit(String),
}

impl NoReply {
    /// What the process did instead of answering, or `None` after an interrupt.
    pub fn cause(self) -> Option<String> {
        match self {
            NoReply::Interrupted => None,
            NoReply::Because(cause) | NoReply::Killed(cause) | NoReply::OverMemoryLimit(cause) => Some(cause),
        }
    }
}

impl From<ThreadError> for JobError {
    fn from(error: ThreadError) -> JobError {
        match error {
            ThreadError::Fault(cause) => JobError::fault(cause, false),
            ThreadError::Refused(cause) | ThreadError::Output(_, cause) => JobError::Refused(cause),
            ThreadError::Closed => JobError::Interrupted,
        }
    }
}

impl JobError {
    /// The queue broke the rules.
    pub fn fault(reason: String, abandoned: bool) -> JobError {
        JobError::Queue { status: Status::FailedAudit, reason, story: Vec::new(), abandoned }
    }

    /// Converts the end of a supervised job that is not timed. If the job never finished, `stuck` says what
    /// it was doing.
    pub fn unless_done<T>(supervised: Supervised<T>, stuck: impl FnOnce() -> String) -> Result<T, JobError> {
        let abandoned = supervised.abandoned;
        match supervised.result {
            _ if supervised.stop_reason == Some(StopReason::Interrupted) => Err(JobError::Interrupted),
            Ok(done) => Ok(done),
            Err(ThreadError::Fault(cause)) => Err(JobError::fault(cause, abandoned)),
            Err(ThreadError::Closed) => {
                Err(JobError::fault(format!("{} never returned", stuck()), abandoned))
            }
            Err(refusal) => Err(refusal.into()),
        }
    }
}
