//! Draws the charts under the advice, on the page's first screen. Each is of one case, and comes again further down.

use croupier_core::{
    spec::{duration::spell, number::factor},
    workload::{Axis, Case},
};
use maud::{Markup, html};

use super::{
    Page,
    chart::{self, Point, Series},
    paced,
    scale::Scale,
    search, speed,
};
use crate::report::{
    reach::{FELT_LEAD, Reach},
    regions::swept,
};

pub fn section(page: &Page) -> Markup {
    let rated = page.cases.iter().filter(|case| case.rate.is_some() && page.is_paced());
    let of_the_lead =
        page.report.reach.first().map(|reach| reach.case).filter(|case| page.cases.contains(case));
    let case = rated.copied().max_by_key(Case::contention).or(of_the_lead);
    let Some(case) = case.or(page.cases.iter().copied().max_by_key(Case::contention)) else {
        return html! {};
    };
    let axes = swept(&page.cases);
    let axis = axes.iter().find(|&&axis| axis == Axis::N).or(axes.first());
    let (charts, has_lines) = match axis {
        _ if page.report.plan.searches() => ([search::chart(page, &case), None], true),
        _ if case.rate.is_some() && page.is_paced() => (paced::charts(page, &case, &case.to_string()), false),
        Some(&axis) => ([speed::along(page, axis, &case), reach(page)], true),
        None => ([speed::ranking(page, &case), reach(page)], false),
    };
    html! {
        .glance {
            .charts { @for chart in charts.into_iter().flatten() { (chart) } }
            @if has_lines { (page.palette.keys()) }
        }
    }
}

fn reach(page: &Page) -> Option<Markup> {
    let all = &page.report.reach;
    let Reach { case, strategy, against, .. } = all
        .first()
        .filter(|first| page.at(&first.case).iter().any(|cell| cell.strategy == first.strategy))?;
    let work = |reach: &Reach| if reach.work_ns == 0 { "0".into() } else { spell(reach.work_ns) };
    let point = |(step, reach): (usize, &Reach)| {
        let tip = format!("{}x with work of {}", factor(reach.ratio.estimate), work(reach));
        Some(Point { x: step as f64, y: reach.ratio.estimate, band: reach.ratio.ends(), tip: Some(tip) })
    };
    let series =
        [Series { index: page.palette.index(strategy), points: all.iter().enumerate().map(point).collect() }];
    let ticks = all.iter().enumerate().map(|(step, reach)| (step as f64, work(reach))).collect();
    let x = Scale::ticked(format!("work (time per {})", case.game.words.a_move), false, ticks);
    let y = Scale::log("lead (ratio of speeds)", chart::heights(&series).chain([FELT_LEAD]), |times| {
        factor(times) + "x"
    });
    let caption = format!("How far {strategy} leads {against}");
    chart::plot_with_level(&caption, &x, &y, &series, Some((FELT_LEAD, "10%".into())))
}
