//! Writes the findings under a sweep's table: what to use, who won where, and whether the queue or the wait
//! earned it.

mod advice;
mod credit;
pub mod lead;
mod regimes;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::{Cell, Report, cautions::names, regions::placed};
use crate::{
    catalog::label,
    stats::median,
    text::{counted, listed},
    worker::Status,
    workload::Case,
};

const MOST_REGIMES: usize = 6;
pub const TAKING_TURNS: &str = "threads taking turns on whole queues of items, with no contention";

pub fn all(report: &Report) -> Vec<String> {
    let groups = report.by_case();
    let mut sentences = advice::all(report, &groups);
    sentences.extend(failures(report));
    sentences.extend(regimes::all(&groups, report.judges_costs()));
    sentences.extend(saturation(report));
    let mut by_baseline: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for group in groups.into_iter().filter(|(case, _)| case.rate.is_none()) {
        let baseline = report.baseline_in(&group.0);
        by_baseline.entry((baseline != report.plan.baseline, baseline)).or_default().push(group);
    }
    sentences.extend(
        by_baseline.iter().filter_map(|((_, baseline), groups)| credit::queue_or_wait(groups, baseline)),
    );
    sentences
}

/// `CellsByCase` lists each case with its cells, as `Report::by_case` gives them.
type CellsByCase<'a> = [(Case, Vec<&'a Cell>)];

fn failures(report: &Report) -> Vec<String> {
    let sentence = |status: Status| {
        let failed: Vec<_> = report.cells.iter().filter(|cell| cell.status == status).collect();
        let cells = counted(failed.len(), "cell");
        (!failed.is_empty())
            .then(|| format!("{cells} ended as {}, with no speed: {}.", status.name(), names(&failed)))
    };
    [Status::FailedAudit, Status::Stalled, Status::TimedOut].into_iter().filter_map(sentence).collect()
}

/// Says which strategies cannot keep up with the rate. Those that fall behind in the same cases share a
/// sentence.
fn saturation(report: &Report) -> Vec<String> {
    let mut cases_of: BTreeMap<&str, Vec<Case>> = BTreeMap::new();
    for cell in report.cells.iter().filter(|cell| cell.has_label(label::SATURATED)) {
        cases_of.entry(&cell.strategy).or_default().push(cell.case);
    }
    let mut alike: BTreeMap<Vec<Case>, Vec<&str>> = BTreeMap::new();
    cases_of.into_iter().for_each(|(name, cases)| alike.entry(cases).or_default().push(name));
    let mut rated = report.cases();
    rated.retain(|case| case.rate.is_some());
    let sentence = |(cases, names): (Vec<Case>, Vec<&str>)| {
        let all = if cases.len() == rated.len() { &report.cases() } else { &rated };
        placed(&cases, all, &format!("{} cannot keep up with the offered rate", listed(names, 5)))
    };
    alike.into_iter().take(MOST_REGIMES).map(sentence).collect()
}

/// Returns the median fairness of the strategies in `names`, over the cases that `chosen` accepts.
fn fairness_of(groups: &CellsByCase, names: &[&str], chosen: impl Fn(&Case) -> bool) -> f64 {
    let cells = groups.iter().filter(|(case, _)| chosen(case)).flat_map(|(_, cells)| cells);
    let named = cells.filter(|cell| names.contains(&cell.strategy.as_str()));
    median(named.filter_map(|cell| cell.fairness).collect()).unwrap_or(1.0)
}
