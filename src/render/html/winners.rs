//! The map of who wins, over N and one more axis.

use maud::{Markup, html};

use super::{Page, facets, palette::key};
use crate::{
    render::figures::{amount, speed_unit},
    report::findings::{Lead, lead},
    text::listed,
    workload::{Axis, Case},
};

pub fn section(page: &Page) -> Markup {
    let swept = facets::swept(&page.cases);
    let mut axes = swept.iter().copied().filter(|&axis| axis != Axis::N);
    let down = axes.next().unwrap_or(Axis::T);
    let across = if swept.contains(&Axis::N) { Axis::N } else { axes.next().unwrap_or(Axis::N) };
    let draw = |case: &Case| {
        let shares_map = |other: &&Case| across.copy(down.copy(**other, case), case) == *case;
        let cases: Vec<_> = page.cases.iter().filter(shares_map).copied().collect();
        let (columns, rows) = (across.stops(&cases), down.stops(&cases));
        let heading = |axis: Axis, stop| html! { th { (axis.name()) "=" (axis.value(stop)) } };
        // Only a report that was put together by hand leaves most of its map blank.
        (columns.len() * rows.len() <= 4 * cases.len()).then(|| html! {
            figure.scroll style="grid-column: 1 / -1" {
                figcaption { (case.without(&[across, down])) }
                table.map {
                    tr { th {} @for column in &columns { (heading(across, column)) } }
                    @for row in &rows {
                        tr { (heading(down, row)) @for column in &columns { (square(page, &across.copy(*row, column))) } }
                    }
                }
            }
        })
    };
    html! {
        h2 { "Who wins" }
        p.note { "A strategy wins a case only when it is resolved as faster than every other." }
        (facets::charts(&facets::across(&page.cases, &[across, down]), draw))
    }
}

fn square(page: &Page, case: &Case) -> Markup {
    let cells = page.at(case);
    let best = cells.iter().filter_map(|cell| cell.speed()).reduce(f64::max);
    let speed =
        html! { @if let Some(best) = best { small { (amount(best)) " " (speed_unit(page.report)) } } };
    html! {
        @match lead(cells) {
            Some(Lead::Winner(name)) => {
                @let index = page.palette.index(name);
                td class={ "won s" (index) } { (key(index)) (name) (speed) }
            }
            Some(Lead::Shared(names)) => td title=(listed(&names, 50)) { "shared by " (names.len()) ": " @for name in names.iter().take(4) { (key(page.palette.index(name))) } (speed) },
            Some(Lead::Unresolved) => td { "unresolved" (speed) },
            Some(Lead::KeptUp) => td { "all keep up" (speed) },
            None if best.is_some() => td { "no rival" (speed) },
            None => td { @if cells.is_empty() { "not run" } @else { "failed" } },
        }
    }
}
