//! Draws latency by percentile, and against the offered rate.

use maud::{Markup, html};

use super::{
    Page,
    chart::{self, Point, Series},
    facets,
    scale::Scale,
};
use crate::{
    catalog::label,
    measure::{FEWEST_BEYOND, Latency, Metric},
    render::figures::meaning,
    report::Cell,
    spec::duration::rounded,
    workload::{Axis, Case},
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
        h2 { "Latency by percentile" }
        p.note { "Lower is better, on log scales. Each line ends at the last percentile that has ten samples beyond it." }
        @for metric in Metric::ALL {
            @let cases = cases_with(metric);
            @if !cases.is_empty() {
                details open[cases.iter().any(|case| case.tail_metric() == metric)] {
                    summary { strong { (metric.name()) } ": " (meaning(page.report, metric)) }
                    (facets::charts(&cases, |case| percentiles(page, case, metric)))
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
    chart::plot(&case.to_string(), &x, &y, &series)
}

pub fn by_rate(page: &Page) -> Markup {
    let rated: Vec<_> = page.cases.iter().copied().filter(|case| case.rate.is_some()).collect();
    let stops = Axis::Rate.stops(&rated);
    let draw = |case: &Case, name: &str, one_in: u64| {
        let point = |x, cell: &Cell| {
            let ns = cell.latency(Metric::EndToEnd)?.tail(one_in)?.max(1) as f64;
            let saturated = if cell.has_label(label::SATURATED) { ", saturated" } else { "" };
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
        h2 { "Latency against offered rate" }
        @if rated.is_empty() {
            p.note { "This sweep ran as fast as it could. Add " code { "--rate" } " to measure at a fixed load." }
        } @else {
            p.note { "Time " (meaning(page.report, Metric::EndToEnd)) ". It climbs steeply where a strategy cannot keep up." }
            @for (name, one_in) in [("p50", 2), ("p99", 100)] {
                h3 { (name) }
                (facets::charts(&facets::across(&rated, &[Axis::Rate]), |case| draw(case, name, one_in)))
            }
        }
    }
}
