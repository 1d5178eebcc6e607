//! A row for each cell, with units in the header and nothing rounded.

use anyhow::Result;

use crate::{
    measure::Metric,
    report::{Cell, Interval, Report},
    text::printable,
    trial::Trial,
    workload::{Case, Game},
};

/// How many histograms the first release had.
const FIRST_METRICS: usize = 6;

/// A spreadsheet would run text that begins like a formula.
pub fn inert(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

fn number(value: Option<impl ToString>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}

/// Each column's name, and a cell's value in it.
type Columns = Vec<(String, String)>;

fn named<const COUNT: usize>(columns: [(&str, String); COUNT]) -> Columns {
    columns.map(|(name, value)| (name.to_owned(), value)).into()
}

fn interval(name: &str, interval: Option<Interval>) -> Columns {
    let values = interval.map_or([None; 3], |Interval { estimate, low, high }| [Some(estimate), low, high]);
    ["", "_low", "_high"]
        .iter()
        .zip(values)
        .map(|(end, value)| (format!("{name}{end}"), number(value)))
        .collect()
}

fn latency(cell: &Cell, metric: Metric) -> Columns {
    let values = cell
        .latency(metric)
        .map_or([None; 5], |found| [Some(found.samples), found.p50, found.p99, found.p999, found.max]);
    let named = ["samples", "p50_ns", "p99_ns", "p999_ns", "max_ns"].iter().zip(values);
    named.map(|(figure, value)| (format!("{}_{figure}", metric.name()), number(value))).collect()
}

/// Scripts count columns, so a new one goes at the end.
fn columns(report: &Report, cell: &Cell) -> Columns {
    let Case { game, n, t, work, rate, pin, tables, senders, capacity, payload, burst, busy } = cell.case;
    let per_move = |count: fn(&Trial) -> Option<u64>| {
        let counts: Option<f64> = cell.sound_trials().iter().map(|trial| Some(count(trial)? as f64)).sum();
        let moves: f64 = cell.sound_trials().iter().map(|trial| trial.moves as f64).sum();
        number(counts.filter(|_| moves > 0.0).map(|counts| counts / moves))
    };
    let plain = [
        ("game", game.to_string()),
        ("n", n.to_string()),
        ("t", t.to_string()),
        ("work", work.to_string()),
        ("rate_per_second", number(rate)),
        ("pin", pin.to_string()),
        ("tables", tables.to_string()),
        ("strategy", inert(&cell.strategy)),
        ("baseline", inert(report.baseline_in(&cell.case))),
        ("host", cell.host.to_string()),
        ("status", cell.status.name().into()),
        ("reason", inert(cell.reason.as_deref().unwrap_or(""))),
        ("labels", inert(&cell.labels.join(" "))),
        ("trials", cell.trials.len().to_string()),
        ("verdict", number(cell.vs_baseline.map(|ratio| ratio.verdict.name()))),
        ("fairness", number(cell.fairness)),
        ("cpu_ns_per_move", number(cell.cpu_ns_per_move())),
        ("context_switches_per_move", per_move(|trial| trial.context_switches)),
        ("failed_polls_per_move", per_move(|trial| Some(trial.failed_polls))),
    ];
    let mut columns = named(plain);
    columns.extend(interval("moves_per_second", cell.moves_per_second));
    columns.extend(interval("numbers_per_second", cell.numbers_per_second));
    columns.extend(interval("ratio_to_baseline", cell.vs_baseline.map(|ratio| ratio.times)));
    let (first_metrics, later_metrics) = Metric::ALL.split_at(FIRST_METRICS);
    columns.extend(first_metrics.iter().flat_map(|&metric| latency(cell, metric)));
    columns.extend(named([
        ("longest_wait_ns", number(cell.longest_wait_ns())),
        ("senders", number(senders)),
        ("capacity", number(capacity.map(|room| room.map_or("unbounded".into(), |room| room.to_string())))),
        ("payload", number(payload)),
        ("burst", number(burst)),
        ("busy", busy.to_string()),
    ]));
    for (name, ratio) in [("cpu", cell.cpu_vs_baseline), ("tail", cell.tail_vs_baseline)] {
        columns.push((format!("{name}_verdict"), number(ratio.map(|ratio| ratio.verdict.name()))));
        columns.extend(interval(&format!("{name}_ratio_to_baseline"), ratio.map(|ratio| ratio.times)));
    }
    columns.push(("cores_in_use".into(), number(cell.cores_busy())));
    columns.extend(later_metrics.iter().flat_map(|&metric| latency(cell, metric)));
    columns
}

pub fn render(report: &Report) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let any_case = Case::new(Game::default(), 2, 1);
    writer.write_record(
        columns(report, &Cell::new(any_case, String::new())).into_iter().map(|(name, _)| name),
    )?;
    for cell in &report.cells {
        writer.write_record(columns(report, cell).into_iter().map(|(_, value)| value))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
