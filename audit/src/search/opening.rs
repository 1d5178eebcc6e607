//! A search first finds out which shapes each of the queue's flavours opens.

use std::time::Duration;

use croupier_core::{
    threads::STALL,
    worker::{Failure, JobError},
};

use super::{Origin, Search};
use crate::{
    finding::{Fault, FaultKind},
    jobs::FlavoursJob,
};

/// Finding the shapes gets a fifth of the time, and at least this.
const LEAST_FOR_SHAPES: Duration = Duration::from_millis(400);

impl Search<'_, '_> {
    /// Returns the flavours that open some shape, or `None` if opening one is already a fault.
    pub(super) fn find_flavours(&mut self) -> Result<Option<Vec<usize>>, JobError> {
        let is_unhurried = self.options.must_be_lock_free || self.options.scenarios.is_some();
        let time = LEAST_FOR_SHAPES.max(self.options.time / 5);
        let job = FlavoursJob {
            time: if is_unhurried { Duration::MAX } else { time },
            patience: if is_unhurried { STALL } else { STALL.min(self.time_left().saturating_sub(time)) },
        };
        let found = self.workers.run_until(&job, self.cut_off().filter(|_| !is_unhurried));
        if is_unhurried {
            self.spent_otherwise += self.began.elapsed();
            self.extend_by(self.began.elapsed());
        }
        let unopened = |kind, happened: &str| Err(Fault::new(kind, happened, "`open` returns.", &[]));
        let flavours = match found {
            Ok(Some(flavours)) => Ok(flavours),
            Ok(None) => {
                self.workers.end_processes();
                let happened =
                    format!("Opening or dropping the queue was still at it after {:.1?}.", job.patience);
                unopened(FaultKind::NeverReturns, &happened)
            }
            Err(JobError::Queue { failure: Failure::TimedOut, .. }) => {
                let cause =
                    "is so slow to open that no shape was found in time; audit it with a longer --for";
                return Err(JobError::Refused(format!("{} {cause}", self.result.queue)));
            }
            Err(JobError::Queue { reason, .. }) => unopened(FaultKind::Crash, &reason),
            Err(other) => return Err(other),
        };
        match flavours {
            Ok(flavours) => self.result.flavours = flavours,
            Err(fault) => {
                self.add(fault, Origin::Elsewhere);
                self.result.progress.why = Some("it could not be opened".into());
                return Ok(None);
            }
        }
        let flavours = &self.result.flavours;
        let usable: Vec<_> =
            (0..flavours.len()).filter(|&index| flavours[index].shapes().len() > 0).collect();
        if usable.is_empty() {
            return Err(JobError::Refused(format!(
                "{} opens no shape of 1 to 3 ends a side, with any of the usual capacities; check its `open`",
                self.result.queue
            )));
        }
        Ok(Some(usable))
    }
}
