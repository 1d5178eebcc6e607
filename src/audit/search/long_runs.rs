//! A search ends with long runs, for what shows only after many items have gone
//! through one channel: the long scenario, and a few streams of large items.

use std::time::Instant;

use super::{Origin, Search};
use crate::{
    audit::{
        finding::{Fault, FaultKind, Note, Order},
        jobs::CheckJob,
    },
    spec::Size,
    trial::{CellSpec, ObstacleJob, TrialJob, TrialPlan},
    worker::{JobError, Status},
    workload::Case,
};

const STREAM_ITEMS: u64 = 150_000;
/// Each stream's senders and capacity.
const STREAMS: [(usize, Option<usize>); 3] = [(1, Some(4)), (1, None), (2, Some(16))];
/// A stream shows its progress only after a run of items, so it would take a much slower queue for one that has
/// stalled. Streams are played only if the search has made this many calls for each second of its time.
const LEAST_CALLS_A_SECOND: f64 = 2_000.0;

impl Search<'_, '_> {
    pub(super) fn play_long_runs(&mut self) -> Result<(), JobError> {
        let stream = "stream".parse().map_err(JobError::Refused)?;
        let streams = STREAMS.map(|(senders, capacity)| Case {
            senders: Some(senders),
            capacity: Some(capacity),
            payload: Some(Size::Inline(64)),
            ..Case::new(stream, 1, STREAM_ITEMS)
        });
        let number_game = Case::new(Default::default(), 3, 1);
        // In a game every thread sends before it receives, so room that is held back could rightly stop them all.
        let games = (!self.result.notes.contains(Note::LateRoom)).then_some(number_game);
        let is_fast = self.options.scenarios.is_some()
            || self.result.calls as f64 >= LEAST_CALLS_A_SECOND * self.options.time.as_secs_f64();
        for case in games.into_iter().chain(streams.into_iter().filter(|_| is_fast)) {
            match self.play_long_run(case) {
                // A slow queue is not a faulty one.
                Err(JobError::Queue { status: Status::TimedOut, .. }) => self.result.cut_short += 1,
                Ok(()) => {}
                Err(JobError::Queue { reason, .. }) => {
                    let happened = format!("At {case}, {reason}.");
                    let expected = "Every item, once, whole and in order.";
                    self.add(Fault::new(FaultKind::InALongRun, &happened, expected, &[]), Origin::Elsewhere);
                    break;
                }
                Err(other) => return Err(other),
            }
        }
        Ok(())
    }

    /// Plays a stream, or for a game the check before timing, which is the long scenario. A case that the
    /// queue cannot play is skipped.
    fn play_long_run(&mut self, case: Case) -> Result<(), JobError> {
        let cut_off = self.cut_off().map(|at| at.min(Instant::now() + self.options.time));
        let is_a_game = case.layouts()[0].is_shared();
        let spec = CellSpec {
            strategy: format!("{}/yield", self.result.queue),
            case,
            // A stream asks only for each sender's order anyway.
            may_reorder: is_a_game && self.options.order != Order::Total,
        };
        if self.workers.run_until(&ObstacleJob(spec.clone()), cut_off)?.is_some() {
            return Ok(());
        }
        if is_a_game {
            self.workers.run_until(&CheckJob(spec), cut_off)?;
        } else {
            let plan = TrialPlan {
                sequence: self.options.seed,
                games: 1,
                sample: u64::from(u32::MAX),
                timeout: self.options.time / 20,
            };
            self.workers.run_until(&TrialJob(spec, plan), cut_off)?;
        }
        self.result.long_runs += 1;
        Ok(())
    }
}
