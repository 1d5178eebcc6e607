//! A search ends with long runs, for what shows only after many items have gone
//! through one channel: the long scenario, and a few streams of large items.

use std::time::Instant;

use croupier_core::{
    adapter::Order,
    text::counted,
    worker::{Failure, JobError},
};

use super::{Origin, Search};
use crate::{
    finding::{Fault, FaultKind, Note},
    jobs::{LongRun, LongRunJob},
};

/// Each stream's senders and capacity.
const STREAMS: [(usize, Option<usize>); 3] = [(1, Some(4)), (1, None), (2, Some(16))];

impl Search<'_, '_> {
    pub(super) fn play_long_runs(&mut self) -> Result<(), JobError> {
        // In the scenario every thread sends before it receives, so room that is held back could rightly stop them all.
        let scenario = (!self.result.notes.contains(Note::LateRoom)).then_some(LongRun::Scenario);
        let streams = STREAMS.map(|(senders, capacity)| LongRun::Stream { senders, capacity });
        for run in scenario.into_iter().chain(streams) {
            match self.play_long_run(run) {
                // A slow queue is not a faulty one.
                Err(JobError::Queue { failure: Failure::TimedOut, .. }) => self.result.cut_short += 1,
                Err(JobError::Queue { reason, .. }) => {
                    let setting = match run {
                        LongRun::Scenario => "4 threads that each send and receive".into(),
                        LongRun::Stream { senders, capacity } => {
                            let capacity =
                                capacity.map_or("no bound".into(), |capacity| format!("capacity {capacity}"));
                            format!(
                                "{}, 1 receiver, {capacity} and items of 64 bytes",
                                counted(senders, "sender")
                            )
                        }
                    };
                    let happened = format!("With {setting}: {reason}.");
                    let expected = "Every item, once, whole and in order.";
                    self.add(Fault::new(FaultKind::InALongRun, &happened, expected, &[]), Origin::Elsewhere);
                    break;
                }
                played => played?,
            }
        }
        Ok(())
    }

    /// Plays it on the first flavour that has its shape, if any has.
    fn play_long_run(&mut self, run: LongRun) -> Result<(), JobError> {
        let cut_off = self.cut_off().map(|at| at.min(Instant::now() + self.options.time));
        let order = if self.options.order == Order::Total { Order::Total } else { Order::Any };
        for flavour in 0..self.result.flavours.len() {
            // A flavour that keeps no one order may well hold back each thread's items.
            if matches!(run, LongRun::Scenario)
                && self.result.flavours[flavour].abilities.order != Order::Total
            {
                continue;
            }
            let job = LongRunJob { flavour, run, order, time: self.options.time / 20 };
            if let Some(remarks) = self.workers.run_until(&job, cut_off)? {
                let is_short = remarks.was_cut_short && !matches!(run, LongRun::Scenario);
                *if is_short { &mut self.result.cut_short } else { &mut self.result.long_runs } += 1;
                break;
            }
        }
        Ok(())
    }
}
