//! Checks a report that was read from a file for figures that no sweep could have saved.

use std::collections::HashSet;

use anyhow::{Context, Error, Result, bail, ensure};
use croupier_core::{
    text::listed,
    trial::Trial,
    workload::{Axis, Case},
};

use super::{Cell, Interval, Ratio, Report, Verdict, Why, paired::Figure, status::Status};
use crate::stats;

pub const DAMAGED: &str = "The file was edited or damaged";
/// Figures may be off by this factor, from rounding here or in tools that rewrite JSON.
const SLACK: f64 = 1.000_001;

/// Refuses a figure that is impossible in itself. Summaries that do not fit their trials only get
/// a warning, since trials may be taken out for `--resume` to play again.
pub fn validate(report: &mut Report) -> Result<()> {
    ensure!(!report.hosts.is_empty(), "it names no host");
    ensure!(report.hosts.iter().all(|host| host.cores > 0), "it names a host with no cores");
    let mut seen = HashSet::new();
    for (index, cell) in report.cells.iter().enumerate() {
        let place = || format!("it is damaged at cells[{index}]");
        let is_new = seen.insert((cell.case, &cell.strategy));
        ensure!(is_new, "{}: {} at {} appears twice", place(), cell.strategy, cell.case);
        check_cell(cell, report.hosts.len()).with_context(place)?;
    }
    for (index, known) in report.unplayable.iter().enumerate() {
        let place = || format!("it is damaged at unplayable[{index}]");
        known.cases.iter().try_for_each(check_case).with_context(place)?;
        if let Some(case) = known.cases.iter().find(|&&case| seen.contains(&(case, &known.strategy))) {
            bail!("{}: {} has a cell at {case}", place(), known.strategy);
        }
    }
    for (index, reach) in report.reach.iter().enumerate() {
        reach.check().with_context(|| format!("it is damaged at reach[{index}]"))?;
    }
    for cell in report.cells.iter_mut().filter(|cell| cell.status != Status::Ok) {
        cell.clear_summaries();
        (cell.memory, cell.why) = (None, None);
    }
    report.complete &= report.unfinished_cases().is_empty();
    ensure!(report.plan.p99_ns != Some(0), "its target for the p99 is 0");
    report.warnings.extend(inconsistent_cells(report));
    Ok(())
}

pub fn check_case(case: &Case) -> Result<()> {
    let counts = [case.n, case.tables, case.batch, case.senders.unwrap_or(1)].map(|count| count as u64);
    let mut counts = counts.into_iter().chain([case.t]).chain(case.rate).chain(case.burst);
    ensure!(counts.all(|count| count > 0), "its case has a count of 0");
    let given = [
        (Axis::Senders, case.senders.is_some()),
        (Axis::Capacity, case.capacity.is_some()),
        (Axis::Payload, case.payload.is_some()),
        (Axis::Burst, case.burst.is_some()),
        (Axis::Batch, case.batch > 1),
        (Axis::Flush, !case.flush.is_none()),
        (Axis::SendWork, !case.send_work.is_none()),
        (Axis::WhenFull, case.drops()),
        (Axis::Ends, case.clones()),
        (Axis::RuntimeThreads, case.runtime_threads.is_some()),
    ];
    for (axis, is_given) in given {
        ensure!(
            !is_given || axis.is_of(case.game),
            "its case has `{}`, which {} lacks",
            axis.name(),
            case.game
        );
    }
    Ok(())
}

pub fn check_cell(cell: &Cell, hosts: usize) -> Result<()> {
    let case = &cell.case;
    for host in cell.earlier_builds.iter().map(|earlier| earlier.host).chain([cell.host]) {
        ensure!(host < hosts, "there is no host {host}");
    }
    check_case(case)?;
    for (index, trial) in cell.trials.iter().enumerate() {
        check_trial(trial).with_context(|| format!("trials[{index}]"))?;
        let offered = trial.dropped.map(|dropped| u128::from(dropped) + u128::from(trial.moves));
        ensure!(
            offered == case.drops().then(|| u128::from(trial.games) * u128::from(case.t)),
            "in trials[{index}], what was received and what was dropped do not add up to what was offered"
        );
    }
    ensure!(
        cell.trials.is_sorted_by(|a, b| a.repetition < b.repetition),
        "its trials repeat, or are out of order"
    );
    [cell.moves_per_second, cell.numbers_per_second].into_iter().flatten().try_for_each(check_interval)?;
    cell.ratios().try_for_each(check_ratio)?;
    if let Some(fairness) = cell.fairness {
        let players = cell.trials.iter().map(|trial| trial.moves_by_player.len()).max().unwrap_or(case.n);
        ensure!(
            lies_among(fairness, [1.0 / players.max(1) as f64, 1.0]),
            "a fairness of {fairness} is not between 1/{players} and 1"
        );
    }
    ensure!(
        cell.memory.is_none_or(|memory| memory.peak_bytes >= memory.empty_bytes.max(memory.kept_bytes)),
        "its `peak_bytes` is not the most of its memory"
    );
    cell.why.as_ref().map_or(Ok(()), Why::check).map_err(Error::msg)?;
    cell.latency_ns.iter().try_for_each(|(name, latency)| latency.check().context(name.clone()))
}

