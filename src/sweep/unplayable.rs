//! Finds the cases that each strategy cannot play.

use super::{CellRunner, cell_spec};
use crate::{
    report::{Plan, Unplayable},
    worker::JobError,
};

/// Tries every case of every shard, so that all the shards' reports agree. A queue that hangs or crashes here
/// is not listed, because it fails again in its own cell and is reported there.
pub fn find_unplayable(plan: &Plan, runner: &mut CellRunner) -> Result<Vec<Unplayable>, JobError> {
    let cases = plan.every_case();
    let mut unplayable: Vec<Unplayable> = Vec::new();
    for strategy in &plan.strategies {
        for &case in &cases {
            let why = match runner.obstacle(&cell_spec(plan, strategy, case)) {
                Ok(Some(why)) => why,
                Ok(None) | Err(JobError::Queue { .. }) => continue,
                Err(other) => return Err(other),
            };
            match unplayable.iter_mut().find(|known| known.strategy == *strategy && known.why == why) {
                Some(known) => known.cases.push(case),
                None => unplayable.push(Unplayable { strategy: strategy.clone(), why, cases: vec![case] }),
            }
        }
    }
    Ok(unplayable)
}
