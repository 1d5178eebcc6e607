//! Draws what speed costs: CPU time, and fairness between the players.

use croupier_core::{
    spec::{duration::rounded, number::amount},
    trial::Trial,
    workload::{Case, Words},
};
use maud::{Markup, html};

use super::{
    Page,
    chart::{self, ChartRow, Point, RowMark, Series},
    facets,
    scale::Scale,
    speed,
};
use crate::{report::Cell, stats::fairness};

/// Beyond this many players, a segment stands for several.
const MOST_SEGMENTS: usize = 64;

pub fn against_speed(page: &Page) -> Markup {
    let dot = |cell: &&Cell| {
        let x = cell.speed()?;
        let y = cell.cpu_ns_per_move()?.max(1.0);
        let tip = format!("{}: {} a second, at {} each", cell.strategy, amount(x), rounded(y));
        Some(Series {
            index: page.palette.index(&cell.strategy),
            points: vec![Some(Point { x, y, band: None, tip: Some(tip) })],
        })
    };
    let draw = |case: &Case| {
        let dots: Vec<_> = page.at(case).iter().filter_map(dot).collect();
        dots.first()?;
        let x = speed::scale(page, chart::points(&dots).map(|point| point.x));
        chart::plot(
            &case.to_string(),
            &x,
            &Scale::log(format!("CPU (time per {})", case.game.words.a_move), chart::heights(&dots), rounded),
            &dots,
        )
    };
    html! {
        h2 { "CPU cost against speed" }
        p.note { "Lower is cheaper and further right is faster, on log scales." }
        (facets::charts(&page.cases, draw))
    }
}

/// The trial of median fairness, with that fairness. Sums over trials would hide a player who
/// hogs each one.
fn typical(cell: &Cell) -> Option<(f64, &Trial)> {
    let mut trials: Vec<_> = cell
        .sound_trials()
        .iter()
        .filter_map(|trial| Some((fairness(&trial.moves_by_player)?, trial)))
        .collect();
    trials.sort_by(|a, b| a.0.total_cmp(&b.0));
    trials.get(trials.len() / 2).copied()
}

fn edges(moves: &[u64]) -> Vec<f64> {
    let mut moves: Vec<_> = moves.iter().map(|&moves| moves as f64).collect();
    moves.sort_unstable_by(f64::total_cmp);
    moves.reverse();
    let total: f64 = moves.iter().sum();
    let mut edges = vec![0.0];
    for group in moves.chunks(moves.len().div_ceil(MOST_SEGMENTS)) {
        edges.push(edges[edges.len() - 1] + 100.0 * group.iter().sum::<f64>() / total);
    }
    edges
}

pub fn shares(page: &Page) -> Markup {
    if page.cases.iter().all(|case| case.n == 1 && case.tables == 1) {
        return html! {};
    }
    let Words { a_move, taker, .. } = page.report.plan.game.words;
    let x = Scale::percent(format!("share of the {a_move}s (%)"));
    let draw = |case: &Case| {
        let rows = page.at(case).iter().filter_map(|cell| {
            let (fairness, trial) = typical(cell)?;
            let mark = RowMark::Segments(edges(&trial.moves_by_player));
            Some(ChartRow {
                index: page.palette.index(&cell.strategy),
                name: &cell.strategy,
                mark,
                tip: format!("fairness {fairness:.2}"),
            })
        });
        chart::rows(&case.to_string(), &x, &rows.collect::<Vec<_>>())
    };
    html! {
        h2 { "Each " (taker) "'s share" }
        p.note { "A segment for each " (taker) ", busiest first, in the trial of median fairness. Even stripes are fair. Beyond " (MOST_SEGMENTS) " " (taker) "s, a segment stands for several." }
        (facets::charts(&page.cases, draw))
    }
}
