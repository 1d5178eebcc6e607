//! Draws a grid of which strategy wins each case, over N and one more axis.

use maud::{Markup, html};

use super::{Page, facets, palette::key};
use crate::{
    render::figures::{amount, speed_unit},
    report::{
        Cell,
        findings::lead::{CostLead, Lead, cost_lead, is_unfair, lead},
    },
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
        let columns = across.stops(&cases);
        let rows = down.stops(&cases);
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
        p.note { "A strategy wins a case only when it is resolved as faster than every other." @if page.is_paced() { " Under a rate, those that keep up are judged on tail and on CPU instead." } }
        (facets::charts(&facets::across(&page.cases, &[across, down]), draw))
    }
}

/// Marks the leaders that were unfair, or that met no contention.
fn doubts(cells: &[&Cell], leaders: &[&str]) -> Markup {
    let doubt = |word: &str, test: fn(&Cell) -> bool| {
        let doubted = cells.iter().filter(|cell| leaders.contains(&cell.strategy.as_str()) && test(cell));
        let names = listed(doubted.map(|cell| &cell.strategy), 2);
        html! { @if !names.is_empty() { small { em { (word) @if leaders.len() > 1 { ": " (names) } } } } }
    };
    html! { (doubt("unfair", is_unfair)) (doubt("no contention", Cell::takes_turns)) }
}

fn paced_square(page: &Page, cells: &[&Cell], lead: CostLead) -> Markup {
    let line = |what: &str, names: &[&str]| {
        html! {
            div title=(listed(names, 50)) {
                (what) ": "
                @for name in names.iter().take(4) { (key(page.palette.index(name))) }
                @match names { [] => "unresolved", [name] => (name), _ => { "shared by " (names.len()) } }
                (doubts(cells, names))
            }
        }
    };
    html! {
        td { @match lead {
            CostLead::OnlyOneKeepsUp(name) => (line("alone keeps up", &[name])),
            CostLead::Among { tail, cpu, .. } => { (line("tail", &tail.names())) (line("CPU", &cpu.names())) }
        } }
    }
}

fn square(page: &Page, case: &Case) -> Markup {
    let cells = page.at(case);
    if let Some(lead) = cost_lead(cells).filter(|_| page.judges_costs) {
        return paced_square(page, cells, lead);
    }
    let best = cells.iter().filter_map(|cell| cell.speed()).reduce(f64::max);
    let speed =
        html! { @if let Some(best) = best { small { (amount(best)) " " (speed_unit(page.report)) } } };
    html! {
        @match lead(cells) {
            Some(Lead::Winner(name)) => {
                @let index = page.palette.index(name);
                td class={ "won s" (index) } { (key(index)) (name) (doubts(cells, &[name])) (speed) }
            }
            Some(Lead::Shared(names)) => td title=(listed(&names, 50)) { "shared by " (names.len()) ": " @for name in names.iter().take(4) { (key(page.palette.index(name))) } (doubts(cells, &names)) (speed) },
            Some(Lead::Unresolved) => td { "unresolved" (speed) },
            Some(Lead::NotCompared) => td { "too few trials" (speed) },
            Some(Lead::KeptUp) => td { "all keep up" (speed) },
            None if best.is_some() => td { "no rival" (speed) },
            None => td { @if cells.is_empty() { "not run" } @else { "failed" } },
        }
    }
}
