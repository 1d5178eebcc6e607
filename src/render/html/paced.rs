//! Draws tail latency and CPU time, which tell strategies apart when all of them keep up with a rate.

use croupier_core::{
    measure::Metric,
    spec::{duration::rounded, number::factor},
    workload::Case,
};
use maud::{Markup, html};

use super::{
    Page,
    chart::{self, ChartRow, RowMark},
    facets,
    scale::Scale,
};
use crate::{
    render::figures::meaning,
    report::{Cell, Label, Ratio},
};

/// Less CPU use than this is drawn as this, because a log scale has no 0.
const FEWEST_CORES: f64 = 0.001;

pub fn section(page: &Page) -> Markup {
    let rated: Vec<_> = page.cases.iter().copied().filter(|case| case.rate.is_some()).collect();
    html! {
        @if page.is_paced() {
            h2 { "Tail and CPU" }
            p.note {
                "Further left is better, on log scales. The tail is a typical trial's p99 of the time " (meaning(page.report, Metric::EndToEnd))
                ". A strategy that cannot keep up is marked with !. The intervals and verdicts are under "
                a href="#cells" { "Every result" } "."
            }
            (facets::pairs(&rated, |case| charts(page, case, "")))
        }
    }
}

pub fn charts(page: &Page, case: &Case, caption: &str) -> [Option<Markup>; 2] {
    let tail = |cell: &Cell| {
        Some((
            cell.typical_tail_ns().or(cell.latency(Metric::EndToEnd)?.p99.map(|ns| ns as f64))?.max(1.0),
            cell.tail_vs_baseline,
        ))
    };
    let cores = |cell: &Cell| Some((cell.cores_busy()?.max(FEWEST_CORES), cell.cpu_vs_baseline));
    [
        ranking(page, case, [caption, "p99 latency (time)"], rounded, tail),
        ranking(page, case, [caption, "CPU in use (cores)"], factor, cores),
    ]
}

fn ranking(
    page: &Page,
    case: &Case,
    [caption, title]: [&str; 2],
    written: fn(f64) -> String,
    figure: impl Fn(&Cell) -> Option<(f64, Option<Ratio>)>,
) -> Option<Markup> {
    let named = |cell: &Cell| {
        format!("{}{}", cell.strategy, if cell.has_label(Label::Saturated) { " !" } else { "" })
    };
    let found: Vec<_> =
        page.at(case).iter().filter_map(|cell| Some((cell, named(cell), figure(cell)?))).collect();
    found.first()?;
    let rows = found.iter().map(|(cell, name, (value, ratio))| ChartRow {
        index: page.palette.index(&cell.strategy),
        name,
        mark: RowMark::Estimate(*value, None),
        tip: written(*value)
            + &ratio.map_or(String::new(), |ratio| {
                format!(
                    ", {}x the baseline: {}",
                    factor(ratio.times.estimate),
                    ratio.times.in_words(ratio.verdict.name())
                )
            }),
    });
    let scale = Scale::log(title, found.iter().map(|(_, _, (value, _))| *value), written);
    chart::rows(caption, &scale, &rows.collect::<Vec<_>>())
}