pub fn check_trial(trial: &Trial) -> Result<()> {
    let &Trial { games, moves, wall_ns, dealt_sum, score_sum, misses, .. } = trial;
    ensure!(games > 0 && moves > 0 && wall_ns > 0, "it has no games, moves or time");
    // A workload that keeps no ledger has zeros, which balance.
    ensure!(
        u128::from(dealt_sum) == u128::from(score_sum) + 2 * u128::from(misses),
        "its ledger is out: a deal of {dealt_sum} against scores of {score_sum} and {misses} misses"
    );
    ensure!(misses <= moves, "it has more misses than moves");
    ensure!(
        trial.batches.is_none_or(|batches| (1..=moves).contains(&batches)),
        "it has no batches, or more than moves"
    );
    ensure!(trial.sample != Some(0), "its `sample` is 0");
    ensure!(
        trial.uncontended.is_none_or(|share| (0.0..=1.0).contains(&share)),
        "its `uncontended` is not between 0 and 1"
    );
    let by_players: u128 = trial.moves_by_player.iter().copied().map(u128::from).sum();
    ensure!(by_players == moves.into(), "its players made {by_players} moves, not the {moves} claimed");
    Ok(())
}

pub fn check_interval(Interval { estimate, low, high }: Interval) -> Result<()> {
    let values: Vec<_> = [low, Some(estimate), high].into_iter().flatten().collect();
    ensure!(
        values.iter().all(|value| (1e-30..1e30).contains(value)),
        "a speed or a ratio is 0, negative or enormous"
    );
    ensure!(low.is_some() == high.is_some(), "an interval has only one end");
    ensure!(values.is_sorted_by(|a, b| *a <= b * SLACK), "an interval and its estimate are out of order");
    Ok(())
}

fn check_ratio((figure, Ratio { times, verdict }): (Figure, Ratio)) -> Result<()> {
    check_interval(times)?;
    ensure!(
        verdict == Verdict::Unresolved || verdict == figure.verdict(times),
        "its interval does not bear out the verdict `{}`",
        verdict.name()
    );
    Ok(())
}

/// Whether `value` lies between the least and the greatest of `values`, as any average of them must.
fn lies_among(value: f64, values: impl IntoIterator<Item = f64>) -> bool {
    let values: Vec<_> = values.into_iter().collect();
    values.iter().any(|&low| low <= value * SLACK) && values.iter().any(|&high| value <= high * SLACK)
}

/// A warning that names the cells whose summaries cannot have come from their trials.
fn inconsistent_cells(report: &Report) -> Option<String> {
    let baselines = report.baseline_cells();
    let fits = |cell: &Cell| {
        let trials = || cell.trials.iter();
        let is_rate_of = |speed: Option<Interval>, count: &dyn Fn(&Trial) -> f64| {
            let rates = trials().map(|trial| count(trial) * 1e9 / trial.wall_ns as f64);
            speed.is_none_or(|speed| lies_among(speed.estimate, rates))
        };
        let indices = trials().filter_map(|trial| stats::fairness(&trial.moves_by_player));
        let is_ratio_of = |(figure, ratio): (Figure, Ratio)| {
            let theirs = baselines.get(&cell.case).map_or(&[][..], |baseline| baseline.sound_trials());
            let ratios = figure.log_ratios(cell.sound_trials(), theirs).into_iter().map(f64::exp);
            lies_among(ratio.times.estimate, ratios)
        };
        let is_within_max = |(name, p99): (&String, &Option<u64>)| {
            cell.latency_ns.get(name).and_then(|latency| latency.max).is_none_or(|max| *p99 <= Some(max))
        };
        is_rate_of(cell.moves_per_second, &|trial| trial.moves as f64)
            && is_rate_of(cell.numbers_per_second, &|trial| trial.delivered(cell.case.t))
            && cell.fairness.is_none_or(|fairness| lies_among(fairness, indices))
            && cell.ratios().all(is_ratio_of)
            && trials().flat_map(|trial| &trial.p99_ns).all(is_within_max)
    };
    let inconsistent_cells = report.cells.iter().filter(|cell| !fits(cell));
    let names = listed(inconsistent_cells.map(|cell| format!("{} at {}", cell.strategy, cell.case)), 3);
    (!names.is_empty()).then(|| format!("{DAMAGED}: the figures of {names} do not fit their trials."))
}
