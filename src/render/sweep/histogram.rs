//! Draws one latency histogram of each cell in the terminal: in a line each, or in full for a few cells.

use croupier_core::{
    measure::{Latency, Metric},
    spec::{duration, number::grouped},
    text::paragraph,
};

use crate::{
    render::{
        figures::{longest_wait, meaning, time},
        table::{Column, Table},
    },
    report::{Cell, Report},
};

const LONGEST_BAR: usize = 50;
const MOST_IN_FULL: usize = 3;
/// A line of a histogram has at most this many bins, each drawn as one of these.
const MOST_BINS: usize = 56;
const HEIGHTS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn render(report: &Report, metric: Metric) -> String {
    let cells: Vec<_> = report.cells.iter().filter_map(|cell| Some((cell, cell.latency(metric)?))).collect();
    let title = format!("{}: the time {}.", metric.name(), meaning(report, metric));
    if cells.len() > MOST_IN_FULL {
        let key = format!(
            "Times are on a log scale, and heights on a square-root one so that rare times show. Cut the report to {MOST_IN_FULL} rows with --where and --strategy to see them in full."
        );
        return format!("{}\n{}", paragraph("", &format!("{title} {key}")), in_lines(&cells).to_text());
    }
    let a_move = report.plan.game.words.a_move;
    let article = if a_move.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" };
    let mut out = paragraph("", &format!("{title} Each row reaches twice as far as the one above."));
    for (cell, latency) in cells {
        let [p50, p99, p999, max] = [latency.p50, latency.p99, latency.p999, latency.max].map(time);
        out += "\n";
        out += &paragraph("", &format!("{} at {}", cell.strategy, cell.case));
        out += &format!(
            "  {} samples; p50 {p50}, p99 {p99}, p99.9 {p999}, max {max}; longest wait for {article} {a_move} {}\n",
            grouped(latency.samples),
            longest_wait(cell)
        );
        out += &bars(latency);
    }
    out
}

fn in_lines(cells: &[(&Cell, &Latency)]) -> Table {
    let (first, last) = Latency::decades(cells.iter().map(|(_, latency)| *latency));
    let bins_a_decade = (MOST_BINS / (last - first) as usize).max(1);
    let tick = |decade: u32| format!("{:bins_a_decade$}", format!("|{}", duration::spell(10u64.pow(decade))));
    let axis: String = if bins_a_decade > 5 {
        (first..last).map(tick).collect()
    } else {
        format!("from {} to {}", duration::spell(10u64.pow(first)), duration::spell(10u64.pow(last)))
    };
    let mut table = Table::grouped_by(
        "case",
        vec![Column::text("strategy"), Column::number("p50"), Column::number("p99"), Column::text(&axis)],
    );
    for cells in cells.chunk_by(|a, b| a.0.case == b.0.case) {
        table.start_group(cells[0].0.case.to_string());
        for (cell, latency) in cells {
            let draw =
                |height: f64| if height > 0.0 { HEIGHTS[(height * 7.0).round() as usize] } else { ' ' };
            let line = latency.heights((first, last), bins_a_decade).into_iter().map(draw).collect();
            table.push(vec![cell.strategy.clone(), time(latency.p50), time(latency.p99), line]);
        }
    }
    table
}

fn bars(latency: &Latency) -> String {
    let mut bins = [0u64; 65];
    for &(value, count) in &latency.buckets {
        bins[(u64::BITS - value.leading_zeros()) as usize] += count;
    }
    let tallest = bins.into_iter().max().unwrap_or(0) as f64;
    let first = bins.iter().position(|&count| count > 0).unwrap_or(bins.len());
    let end = bins.iter().rposition(|&count| count > 0).map_or(first, |last| last + 1);
    let mut out = String::new();
    let mut seen = 0;
    for (bits, &count) in bins.iter().enumerate().take(end).skip(first) {
        seen += count;
        let bar = "#".repeat((count as f64 / tallest * LONGEST_BAR as f64).ceil() as usize);
        let bound = time(1u64.checked_shl(bits as u32));
        let share = 100.0 * seen as f64 / latency.samples as f64;
        out += &format!("  < {bound:>7} |{bar:LONGEST_BAR$} {:>13} {share:8.3}%\n", grouped(count));
    }
    if latency.overflows > 0 {
        out += &format!("  over an hour: {}\n", grouped(latency.overflows));
    }
    out
}
