//! Works out how long a trial must be for its speed and its backlog to be those of a load that goes on for ever.

use std::time::Duration;

use croupier_core::workload::Case;

use crate::report::{Plan, keeping_up::FEWEST_CYCLES};

/// A trial spans up to this many batches or bursts, so that its first and last ones count for little. Where those
/// are slow it has as many as fit in the time, but always enough to show a trend.
const MOST_CYCLES: f64 = 100.0;
const TIME_FOR_CYCLES: Duration = Duration::from_millis(2_500);
const LEAST_CYCLES: f64 = 1.25 * FEWEST_CYCLES;
/// Below this share of the full speed, each burst is gone long before the next, so a few of them show all.
const NEAR_FULL_SPEED: f64 = 0.5;
/// The items that an empty queue takes at first are not lost, so a trial that drops offers this many times as many.
const FILLS_TO_SHOW_A_LOSS: f64 = 40.0;
/// A probe's trial lasts this long, in which a rate that is 0.5% too high builds a backlog that shows. At a low
/// rate it lasts longer, up to a limit, to have the items for a p99.
pub const PROBE_NS: f64 = 200e6;
const LONGEST_FOR_SAMPLES_NS: f64 = 500e6;
const ITEMS_WANTED: f64 = 1_300.0;
/// A probe's trial is this many times the latency target, so that a latency has the time to pass it.
const TARGETS_PER_PROBE: f64 = 4.0;

fn spanning(cycle_ns: f64) -> f64 {
    (TIME_FOR_CYCLES.as_nanos() as f64).clamp(LEAST_CYCLES * cycle_ns, MOST_CYCLES * cycle_ns)
}

/// The time that a trial's batches and bursts call for, given the strategy's full speed.
fn cycles_ns(case: &Case, full_speed: f64) -> f64 {
    let is_near = case.rate.is_some_and(|rate| rate as f64 > NEAR_FULL_SPEED * full_speed);
    let room = case.capacity.flatten().filter(|_| is_near && case.drops()).unwrap_or(0);
    let filling_ns = FILLS_TO_SHOW_A_LOSS * room as f64 * case.gap_ns().unwrap_or(0.0);
    let cycle_ns = case.slot_ns().filter(|_| is_near).unwrap_or(0.0).max(case.batch_cycle_ns());
    spanning(cycle_ns).max(filling_ns.min(TIME_FOR_CYCLES.as_nanos() as f64))
}

/// A trial that falls behind outlasts its schedule, so it is given only part of the timeout.
fn longest_ns(plan: &Plan) -> f64 {
    plan.timeout_ns as f64 / 3.0
}

/// The fewest games in a trial of a sweep, unless `--games` says how many.
pub fn fewest_games(plan: &Plan, case: &Case, full_speed: f64) -> u64 {
    let most_offered =
        if case.drops() && case.rate.is_some() { f64::INFINITY } else { case.likely_highest_rate() };
    let rate = case.rate.map_or(f64::INFINITY, |rate| rate as f64).min(most_offered);
    let ns = cycles_ns(case, full_speed).min(longest_ns(plan));
    if ns > 0.0 { (ns * 1e-9 * rate / case.t as f64).ceil() as u64 } else { 1 }
}

/// Likewise, measuring the full speed if it matters. One slow spell must not make every trial of the cell many times
/// as long, so a speed that calls for more games is measured again.
pub fn fewest_games_at_full_speed<E>(
    plan: &Plan,
    case: &Case,
    mut full_speed: impl FnMut() -> Result<f64, E>,
) -> Result<u64, E> {
    const MOST_TRIES: usize = 3;
    let [least, mut games] = [f64::INFINITY, 0.0].map(|speed| fewest_games(plan, case, speed));
    if case.burst <= Some(1) && !case.drops() {
        return Ok(least);
    }
    for _ in 0..MOST_TRIES {
        if games > least {
            games = games.min(fewest_games(plan, case, full_speed()?));
        }
    }
    Ok(games)
}

/// The length of the schedule of a probe's trial, before it is made up of whole games and bursts.
pub fn probe_ns(plan: &Plan, probe: &Case, full_speed: f64) -> f64 {
    let for_samples_ns = ITEMS_WANTED * probe.gap_ns().unwrap_or(0.0) / probe.tables as f64;
    let for_target_ns = TARGETS_PER_PROBE * plan.p99_ns.unwrap_or(0) as f64;
    let ns = for_samples_ns.clamp(PROBE_NS, LONGEST_FOR_SAMPLES_NS).max(for_target_ns);
    ns.max(cycles_ns(probe, full_speed)).min(longest_ns(plan))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::{plan, stream};

    #[test]
    fn a_trial_spans_many_flushes_at_any_rate_and_any_t() {
        let items = |rate, t, capacity| {
            let flush = "sleep:50ms".parse().unwrap();
            let case = Case { t, batch: 500, flush, capacity: Some(capacity), ..stream(rate) };
            fewest_games(&plan(), &case, f64::INFINITY) * t
        };
        let at_the_limit =
            [items(None, 100, None), items(Some(14_000), 1_000, None), items(Some(1 << 30), 100, None)];
        assert_eq!(at_the_limit, [50 * 500; 3], "and an overload does not make it longer");
        assert_eq!(items(Some(1_000), 100, None), 2_500);
        assert_eq!(items(None, 100, Some(4)), 500, "a small queue makes small batches");
    }

    #[test]
    fn a_trial_has_many_bursts_only_where_they_could_pile_up() {
        let case = Case { burst: Some(100), ..stream(Some(200_000)) };
        let games = |full_speed| fewest_games(&plan(), &case, full_speed);
        assert_eq!([games(5e6), games(3e5)], [1, 800]);
        let measured = |speeds: [f64; 3]| {
            let mut speeds = speeds.into_iter();
            fewest_games_at_full_speed(&plan(), &case, || speeds.next().ok_or("too many tries"))
        };
        assert_eq!([measured([3e5, 3e5, 5e6]), measured([3e5; 3])], [Ok(1), Ok(800)], "a slow spell passes");
    }
}
