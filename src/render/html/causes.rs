//! Draws where each strategy's time went, and what its slowest waits were doing.

use croupier_core::{spec::duration::rounded, workload::Case};
use maud::{Markup, html};

use super::{
    Page,
    chart::{self, ChartRow, RowMark},
    facets,
    scale::Scale,
};
use crate::{
    render::sweep::causes::{TITLE, omissions, percent},
    report::Cell,
};

/// One colour of a bar: its class in the style sheet, and what it stands for.
type Part = (&'static str, &'static str);

const USER: Part = ("moving", "running its own code");
const KERNEL: Part = ("kernel", "in the kernel");
const RUNNING: Part = ("running", "running, in its own code or the kernel");
const SPUN: Part = ("spinning", "spun on a core");
const READY: Part = ("ready", "waiting for a core");
const ASLEEP: Part = ("asleep", "asleep");

pub fn section(page: &Page) -> Markup {
    let cells = &page.report.cells;
    let mut parts = vec![USER, KERNEL, SPUN, READY, ASLEEP];
    if cells.iter().filter_map(Cell::time_shares).any(|time| time.running.is_some()) {
        parts.insert(2, RUNNING);
    }
    let taker = page.report.plan.game.words.taker;
    let draw = |case: &Case| {
        [
            bars(page, case, "all the threads' time (%)", time_parts, |_| String::new()),
            bars(page, case, "the slowest 1% of waits (%)", tail_parts, |cell| {
                let watched = cell.why.as_ref().and_then(|why| why.watched).unwrap_or_default();
                format!("; these took {} or more", rounded(watched.tail_from_ns as f64))
            }),
        ]
    };
    html! {
        @if cells.iter().any(|cell| cell.why.is_some()) {
            h2 { (TITLE) }
            p.note {
                "The first chart of each pair splits the time of all the threads. The second shows what a " (taker) " was doing in its slowest waits for an item, where at least 1,000 waits were seen."
                @if page.is_paced() || page.report.plan.searches() { " At a fixed rate, those are mostly idle waits between items, where sleeping saves CPU and harms nobody." }
            }
            (key(&parts))
            (facets::pairs(&page.cases, draw))
            @for omission in omissions(page.report) { p.note { (omission) } }
        }
    }
}

pub fn key(parts: &[(&str, &str)]) -> Markup {
    html! { .legend { @for (class, meaning) in parts { span { span class={ "swatch " (class) } {} (meaning) } } } }
}

pub fn of_the_tail(cell: &Cell) -> Option<String> {
    tail_parts(cell).map(|parts| in_words(&parts))
}

fn time_parts(cell: &Cell) -> Option<Vec<(f64, Part)>> {
    let time = cell.time_shares()?;
    let parts = [
        (time.user, USER),
        (time.kernel, KERNEL),
        (time.running, RUNNING),
        (Some(time.ready), READY),
        (Some(time.asleep), ASLEEP),
    ];
    Some(parts.into_iter().filter_map(|(share, part)| Some((share?, part))).collect())
}

fn tail_parts(cell: &Cell) -> Option<Vec<(f64, Part)>> {
    let tail = cell.tail_shares()?;
    Some(vec![(tail.on_core, SPUN), (tail.descheduled, READY), (tail.slept, ASLEEP)])
}

fn in_words(parts: &[(f64, Part)]) -> String {
    parts
        .iter()
        .map(|(share, (_, meaning))| format!("{} {meaning}", percent(*share)))
        .collect::<Vec<_>>()
        .join(", ")
}

fn bars(
    page: &Page,
    case: &Case,
    title: &str,
    parts: impl Fn(&Cell) -> Option<Vec<(f64, Part)>>,
    more: fn(&Cell) -> String,
) -> Option<Markup> {
    let rows = page.at(case).iter().filter_map(|cell| {
        let parts = parts(cell)?;
        Some(ChartRow {
            index: page.palette.index(&cell.strategy),
            name: &cell.strategy,
            mark: RowMark::Stack(parts.iter().map(|&(share, (class, _))| (100.0 * share, class)).collect()),
            tip: in_words(&parts) + &more(cell),
        })
    });
    chart::rows("", &Scale::percent(title), &rows.collect::<Vec<_>>())
}
