//! Before a queue is first timed it is drilled, and the referee judges the history.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use super::{
    supervisor::{Alarm, Watch, Watched},
    trial::Failure,
};
use crate::{
    catalog::QueueEntry,
    game::{
        Stop,
        drill::{self, Drill, Record},
    },
    referee::history::Violation,
    report::{Status, label},
    text::listed,
};

/// The labels for the queue's cells, if it passes.
pub fn audit(
    queue: &QueueEntry,
    allow_reorder: bool,
    interrupt: &AtomicBool,
) -> Result<Vec<String>, Failure> {
    let drill = Arc::new(Drill::new());
    let watch = Watch {
        progress: &|| drill.progress(),
        leaving: &|| 0,
        close: &|| drill.close(),
        is_playing: &|| true,
        timeout: Duration::from_secs(60),
        lull: Duration::ZERO,
        interrupt,
    };
    let job = (drill.clone(), queue.open.clone());
    let Watched { result, alarm, .. } = watch.run(move || job.0.run(&*job.1));
    let abandoned = result.is_none();
    let failed = |reason: String| Err(Failure::Cell { status: Status::FailedAudit, reason, abandoned });
    let Record { history, has_len, complaint } = match drill.failure.get().cloned().map(Err).or(result) {
        _ if alarm == Some(Alarm::Interrupted) => return Err(Failure::Interrupted),
        Some(Ok(record)) => record,
        Some(Err(Stop::Fault(cause))) => return failed(cause),
        Some(Err(Stop::Refused(cause) | Stop::Output(_, cause))) => return Err(Failure::Refused(cause)),
        Some(Err(Stop::Closed)) | None => {
            let calls = listed(drill.open_calls(), 4);
            let stuck = if calls.is_empty() { "making or dropping the queue or a handle" } else { &calls };
            return failed(format!("{stuck} never returned"));
        }
    };
    let tokens = history.pushes.len();
    match (history.check(), complaint) {
        // Behind a push that never succeeds, tokens only seem lost.
        (Ok(()) | Err(Violation::Lost { .. } | Violation::Reordered { .. }), Some(complaint)) => {
            return failed(complaint);
        }
        (Err(Violation::Reordered { .. }), _) if allow_reorder => {}
        (Err(violation @ Violation::Reordered { .. }), _) => {
            return failed(format!("{violation}; to measure it anyway, add --allow-reorder {}", queue.name));
        }
        (Err(violation), _) => return failed(violation.to_string()),
        (Ok(()), None) => {}
    }
    if alarm.is_some() {
        return failed(format!("the drill came to a standstill after {tokens} tokens"));
    }
    let labels = [
        (allow_reorder, label::REORDERS),
        (!has_len, label::COUNTED),
        (tokens < drill::TOKENS, label::SHORT_AUDIT),
    ];
    Ok(labels.into_iter().filter(|&(applies, _)| applies).map(|(_, label)| label.into()).collect())
}
