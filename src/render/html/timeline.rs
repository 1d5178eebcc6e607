//! Draws what each thread was doing from moment to moment, in the most contended case.

use std::fmt::Write;

use croupier_core::{
    measure::timeline::{Activity, MOST_TIMELINE_THREADS, Timeline},
    spec::duration::rounded,
    text::listed,
    workload::Case,
};
use maud::{Markup, html};

use super::{Page, causes};
use crate::{render::sweep::causes::percent, report::Cell};

const MOST_TIMELINES: usize = 12;
/// A trial that ran at less than this share of its usual speed does not show how the strategy behaves.
const LEAST_PACE: f64 = 1.0 / 3.0;

fn timeline(cell: &Cell) -> Option<&Timeline> {
    cell.why.as_ref()?.timeline.as_ref().filter(|timeline| timeline.slots() > 0)
}

/// The speed of the recorded trial, as a share of the timed trials' speed.
fn pace(cell: &Cell, timeline: &Timeline) -> Option<f64> {
    cell.speed().map(|speed| timeline.moves_per_second / speed)
}

fn class(activity: Activity) -> &'static str {
    ["moving", "spinning", "ready", "asleep"][activity as usize]
}

pub fn section(page: &Page) -> Markup {
    let with_one = page.report.cells.iter().filter(|cell| timeline(cell).is_some());
    let Some(case) = with_one.map(|cell| page.report.plan.case_of(cell.case)).max_by_key(Case::contention)
    else {
        return html! {};
    };
    let timelines: Vec<_> = page.at(&case).iter().filter_map(|cell| Some((cell, timeline(cell)?))).collect();
    let (timelines, disturbed): (Vec<_>, Vec<_>) = timelines
        .into_iter()
        .partition(|(cell, timeline)| pace(cell, timeline).is_none_or(|pace| pace >= LEAST_PACE));
    let disturbed = listed(disturbed.iter().map(|(cell, _)| &cell.strategy), MOST_TIMELINES);
    html! {
        h2 { "What each thread was doing" }
        p.note {
            "A row for each thread, from the middle of one extra trial at " (case) ". "
            "Long green bars are threads that take turns on the cores. Fine stripes are threads that keep waking each other. A row with no green did no work."
            @if case.threads() > MOST_TIMELINE_THREADS { " Only the first " (MOST_TIMELINE_THREADS) " threads are shown." }
            @if !disturbed.is_empty() { " Not shown: " (disturbed) ". Recording cut the speed to under " (percent(LEAST_PACE)) " there, so the picture would mislead." }
            @if timelines.len() > MOST_TIMELINES { " Only " (MOST_TIMELINES) " strategies are shown; " code { "report --strategy" } " chooses others." }
        }
        (causes::key(&Activity::ALL.map(|activity| (class(activity), activity.name()))))
        @for (cell, timeline) in timelines.into_iter().take(MOST_TIMELINES) { (draw(cell, timeline)) }
    }
}

fn draw(cell: &Cell, timeline: &Timeline) -> Markup {
    let strategy = &cell.strategy;
    let pace = pace(cell, timeline).map(percent);
    let slots = timeline.slots();
    let length_ns = slots as f64 * timeline.slot_ns as f64;
    // A stroke along each row, which is drawn only where the thread had this activity.
    let strokes = |activity: Activity| {
        let mut path = String::new();
        for (row, thread) in timeline.threads.iter().enumerate() {
            let _ = write!(path, "M0 {row}.5");
            let mut skipped = 0;
            for &(count, doing) in &thread.slots.0 {
                if doing == activity {
                    let _ = write!(path, "m{} 0h{count}", std::mem::take(&mut skipped));
                } else {
                    skipped += u64::from(count);
                }
            }
        }
        path
    };
    html! {
        figure.timeline {
            figcaption { (strategy) @if let Some(pace) = pace { " " small { "ran at " (pace) " of its usual speed while this was recorded" } } }
            .names { @for thread in &timeline.threads { div { (thread.name) } } }
            svg role="img" aria-label={ "What each thread of " (strategy) " was doing" } preserveAspectRatio="none"
                viewBox={ "0 0 " (slots) " " (timeline.threads.len()) } height=(13 * timeline.threads.len()) {
                @for activity in Activity::ALL { path class=(class(activity)) d=(strokes(activity)) {} }
            }
            .ticks { span { "0" } span { (rounded(length_ns / 2.0)) } span { (rounded(length_ns)) } }
        }
    }
}
