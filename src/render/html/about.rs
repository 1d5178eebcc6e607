//! Describes the workload and the strategies, for a reader who knows neither.

use croupier_core::workload::Words;
use maud::{Markup, html};

use super::Page;

/// With more strategies than this, their list starts folded.
const MOST_UNFOLDED: usize = 8;

pub fn section(page: &Page) -> Markup {
    let report = page.report;
    let Words { a_move, taker, unit, .. } = report.plan.game.words;
    let shown =
        report.strategies.iter().filter(|(name, _)| report.cells.iter().any(|cell| cell.strategy == **name));
    let shown: Vec<_> = shown.collect();
    html! {
        h2 { "What was measured" }
        p {
            "The workload is " strong { (report.plan.game) } ". N is the number of " (taker) "s, and T says how many " (unit) "s one run has. "
            "Speed is " (a_move) "s a second, over all threads."
            @if page.is_paced() { " Under a rate, all that keep up have the same speed, so tail and CPU decide." }
        }
        @if !shown.is_empty() {
            details open[shown.len() <= MOST_UNFOLDED] {
                summary { "The strategies" }
                ul { @for (name, about) in shown { li { strong { (name) } ": " (about.queue) ". Wait: " (about.wait) "." } } }
            }
        }
        @for absence in report.absences() { p.note { (absence) } }
    }
}
