//! Splits a sweep's cases among several small charts.

use std::collections::{BTreeMap, HashSet};

use croupier_core::workload::{Axis, Case, Words};
use maud::{Markup, html};

use super::{
    Page,
    chart::{Point, Series},
    scale::Scale,
};
use crate::report::Cell;

const MOST_CHARTS: usize = 12;

/// One case from each group that differs only along `axes`.
pub fn across(cases: &[Case], axes: &[Axis]) -> Vec<Case> {
    let mut seen = HashSet::new();
    let rest = |case: Case| axes.iter().fold(case, |case, axis| axis.copy(case, &cases[0]));
    cases.iter().copied().filter(|&case| seen.insert(rest(case))).collect()
}

/// A chart for each of `cases` that has one, or an even spread of them if they are too many.
pub fn charts(cases: &[Case], draw: impl Fn(&Case) -> Option<Markup>) -> Markup {
    laid_out("charts", cases, &draw)
}

/// As `charts`, for two charts of each case, which stay together under its name.
pub fn pairs(cases: &[Case], draw: impl Fn(&Case) -> [Option<Markup>; 2]) -> Markup {
    let pair = |case: &Case| {
        let charts: Vec<_> = draw(case).into_iter().flatten().collect();
        (!charts.is_empty()).then(|| html! { .pair { h4 { (case) } @for chart in charts { (chart) } } })
    };
    laid_out("charts pairs", cases, &pair)
}

fn laid_out(class: &str, cases: &[Case], draw: &dyn Fn(&Case) -> Option<Markup>) -> Markup {
    let shown = cases.len().min(MOST_CHARTS);
    let spread = (0..shown).map(|chart| &cases[chart * (cases.len() - 1) / (shown - 1).max(1)]);
    let charts: Vec<_> = spread.filter_map(draw).collect();
    html! {
        @if shown < cases.len() { p.note { (shown) " of " (cases.len()) " cases, evenly spread. The table at the end has every result." } }
        @if charts.is_empty() { p.note { "There are too few measurements for this chart." } }
        div class=(class) { @for chart in charts { (chart) } }
    }
}

/// The scale of `axis` over `stops`, and each strategy's points along it through `case`.
pub fn along(
    page: &Page,
    axis: Axis,
    stops: &[Case],
    case: &Case,
    point: impl Fn(f64, &Cell) -> Option<Point>,
) -> (Scale, Vec<Series>) {
    let is_numeric = !matches!(axis, Axis::Work | Axis::SendWork | Axis::Pin | Axis::Flush)
        && stops.iter().all(|stop| matches!(axis.position(stop), (0, 1..)));
    let place = |step: usize| if is_numeric { axis.position(&stops[step]).1 as f64 } else { step as f64 };
    let mut lines: BTreeMap<usize, Vec<Option<Point>>> = BTreeMap::new();
    for (step, stop) in stops.iter().enumerate() {
        for cell in page.at(&axis.copy(*case, stop)) {
            let points = lines.entry(page.palette.index(&cell.strategy)).or_default();
            points.resize_with(step, || None);
            points.push(point(place(step), cell));
        }
    }
    let ticks = stops.iter().enumerate().map(|(step, stop)| (place(step), axis.value(stop))).collect();
    let series = lines.into_iter().map(|(index, points)| Series { index, points }).collect();
    (Scale::ticked(title(axis, case), is_numeric, ticks), series)
}

pub fn title(axis: Axis, case: &Case) -> String {
    let Words { a_move, taker, unit, .. } = case.game.words;
    match axis {
        Axis::Senders => "senders (threads)".into(),
        Axis::N => format!("N ({taker}s)"),
        Axis::T => format!("T ({unit}s a game)"),
        Axis::Capacity => "capacity (items)".into(),
        Axis::Payload => "payload (bytes)".into(),
        Axis::Work => format!("work (time per {a_move})"),
        Axis::SendWork => "send-work (time per item)".into(),
        Axis::WhenFull => "when-full (what a sender does)".into(),
        Axis::Ends => "ends (own, or cloned for each item)".into(),
        Axis::RuntimeThreads => "runtime-threads (threads for tasks)".into(),
        Axis::Rate => format!("offered rate ({unit}s/s)"),
        Axis::Burst => format!("burst ({unit}s)"),
        Axis::Pin => "pin (placement of threads)".into(),
        Axis::Tables => "tables (games at once)".into(),
        Axis::Batch => "batch (most items at once)".into(),
        Axis::Flush => "flush (time per batch)".into(),
        Axis::Busy => "busy (threads that only burn CPU)".into(),
    }
}
