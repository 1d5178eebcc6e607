//! Finds the cases that each strategy cannot play.

use croupier_core::{worker::JobError, workload::Case};

use super::{CellRunner, cell_spec};
use crate::report::{Plan, Unplayable};

/// Tries every case of every shard, so that all the shards' reports agree. A queue that hangs or crashes here
/// is not listed, because it fails again in its own cell and is reported there. With
/// `most_room`, a queue of that capacity stands for any larger one.
pub fn find_unplayable(
    plan: &Plan,
    runner: &mut CellRunner,
    most_room: Option<usize>,
) -> Result<Vec<Unplayable>, JobError> {
    let cases = plan.every_case();
    let mut unplayable: Vec<Unplayable> = Vec::new();
    for strategy in &plan.strategies {
        for &case in &cases {
            let is_too_large = most_room.is_some() && case.capacity.flatten() > most_room;
            let tried = if is_too_large { Case { capacity: Some(most_room), ..case } } else { case };
            let why = match runner.obstacle(&cell_spec(plan, strategy, tried)) {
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
