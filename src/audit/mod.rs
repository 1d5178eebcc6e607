//! The audit looks for a queue's faults. It plays scenarios on the queue, records every call, and judges
//! the record. `search` does that for the `audit` command, and `check` briefly before a sweep.
//!
//! | module | job |
//! |---|---|
//! | `scenario/` | says who calls what: many short scenarios, and one long one |
//! | `play/` | runs a scenario's threads, watches them for a hang, and waits for late drops |
//! | `event`, `iteration` | hold what one pass through a scenario records |
//! | `room` | tells a channel that gives room back late from one that has lost a wake-up |
//! | `judge/` | finds the faults and the notes in that record |
//! | `experiments/` | make fixed series of calls, for the faults that need no race |
//! | `stepping/` | traces a worker, to test progress and to play every schedule of a small scenario |
//! | `search/` | shares out the time, has workers do all of that (`jobs`), and shrinks the scenarios that fail |
//! | `output/` | tells what was found, as text or JSON |
//!
//! To add a kind of fault or note:
//!
//! 1. Add a line to its list in `finding.rs`. The search and the output need no change.
//! 2. Report it from the file in `judge/` that has its subject, or from a new rule named in `judge::judge`.
//! 3. Plant it in `examples/buggy.rs`, and name it in `tests/cli/audit.rs` and `docs/audit.md`.
//!
//! If no scenario provokes it yet, add a pattern to `scenario/generate.rs`, or write an experiment.

mod check;
mod event;
mod experiments;
mod finding;
mod iteration;
mod jobs;
mod judge;
pub mod output;
mod play;
mod room;
mod scenario;
mod search;
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")), allow(dead_code))]
mod stepping;

pub use experiments::ExperimentJob;
pub use finding::{Kind, Order};
pub use jobs::{CheckJob, FlavoursJob, ScenarioJob};
pub use search::{Part, Search, SearchOptions};
pub use stepping::{PuppetsJob, Replay, StageJob, StageReportJob, progress::Verdict};
