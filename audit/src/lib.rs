//! The audit looks for a queue's faults. It plays scenarios on the queue, records every call, and judges
//! the record. [`Audit`] is the way in, and [`Check`] does the same briefly before a sweep.
//!
//! | module | job |
//! |---|---|
//! | `audit`, `report` | the builder, and what it gives back |
//! | `restart` | starts the calling test or program again as a worker |
//! | `output`, `story/`, `invocation` | tell what was found, as text or JSON, and how to see it again |
//! | `search/` | shares out the time, has workers do what is below (`jobs`), and shrinks the scenarios that fail |
//! | `stepping/` | traces a worker, to test progress and to play every schedule of a small scenario |
//! | `experiments/`, `long_stream` | make series of calls, for the faults that need no race or very many items |
//! | `play/`, `marks` | run a scenario's threads, watch them for a hang, and wait for late drops |
//! | `judge/` | finds the faults and the notes in the record |
//! | `event`, `iteration`, `interleaving` | hold what one pass through a scenario records |
//! | `room` | tells a channel that gives room back late from one that has lost a wake-up |
//! | `scenario/` | says who calls what: many short scenarios, and one long one |
//!
//! Only what the crate `croupier` re-exports is a stable API.

#![forbid(unsafe_code)]

mod audit;
mod check;
mod event;
mod experiments;
mod finding;
mod interleaving;
mod invocation;
mod iteration;
mod jobs;
mod judge;
mod long_stream;
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")), allow(dead_code))]
mod marks;
mod output;
mod play;
mod report;
mod restart;
mod room;
mod scenario;
mod search;
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")), allow(dead_code))]
mod stepping;
mod story;
mod subject;

pub use audit::Audit;
pub use check::{Check, Remarks};
pub use finding::Kind;
pub use invocation::Invocation;
pub use report::{AuditError, AuditReport, Finding};
pub use restart::Assignment;
pub use scenario::long::LAYOUT as LONG_LAYOUT;
pub use search::{Part, SearchOptions};
pub use stepping::Replay;
pub use subject::AuditedQueue;
