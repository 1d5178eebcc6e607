//! Draws a search for the highest rate: the p99 of each probe against its rate, with the target as a line.

use croupier_core::{
    spec::{
        duration::{rounded, spell},
        number::amount,
    },
    workload::{Axis, Case},
};
use maud::{Markup, html};

use super::{
    Page,
    chart::{self, Point, Series},
    facets,
    scale::Scale,
};
use crate::report::{
    Cell, Report,
    search::{Probe, Search},
};

/// Each case, with each strategy's probe at the highest rate that it held, or else its probe with the lowest p99.
pub fn answers_by_case(report: &Report) -> Vec<(Case, Vec<&Cell>)> {
    let searches = report.searches();
    let cases = searches.chunk_by(|a, b| a.case == b.case);
    let answers = cases.map(|searches| {
        let sound = searches.iter().filter(|search| search.failure.is_none());
        (
            searches[0].case,
            sound.filter_map(|search| Some(search.held().or(search.promptest())?.cell)).collect(),
        )
    });
    answers.collect()
}

pub fn chart(page: &Page, case: &Case) -> Option<Markup> {
    let searches = page.report.searches();
    let target_ns = page.report.plan.p99_ns.unwrap_or(1);
    let point = |probe: &Probe| {
        let p99_ns = probe.p99_ns?.max(1.0);
        let tip = format!(
            "{} at {}/s: {}, {}",
            probe.cell.strategy,
            amount(probe.rate as f64),
            rounded(p99_ns),
            probe.outcome()
        );
        Some(Point { x: probe.rate as f64, y: p99_ns, band: None, tip: Some(tip) })
    };
    let line = |search: &Search| Series {
        index: page.palette.index(search.strategy),
        points: search.probes.iter().map(point).collect(),
    };
    let series: Vec<_> = searches.iter().filter(|search| search.case == *case).map(line).collect();
    chart::points(&series).next()?;
    let x = Scale::log(facets::title(Axis::Rate, case), chart::points(&series).map(|point| point.x), amount);
    let y = Scale::log("p99 latency (time)", chart::heights(&series).chain([target_ns as f64]), rounded);
    let target = (target_ns as f64, format!("target {}", spell(target_ns)));
    chart::plot_with_level(&case.to_string(), &x, &y, &series, Some(target))
}

pub fn section(page: &Page) -> Markup {
    html! {
        h2 { "Latency against rate" }
        p.note {
            "Each mark is a rate that the search tried, on log scales. A rate is held if its mark is under the dashed line and no backlog grew. "
            "The charts after these show each strategy at the highest rate that it held."
        }
        (facets::charts(&page.cases, |case| chart(page, case)))
    }
}
