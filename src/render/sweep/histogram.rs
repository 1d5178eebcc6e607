//! One latency histogram of each cell, drawn in the terminal.

use crate::{
    measure::{Latency, Metric},
    render::figures::{longest_wait, meaning, time},
    report::Report,
    spec::limits::grouped,
    text::paragraph,
};

const LONGEST_BAR: usize = 50;

pub fn render(report: &Report, metric: Metric) -> String {
    let a_move = report.plan.game.words.a_move;
    let article = if a_move.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" };
    let mut out = String::new();
    for cell in &report.cells {
        let Some(latency) = cell.latency(metric) else { continue };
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
    let title = format!(
        "{}: {}. Each row reaches twice as far as the one above.",
        metric.name(),
        meaning(report, metric)
    );
    paragraph("", &title) + &out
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
