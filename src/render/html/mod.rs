//! Draws a report as one HTML page that works offline, with inline SVG and CSS and no script.

mod about;
mod causes;
mod chart;
mod cost;
mod facets;
mod glance;
mod latency;
mod paced;
mod palette;
mod scale;
mod search;
mod speed;
mod timeline;

use std::collections::HashMap;

use croupier_core::{
    text::{counted, printable},
    workload::Case,
};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use palette::Palette;

use super::{
    blocks, figures,
    sweep::{
        self,
        columns::{self, Width},
    },
};
use crate::report::{Cell, Report};

const TITLE: &str = "croupier sweep";

/// A report with its cells indexed and its colours chosen, ready for drawing.
struct Page<'a> {
    report: &'a Report,
    cases: Vec<Case>,
    /// Each case's cells, in the palette's order. Those of a search are its probes at the highest rates held.
    cells: HashMap<Case, Vec<&'a Cell>>,
    palette: Palette<'a>,
    judges_costs: bool,
}

impl<'a> Page<'a> {
    fn new(report: &'a Report) -> Page<'a> {
        let palette = Palette::new(report);
        let groups = if report.plan.searches() { search::answers_by_case(report) } else { report.by_case() };
        let cases = groups.iter().map(|(case, _)| *case).collect();
        let mut cells: HashMap<_, _> = groups.into_iter().collect();
        cells.values_mut().for_each(|cells| cells.sort_by_key(|cell| palette.index(&cell.strategy)));
        Page { report, cases, cells, palette, judges_costs: report.judges_costs() }
    }

    /// Whether some case has a rate, so that the page leads with tail latency and CPU time.
    fn is_paced(&self) -> bool {
        self.judges_costs && self.cases.iter().any(|case| case.rate.is_some())
    }

    fn at(&self, case: &Case) -> &[&'a Cell] {
        self.cells.get(case).map_or(&[], Vec::as_slice)
    }
}

pub fn render(report: &Report) -> String {
    let page = Page::new(report);
    let sweep::findings::Passages { answer, ranking, details, .. } = sweep::findings::passages(report);
    let doubts = figures::doubts(report);
    let body = html! {
        (blocks::to_html(&answer))
        (glance::section(&page))
        p.note { (report.plan.game.words.summary) " A strategy, written QUEUE/WAIT, is a queue with a way to wait when it is empty or full." }
        h2 { "Findings" }
        (blocks::to_html(&ranking))
        (blocks::to_html(&details))
        @if !doubts.is_empty() {
            h3 #distrust { "What to distrust" }
            ul { @for doubt in &doubts { li { (doubt) } } }
        }
        (about::section(&page))
        @if report.plan.searches() { (page.palette.legend()) (search::section(&page)) }
        (causes::section(&page))
        (timeline::section(&page))
        @if !report.plan.searches() { (page.palette.legend()) (paced::section(&page)) (speed::section(&page)) }
        (latency::by_percentile(&page))
        @if !report.plan.searches() { (latency::by_rate(&page)) (cost::against_speed(&page)) }
        (cost::shares(&page))
        @if let Some(table) = sweep::memory::table(report) { h2 { (sweep::memory::TITLE) } (table.to_html()) }
        (every_cell(report))
        h2 { "How it was run" }
        @for host in figures::hosts(report) { p { (host) } }
        p { (figures::method(report)) }
        pre { (report.plan.command()) }
    };
    document(TITLE, &page.palette.css(), body)
}

pub fn document(title: &str, css: &str, body: Markup) -> String {
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(css)) }
            }
            body {
                h1 { (title) }
                (body)
            }
        }
    };
    // Control characters are escaped here, over the whole page, so that no chart or table can forget to.
    markup.into_string().lines().map(|line| printable(line) + "\n").collect()
}

/// Whether `text` begins and ends as the pages that `render` writes do.
pub fn is_page(text: &str) -> bool {
    text.contains(&format!("<title>{TITLE}</title>")) && text.trim_end().ends_with("</html>")
}

fn every_cell(report: &Report) -> Markup {
    html! {
        h2 #cells { "Every result" }
        details open[report.cells.len() <= 40] {
            summary { "Speed, latency and CPU time, in " (counted(report.cells.len(), "row")) }
            @for table in columns::tables(report, Width::Wide) { (table.to_html()) }
        }
        @if let Some(table) = sweep::causes::table(report, |_| true) {
            details { summary { (sweep::causes::TITLE) ", with context switches and failed polls" } (table.to_html()) }
        }
    }
}
