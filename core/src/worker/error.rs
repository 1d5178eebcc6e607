//! Defines the ways in which a job can fail.

use serde::{Deserialize, Serialize};

use crate::threads::{StopReason, Supervised, ThreadError};

/// Of the workers' protocol. A duel needs both builds to speak it, so any change to a message, to a sweep's jobs or to
/// what a case can say must raise it.
pub const VERSION: u32 = 3;

/// Why a job has no result. Its JSON is part of the workers' protocol.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum JobError {
    /// The queue is to blame.
    Queue {
        failure: Failure,
        reason: String,
        /// The fault, if a check before timing found it.
        story: Option<Story>,
        /// A thread could not be stopped, or the worker was lost. A worker process has been ended
        /// by then, but in this process the thread runs on, and would spoil any later timing.
        abandoned: bool,
    },
    Interrupted,
    /// The system, the adapter or croupier itself is to blame.
    Refused(String),
}

/// How a queue failed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Failure {
    TimedOut,
    Stalled,
    /// It broke the rules, panicked or crashed.
    Fault,
}

/// A fault in a few words, and in full.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Story {
    pub title: String,
    pub lines: Vec<String>,
}

/// Why a worker process did not answer.
pub enum NoReply {
    Interrupted,
    /// What the process did instead, as a clause: `died of SIGABRT`.
    Because(String),
    /// Likewise, for a signal that nearly always comes from another process: `was killed by SIGHUP`.
    Killed(String),
    /// It asked for more memory at once than a limit on the process left it, as a clause that names the limit.
    OverMemoryLimit(String),
    /// It speaks this version of the protocol.
    OtherProtocol(u32),
}

impl NoReply {
    /// What the process did instead of answering, or `None` after an interrupt.
    pub fn cause(self) -> Option<String> {
        match self {
            NoReply::Interrupted => None,
            NoReply::Because(cause) | NoReply::Killed(cause) | NoReply::OverMemoryLimit(cause) => Some(cause),
            NoReply::OtherProtocol(version) => Some(format!(
                "speaks version {version} of the workers' protocol, and this program version {VERSION}"
            )),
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

impl From<anyhow::Error> for JobError {
    fn from(error: anyhow::Error) -> JobError {
        ThreadError::from(error).into()
    }
}

impl JobError {
    /// The queue broke the rules.
    pub fn fault(reason: String, abandoned: bool) -> JobError {
        JobError::Queue { failure: Failure::Fault, reason, story: None, abandoned }
    }

    /// Whether the job ran out of time, and left no thread behind.
    pub fn is_a_clean_timeout(&self) -> bool {
        matches!(self, JobError::Queue { failure: Failure::TimedOut, abandoned: false, .. })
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
