//! Formats a cell's figures, for all the output formats.

use std::collections::BTreeSet;

use croupier_core::{measure::Metric, spec::duration::rounded, text::counted};

use super::table::Fields;
use crate::report::{Cell, Interval, Report, crossings::Crossings};

pub use croupier_core::spec::number::amount;

/// This stands where a table has no figure.
pub const MISSING: &str = "-";

pub fn or_missing(figure: Option<String>) -> String {
    figure.unwrap_or_else(|| MISSING.into())
}

/// A value for CSV: unrounded, or empty if there is none.
pub fn exact(value: Option<impl ToString>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}

/// Adds the CSV columns `NAME`, `NAME_low` and `NAME_high`.
pub fn push_exact_interval(row: &mut Fields, name: &str, interval: Option<Interval>) {
    row.number(name, exact(interval.map(|interval| interval.estimate)));
    row.number(&format!("{name}_low"), exact(interval.and_then(|interval| interval.low)));
    row.number(&format!("{name}_high"), exact(interval.and_then(|interval| interval.high)));
}

/// A ratio of new to old as a change, such as `+4.0%`.
pub fn change(times: Option<Interval>) -> String {
    or_missing(times.map(|times| percent_change(times.estimate)))
}

/// The interval of such a ratio, such as `-1.0% to +9.0%`.
pub fn change_interval(times: Option<Interval>) -> String {
    let ends = times.and_then(|times| times.ends());
    or_missing(ends.map(|(low, high)| format!("{} to {}", percent_change(low), percent_change(high))))
}

fn percent_change(times: f64) -> String {
    format!("{:+.1}%", 100.0 * (times - 1.0))
}

pub fn time(ns: Option<u64>) -> String {
    ns.map_or(MISSING.into(), |ns| rounded(ns as f64))
}

pub fn speed_unit(report: &Report) -> String {
    format!("{}s/s", report.plan.game.words.a_move)
}

/// What a histogram times, in the workload's words.
pub fn meaning(report: &Report, metric: Metric) -> String {
    metric.meaning(report.plan.game.words.taker)
}

/// Formats the cell's longest wait. The supervisor cannot see what falls between its looks, so where that could
/// be most of the wait this gives a bound, such as `<4.20ms`.
pub fn longest_wait(cell: &Cell) -> String {
    let Some(seen_ns) = cell.longest_wait_ns() else { return MISSING.into() };
    let two_looks = 2 * cell.case.look_gap();
    match cell.sound_trials().iter().filter_map(|trial| trial.longest_wait_bound_ns).max() {
        Some(bound_ns) if seen_ns < bound_ns / 2 => format!("<{}", time(Some(bound_ns))),
        // Earlier releases saved no bound.
        None if u128::from(seen_ns) < two_looks.as_nanos() => format!("<{two_looks:?}"),
        _ => time(Some(seen_ns)),
    }
}

/// Explains a pooled p99 that lies far from the trials' own, since the ratio beside it would not seem to fit.
pub fn uneven_tail(cell: &Cell) -> Option<String> {
    let metric = cell.case.tail_metric();
    let pooled_ns = cell.latency(metric)?.p99? as f64;
    let typical_ns = cell.typical_tail_ns().filter(|typical_ns| pooled_ns > 2.0 * typical_ns)?;
    Some(format!(
        "a few slow trials raised this {} p99; tail ratios compare typical trials, where it is {}",
        metric.name(),
        rounded(typical_ns)
    ))
}

pub fn schedule(cell: &Cell) -> Option<String> {
    let offered = amount(cell.case.rate? as f64);
    let reached = amount(cell.numbers_per_second?.estimate);
    let latency = cell.latency(Metric::EndToEnd)?;
    let cores = cell.cores_busy().map_or(String::new(), |cores| format!("; {cores:.2} cores"));
    Some(format!(
        "offered {offered} {}s/s, reached {reached}; end_to_end p50 {}, p99 {}{cores}",
        cell.case.game.words.unit,
        time(latency.p50),
        time(latency.p99)
    ))
}

/// Describes each kind of host once.
pub fn hosts(report: &Report) -> Vec<String> {
    Vec::from_iter(BTreeSet::from_iter(report.hosts.iter().map(ToString::to_string)))
}

/// One line on how the figures were taken.
pub fn method(report: &Report) -> String {
    let plan = &report.plan;
    let clock_ns = report.hosts.iter().map(|host| host.clock_ns).max().unwrap_or(0);
    let crossing = Crossings::of(&report.cells).median();
    let crossing =
        crossing.map_or(String::new(), |ns| format!(" Passing data between two cores takes {ns}ns."));
    if plan.searches() {
        return format!(
            "Seed {}. A rate is held if most of its trials kept up with it and met the target. Latencies include a clock reading of {clock_ns}ns.{crossing}",
            plan.seed
        );
    }
    format!(
        "Seed {}, {} for each row, ratios to {}. In a tie no difference shows, and any is under 15%. Unsettled means too noisy to tell, which more --trials would mend. Latencies include a clock reading of {clock_ns}ns.{crossing}",
        plan.seed,
        counted(plan.trials, "trial"),
        plan.baseline
    )
}

/// The report's warnings, after one that it is incomplete if it is.
pub fn doubts(report: &Report) -> Vec<String> {
    let trials: usize = report.cells.iter().map(|cell| cell.trials.len()).sum();
    let incomplete = format!("The sweep is incomplete: it holds {} so far.", counted(trials, "trial"));
    (!report.complete).then_some(incomplete).into_iter().chain(report.warnings.iter().cloned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::paced;
    use croupier_core::{measure::Latency, spec::number::factor};

    #[test]
    fn a_wait_that_could_hide_between_two_looks_is_given_as_a_bound() {
        let shown = |seen_ms: u64, bound_ms: Option<u64>| {
            let mut cell = paced("array/spin", 50, 0.1);
            cell.trials[3].longest_wait_ns = Some(seen_ms * 1_000_000);
            cell.trials[3].longest_wait_bound_ns = bound_ms.map(|ms| ms * 1_000_000);
            longest_wait(&cell)
        };
        assert_eq!(
            [shown(1, Some(820)), shown(90, Some(120)), shown(1, None)],
            ["<820ms", "90.0ms", "<40ms"]
        );
    }

    #[test]
    fn a_pooled_tail_far_above_the_typical_one_is_explained() {
        let said = |pooled_us: u64| {
            let mut cell = paced("array/spin", 600, 0.1);
            let latency = Latency { p99: Some(pooled_us * 1_000), ..Latency::default() };
            cell.latency_ns.insert("end_to_end".into(), latency);
            uneven_tail(&cell)
        };
        assert!(said(28_000).unwrap().ends_with("typical trials, where it is 600us") && said(900).is_none());
    }

    #[test]
    fn figures_keep_their_digits_at_every_size() {
        assert_eq!([7.0, 999.9, 12_345_678.0].map(amount), ["7.00", "1.00k", "12.3M"]);
        assert_eq!([12.34, 0.5, 0.0123, 0.00045].map(factor), ["12.3", "0.50", "0.012", "0.00045"]);
    }
}
