//! Draws speed against each axis that the sweep varies.

use croupier_core::{
    spec::number::amount,
    workload::{Axis, Case},
};
use maud::{Markup, html};

use super::{
    Page,
    chart::{self, ChartRow, Point, RowMark},
    facets,
    scale::Scale,
};
use crate::{
    render::figures::speed_unit,
    report::{Cell, regions::swept},
};

pub fn section(page: &Page) -> Markup {
    let swept = swept(&page.cases);
    html! {
        h2 { "Speed" }
        p.note { "Higher is faster, on a log scale. Bands and bars are 95% intervals. A strategy that failed leaves a gap." }
        // Many lines are hard to follow, so then each case is also shown as a list.
        @if swept.is_empty() || page.palette.is_crowded() { (facets::charts(&page.cases, |case| ranking(page, case))) }
        @for axis in swept {
            h3 { "Against " (facets::title(axis, &page.cases[0])) }
            (facets::charts(&facets::across(&page.cases, &[axis]), |case| along(page, axis, case)))
        }
    }
}

pub fn scale(page: &Page, speeds: impl Iterator<Item = f64>) -> Scale {
    Scale::log(format!("speed ({})", speed_unit(page.report)), speeds, amount)
}

/// Makes a scale that covers every speed and interval in the report, so that its charts can share it.
fn extent(page: &Page) -> Scale {
    let intervals = page.report.cells.iter().filter_map(|cell| cell.moves_per_second);
    scale(page, intervals.flat_map(|speed| [Some(speed.estimate), speed.low, speed.high]).flatten())
}

/// Speed against `axis`, through `case`.
pub fn along(page: &Page, axis: Axis, case: &Case) -> Option<Markup> {
    let point = |x, cell: &Cell| {
        let tip = format!("{}: {} {}", cell.strategy, amount(cell.speed()?), speed_unit(page.report));
        Some(Point { x, y: cell.speed()?, band: cell.moves_per_second?.ends(), tip: Some(tip) })
    };
    let (x, series) = facets::along(page, axis, &axis.stops(&page.cases), case, point);
    chart::plot(&case.without(&[axis]), &x, &extent(page), &series)
}

pub fn ranking(page: &Page, case: &Case) -> Option<Markup> {
    let rows = page.at(case).iter().filter_map(|cell| {
        let mark = RowMark::Estimate(cell.speed()?, cell.moves_per_second?.ends());
        Some(ChartRow {
            index: page.palette.index(&cell.strategy),
            name: &cell.strategy,
            mark,
            tip: amount(cell.speed()?),
        })
    });
    chart::rows(&case.to_string(), &extent(page), &rows.collect::<Vec<_>>())
}
