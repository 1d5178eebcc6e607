//! Works out how much of a strategy's speed comes from its queue, and how much from its wait.

use super::{CellsByCase, TAKING_TURNS, fairness_of, lead::FAIR};
use crate::{
    report::{Cell, Verdict, paired::ratio},
    spec::duration::factor,
    stats::geometric_mean,
    strategy::name::{WaitKind, queue_of, wait_of},
    text::counted,
    workload::Case,
};

/// Splits the best other queue's ratio to the baseline into two factors, one for the wait and one for the
/// queue. The step between them, called the bridge, is the baseline's queue with the other's wait.
pub fn queue_or_wait(groups: &CellsByCase, baseline: &str) -> Option<String> {
    let mut rivals: Vec<_> =
        groups.iter().flat_map(|(_, cells)| cells).map(|cell| cell.strategy.as_str()).collect();
    rivals.sort_unstable();
    rivals.dedup();
    rivals.retain(|&name| name != baseline);
    let scored = rivals.iter().filter_map(|&name| Some((name, OverallRatio::of(groups, name, baseline)?)));
    // A channel's own calls wait in its own way, so no other queue can be given that wait.
    let has_common_wait = |name: &str| !WaitKind::of(name).is_some_and(WaitKind::is_the_channels_own);
    let bridge_for =
        |name: &str| has_common_wait(name).then(|| format!("{}/{}", queue_of(baseline), wait_of(name)));
    let is_measured = |name: &str| name == baseline || rivals.contains(&name);
    let rank = |(name, overall): &(&str, OverallRatio)| {
        (
            queue_of(name) != queue_of(baseline),
            bridge_for(name).is_some_and(|bridge| is_measured(&bridge)),
            overall.cases,
            overall.times.to_bits(),
        )
    };
    let (best, overall) = scored.max_by_key(rank)?;
    let [ours, theirs] = [best, baseline].map(|name| fairness_of(groups, &[name], |_| true));
    let unlike = match ours.min(theirs) < FAIR {
        true => format!(", at a fairness of {ours:.2} against {theirs:.2}"),
        false => String::new(),
    };
    let has = |cells: &[&Cell], test: &dyn Fn(&Cell) -> bool| cells.iter().any(|cell| test(cell));
    let in_turns = groups.iter().filter(|(_, cells)| {
        has(cells, &|cell| cell.strategy == best && cell.takes_turns())
            && has(cells, &|cell| cell.strategy == baseline)
    });
    let turns = match in_turns.count() {
        0 => String::new(),
        cases => format!(" (in {}, by {TAKING_TURNS})", counted(cases, "case")),
    };
    let opening = format!(
        "Over {}, {best} runs at {}x the speed of {baseline}{unlike}{turns}",
        counted(overall.cases, "case"),
        factor(overall.times)
    );
    let bridge = bridge_for(best).unwrap_or_default();
    Some(match (queue_of(best) == queue_of(baseline), wait_of(best) == wait_of(baseline)) {
        (true, true) => format!("{opening}. They are one strategy, so any difference is noise."),
        (true, false) => {
            format!("{opening}. They share a queue, so the difference is the wait's: {overall}.")
        }
        (false, true) if has_common_wait(best) => {
            format!("{opening}. They share a wait, so the difference is the queue's: {overall}.")
        }
        (false, _) => {
            match OverallRatio::of(groups, &bridge, baseline).zip(OverallRatio::of(groups, best, &bridge)) {
                Some((wait, queue)) => format!(
                    "{opening}. The wait accounts for {}x ({bridge} against {baseline}: {wait}) and the queue for {}x ({best} against {bridge}: {queue}).",
                    factor(wait.times),
                    factor(queue.times)
                ),
                None => format!(
                    "{opening}. That is queue and wait together: to tell them apart, measure both queues with one wait."
                ),
            }
        }
    })
}

/// An `OverallRatio` compares one strategy's speed with another's, over all the cases that have both.
struct OverallRatio {
    /// The geometric mean of the ratios.
    times: f64,
    cases: usize,
    verdicts: Vec<Verdict>,
}

impl OverallRatio {
    fn of(groups: &CellsByCase, name: &str, other: &str) -> Option<OverallRatio> {
        let paired = |(_, cells): &(Case, Vec<&Cell>)| {
            let find = |name| cells.iter().find(|cell| cell.strategy == name);
            ratio(find(name)?, find(other)?)
        };
        let (times, verdicts): (Vec<_>, Vec<_>) =
            groups.iter().filter_map(paired).map(|ratio| (ratio.times.estimate, ratio.verdict)).unzip();
        Some(OverallRatio { times: geometric_mean(&times)?, cases: times.len(), verdicts })
    }
}

impl std::fmt::Display for OverallRatio {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let tally = |verdict: Verdict| {
            let count = self.verdicts.iter().filter(|&&found| found == verdict).count();
            (count > 0).then(|| format!("{} in {count}", verdict.name()))
        };
        let tallies: Vec<_> =
            [Verdict::Faster, Verdict::Slower, Verdict::Unresolved].into_iter().filter_map(tally).collect();
        f.write_str(&tallies.join(", "))
    }
}
