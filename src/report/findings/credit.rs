//! Works out how much of a strategy's speed comes from its queue, and how much from its wait.

use std::collections::BTreeSet;

use croupier_core::strategy::name::{WaitKind, queue_of, wait_of};

use super::{Choice, Versus, times};
use crate::report::paired::Figure;

/// Splits the fastest other queue's ratio to the baseline into two factors, one for the wait and one for the queue.
/// The step between them, called the bridge, is the baseline's queue with the other's wait. `None` if the sweep has
/// no such step.
pub fn queue_or_wait(choices: &[Choice], baseline: &str) -> Option<String> {
    let cells = choices.iter().filter(|choice| choice.case.rate.is_none()).flat_map(|choice| &choice.cells);
    let mut rivals: BTreeSet<_> = cells.map(|cell| cell.strategy.as_str()).collect();
    // A channel's own calls wait in its own way, so no other queue can be given that wait.
    rivals.retain(|name| !WaitKind::of(name).is_some_and(WaitKind::is_the_channels_own));
    rivals.retain(|name| queue_of(name) != queue_of(baseline) && wait_of(name) != wait_of(baseline));
    let split = |name: &str| {
        let bridge = format!("{}/{}", queue_of(baseline), wait_of(name));
        let trios = || {
            choices.iter().filter_map(|choice| {
                Some([choice.cell(baseline)?, choice.cell(&bridge)?, choice.cell(name)?])
            })
        };
        let step = |to: usize| Versus::of(Figure::Speed, trios().map(|trio| (trio[to], trio[to - 1])));
        Some((step(1)?, step(2)?, bridge.clone(), name.to_owned()))
    };
    let whole = |(wait, queue, ..): &(Versus, Versus, _, _)| wait.times * queue.times;
    let (wait, queue, bridge, best) =
        rivals.into_iter().filter_map(split).max_by(|a, b| whole(a).total_cmp(&whole(b)))?;
    let effect = |step: Versus| match step {
        Versus { is_a_tie: true, .. } => "changes nothing beyond the noise".into(),
        Versus { is_unsettled: true, .. } => "has an effect that is unsettled".into(),
        _ => format!("multiplies the speed by {}", times(step.times).trim_end_matches('x')),
    };
    Some(format!(
        "Changing only the way of waiting, from {baseline} to {bridge}, {}. Then changing the queue, to {best}, {}.",
        effect(wait),
        effect(queue)
    ))
}
