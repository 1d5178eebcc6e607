//! Ranks the strategies over all the cases, for the table under the answer.

use std::collections::BTreeSet;

use super::{
    Choice, Versus,
    choice::{Ground, keeps_up},
    recipe,
};
use crate::{
    report::{Cell, Report, Status, paired::Figure},
    stats::geometric_mean,
};

/// Sums up one strategy over the cases in which it has a result. Figures are geometric means.
pub struct Standing<'a> {
    pub strategy: &'a str,
    /// How many cases it has a result in, is advised in, and falls behind the rate in.
    pub cases: usize,
    pub advised: usize,
    pub behind: usize,
    /// How it failed, if it has no result at all.
    pub failure: Option<Status>,
    /// As multiples of the baseline's.
    pub speed_ratio: Option<f64>,
    pub tail_ratio: Option<f64>,
    pub cpu_ratio: Option<f64>,
    /// The p99 of a typical trial.
    pub tail_ns: Option<f64>,
    pub cpu_ns_per_move: Option<f64>,
    pub cores: Option<f64>,
    /// In its worst case.
    pub fairness: Option<f64>,
    pub lost_share: Option<f64>,
    pub source: String,
}

/// The plan's baseline or, if that has no result in these cases, the first strategy that has. `None` with no cell.
pub fn baseline<'a>(report: &'a Report, choices: &[Choice<'a>]) -> Option<&'a str> {
    let cells = || choices.iter().flat_map(|choice| &choice.cells);
    let played = || cells().filter(|cell| cell.speed().is_some());
    let planned = played().find(|cell| cell.strategy == report.plan.baseline);
    planned.or(played().next()).or(cells().next()).map(|cell| cell.strategy.as_str())
}

pub fn standings<'a>(report: &Report, choices: &[Choice<'a>], baseline: &str) -> Vec<Standing<'a>> {
    let names: BTreeSet<_> =
        choices.iter().flat_map(|choice| &choice.cells).map(|cell| cell.strategy.as_str()).collect();
    let mut ranked: Vec<_> = names
        .into_iter()
        .map(|name| standing(report, choices, name, baseline))
        .map(|standing| (rank(choices, &standing), standing))
        .collect();
    ranked.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
    ranked.into_iter().map(|(_, standing)| standing).collect()
}

fn standing<'a>(report: &Report, choices: &[Choice<'a>], strategy: &'a str, baseline: &str) -> Standing<'a> {
    let cells: Vec<_> = choices.iter().filter_map(|choice| choice.cell(strategy)).collect();
    let values =
        |figure: fn(&Cell) -> Option<f64>| cells.iter().filter_map(|cell| figure(cell)).collect::<Vec<_>>();
    let ratio = |figure| {
        let pairs = choices.iter().filter_map(|choice| choice.cell(strategy).zip(choice.cell(baseline)));
        Versus::of(figure, pairs).map(|versus| versus.times)
    };
    let own = || choices.iter().flat_map(|choice| &choice.cells).filter(|cell| cell.strategy == strategy);
    let is_advised = |choice: &&Choice| {
        choice.pick().is_some_and(|pick| pick.cell.strategy == strategy && !pick.is_a_guess())
    };
    Standing {
        strategy,
        cases: cells.len(),
        advised: choices.iter().filter(is_advised).filter(|_| report.complete).count(),
        behind: cells.iter().filter(|cell| !keeps_up(cell)).count(),
        failure: own().map(|cell| cell.status).find(|&status| cells.is_empty() && status != Status::Ok),
        speed_ratio: ratio(Figure::Speed),
        tail_ratio: ratio(Figure::Tail(choices[0].case.tail_metric())),
        cpu_ratio: ratio(Figure::Cpu),
        tail_ns: geometric_mean(&values(Cell::typical_tail_ns)),
        cpu_ns_per_move: geometric_mean(&values(Cell::cpu_ns_per_move)),
        cores: geometric_mean(&values(Cell::cores_busy)),
        fairness: values(|cell| cell.fairness).into_iter().reduce(f64::min),
        lost_share: values(Cell::lost_share).into_iter().reduce(f64::max),
        source: recipe::source(report, strategy),
    }
}

/// Lower is better. Speed counts as a share of each case's best, so that playing only the easy cases is no help.
fn rank(choices: &[Choice], standing: &Standing) -> [f64; 3] {
    if standing.cases == 0 {
        return [f64::MAX; 3];
    } else if choices[0].case.rate.is_some() {
        let by_cpu =
            choices.iter().all(|choice| choice.pick().is_some_and(|pick| pick.ground == Ground::Cpu));
        let cost = if by_cpu { standing.cores } else { standing.tail_ns.or(standing.cores) };
        return [
            standing.behind as f64 / standing.cases as f64,
            -(standing.advised as f64),
            cost.unwrap_or(f64::MAX),
        ];
    }
    let share = |choice: &Choice| {
        let best = choice.cells.iter().filter_map(|cell| cell.speed()).reduce(f64::max)?;
        Some(choice.cell(standing.strategy)?.speed()? / best)
    };
    [-geometric_mean(&choices.iter().filter_map(share).collect::<Vec<_>>()).unwrap_or(0.0), 0.0, 0.0]
}
