//! Draws latency by percentile, and against the offered rate.

use croupier_core::{
    measure::{FEWEST_BEYOND, Latency, Metric},
    spec::{
        duration::{rounded, spell},
        number::grouped,
    },
    workload::{Axis, Case},
};
use maud::{Markup, html};

use super::{
    Page, causes,
    chart::{self, ChartRow, Point, RowMark, Series},
    facets,
    scale::Scale,
};
use crate::{
    render::figures::meaning,
    report::{Cell, Label},
};

pub fn by_percentile(page: &Page) -> Markup {
    let cases_with = |metric| -> Vec<Case> {
        page.cases
            .iter()
            .copied()
            .filter(|case| page.at(case).iter().any(|cell| cell.latency(metric).is_some()))
            .collect()
    };
    html! {
        h2 { "Latency" }
        p.note {
            "Each line ends at the last percentile that has ten samples beyond it. Beside it, the same samples as a histogram: two humps mean two kinds of wait. "
            "Times are on log scales, and heights go by the square root of the count, so that rare times show."
        }
        @for metric in Metric::ALL {
            @let cases = cases_with(metric);
            @if !cases.is_empty() {
                details open[cases.iter().flat_map(|case| page.at(case)).any(|cell| cell.case.tail_metric() == metric)] {
                    summary { strong { (metric.name()) } ": the time " (meaning(page.report, metric)) }
                    (facets::pairs(&cases, |case| [percentiles(page, case, metric), histograms(page, case, metric)]))
                }
            }
        }
    }
}

/// Formats the percentile that one sample in `one_in` lies beyond, without the percent sign.
fn percentile(one_in: u64) -> String {
    let decimals = (one_in as f64).log10().ceil() as usize;
    format!("{:.*}", decimals.saturating_sub(2), 100.0 - 100.0 / one_in as f64)
}

fn curve(strategy: &str, latency: &Latency) -> Vec<Option<Point>> {
    let last = latency.samples / FEWEST_BEYOND;
    let steps = (0..15).flat_map(|power| [2, 3, 5, 7, 10, 14].map(|step| step * 10u64.pow(power)));
    let point = |one_in: u64| {
        let ns = latency.tail(one_in)?.max(1) as f64;
        let tip = (one_in == last).then(|| format!("{strategy}: {} at {}%", rounded(ns), percentile(one_in)));
        Some(Point { x: one_in as f64, y: ns, band: None, tip })
    };
    steps.take_while(|&one_in| one_in < last).chain((last >= 2).then_some(last)).map(point).collect()
}

fn percentiles(page: &Page, case: &Case, metric: Metric) -> Option<Markup> {
    let line = |cell: &&Cell| {
        Some(Series {
            index: page.palette.index(&cell.strategy),
            points: curve(&cell.strategy, cell.latency(metric)?),
        })
    };
    let series: Vec<_> = page.at(case).iter().filter_map(line).collect();
    let furthest = chart::points(&series).map(|point| point.x).reduce(f64::max)?;
    let stops = std::iter::once(2).chain((1..=furthest.log10().ceil() as u32).map(|power| 10u64.pow(power)));
    let x = Scale::ticked(
        "percentile (%)",
        true,
        stops.map(|one_in| (one_in as f64, percentile(one_in))).collect(),
    );
    let y = Scale::log(format!("{} (time)", metric.name()), chart::heights(&series), rounded);
    chart::plot("", &x, &y, &series)
}

fn histograms(page: &Page, case: &Case, metric: Metric) -> Option<Markup> {
    const BINS_PER_DECADE: usize = 8;
    let found = page.at(case).iter().filter_map(|cell| Some((cell, cell.latency(metric)?)));
    let found: Vec<_> = found.filter(|(_, latency)| !latency.buckets.is_empty()).collect();
    let (first, last) = Latency::decades(found.iter().map(|(_, latency)| *latency));
    let rows = found.iter().map(|(cell, latency)| ChartRow {
        index: page.palette.index(&cell.strategy),
        name: &cell.strategy,
        mark: RowMark::Histogram(latency.heights((first, last), BINS_PER_DECADE)),
        tip: format!("{} samples", grouped(latency.samples))
            + &causes::of_the_tail(cell)
                .filter(|_| metric == Metric::Take)
                .map_or(String::new(), |causes| format!("; slowest 1%: {causes}")),
    });
    let ticks = (first..=last).map(|decade| (10f64.powi(decade as i32), spell(10u64.pow(decade)))).collect();
    chart::rows(
        "",
        &Scale::ticked(format!("{} (time)", metric.name()), true, ticks),
        &rows.collect::<Vec<_>>(),
    )
}

pub fn by_rate(page: &Page) -> Markup {
    let rated: Vec<_> = page.cases.iter().copied().filter(|case| case.rate.is_some()).collect();
    let stops = Axis::Rate.stops(&rated);
    let draw = |case: &Case, name: &str, one_in: u64| {
        let point = |x, cell: &Cell| {
            let ns = cell.latency(Metric::EndToEnd)?.tail(one_in)?.max(1) as f64;
            let saturated = if cell.has_label(Label::Saturated) { ", saturated" } else { "" };
            Some(Point {
                x,
                y: ns,
                band: None,
                tip: Some(format!("{}: {}{saturated}", cell.strategy, rounded(ns))),
            })
        };
        let (x, series) = facets::along(page, Axis::Rate, &stops, case, point);
        chart::points(&series).next()?;
        let y = Scale::log(format!("end_to_end {name} (time)"), chart::heights(&series), rounded);
        chart::plot(&case.without(&[Axis::Rate]), &x, &y, &series)
    };
    html! {
        @if stops.len() > 1 {
            h2 { "Latency against offered rate" }
            p.note { "The time " (meaning(page.report, Metric::EndToEnd)) ". It climbs steeply where a strategy cannot keep up." }
            @for (name, one_in) in [("p50", 2), ("p99", 100)] {
                h3 { (name) }
                (facets::charts(&facets::across(&rated, &[Axis::Rate]), |case| draw(case, name, one_in)))
            }
        }
    }
}
