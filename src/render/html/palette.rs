//! Gives each strategy one colour and marker, and draws the legend that highlights strategies.

use std::collections::HashMap;

use maud::{Markup, html};

use crate::report::Report;

/// This many colours stay distinct for colour-blind readers. Further strategies differ in marker and dash.
const COLOURS: usize = 8;
const MARKERS: [&str; 6] = [
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "m-3.2-3.2h6.4v6.4h-6.4z",
    "m0-4.5l4.3 7.5h-8.6z",
    "m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z",
    "m0 4.5l4.3-7.5h-8.6z",
    "m-1.4-4.2h2.8v2.8h2.8v2.8h-2.8v2.8h-2.8v-2.8h-2.8v-2.8h2.8z",
];
const DASHES: [&str; 6] = ["none", "6 3", "2 2", "8 2 2 2", "3 5", "10 4"];

/// Numbers the strategies, and the number picks the colour. The baseline comes first, and then
/// the others from fastest to slowest.
pub struct Palette<'a> {
    names: Vec<&'a str>,
    indices: HashMap<&'a str, usize>,
}

impl<'a> Palette<'a> {
    pub fn new(report: &'a Report) -> Palette<'a> {
        let mut merits: HashMap<&str, f64> = HashMap::new();
        for (_, cells) in report.by_case() {
            let best = cells.iter().filter_map(|cell| cell.speed()).fold(0.0, f64::max);
            for cell in cells {
                *merits.entry(&cell.strategy).or_default() += cell.speed().map_or(0.0, |speed| speed / best);
            }
        }
        let mut names: Vec<_> = merits.keys().copied().collect();
        let is_rival = |name: &str| name != report.plan.baseline;
        names.sort_by(|a, b| {
            is_rival(a).cmp(&is_rival(b)).then(merits[b].total_cmp(&merits[a])).then(a.cmp(b))
        });
        Palette { indices: names.iter().copied().zip(0..).collect(), names }
    }

    pub fn index(&self, strategy: &str) -> usize {
        self.indices[strategy]
    }

    pub fn is_crowded(&self) -> bool {
        self.names.len() > COLOURS
    }

    /// Colours by class, and the rules that fade whatever the legend has not ticked.
    pub fn css(&self) -> String {
        let rules = |index: usize| {
            let colour = index % COLOURS;
            let dash = DASHES[index / COLOURS % DASHES.len()];
            format!(
                ".s{index}{{--c:var(--c{colour});--dash:{dash}}}body:has(#s{index}:not(:checked)) .series.s{index}{{opacity:.09}}\n"
            )
        };
        (0..self.names.len()).map(rules).collect()
    }

    /// A legend of the strategies that are drawn in full, with nothing to tick.
    pub fn keys(&self) -> Markup {
        html! { .legend { @for (index, name) in self.names.iter().enumerate().take(COLOURS) { span { (key(index)) (name) } } } }
    }

    pub fn legend(&self) -> Markup {
        let is_short = !self.is_crowded();
        html! {
            @if !is_short { p.note { "The baseline and the fastest are drawn in full, and the rest faintly. Tick any to bring it out." } }
            .legend.short[is_short] {
                @for (index, name) in self.names.iter().enumerate() {
                    label { input type="checkbox" id={ "s" (index) } checked[index < COLOURS]; (key(index)) (name) }
                }
            }
        }
    }
}

/// A path for the marker of strategy `index`, centred on a point.
pub fn marker(index: usize, x: f64, y: f64) -> String {
    // Neighbouring colours get different shapes too, so that colour is never the only cue.
    format!("M{x:.1} {y:.1}{}", MARKERS[(index % COLOURS + index / COLOURS) % MARKERS.len()])
}

pub fn key(index: usize) -> Markup {
    html! { svg class={ "key s" (index) } viewBox="0 0 30 12" aria-hidden="true" { path.line d="M0 6h30" {} path.mark d=(marker(index, 15.0, 6.0)) {} } }
}
