//! Draws the two kinds of SVG chart: a plot with a line for each strategy, and a chart with a row for each.

use maud::{Markup, html};

use super::{palette::marker, scale::Scale};

/// A chart is this wide, which is narrow enough that its text is still legible on a phone.
const WIDTH: f64 = 360.0;
const RIGHT: f64 = WIDTH - 28.0;
const LETTER: f64 = 7.5;
/// Beyond this many points, markers would hide their line.
const MOST_MARKERS: usize = 24;

/// One value on a plot, with an optional interval around its `y`.
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub band: Option<(f64, f64)>,
    /// Shown on hover. A point without one gets no marker.
    pub tip: Option<String>,
}

/// One strategy's line on a plot.
pub struct Series {
    /// The strategy's place in the palette.
    pub index: usize,
    /// `None` breaks the line, where a cell failed or has not run.
    pub points: Vec<Option<Point>>,
}

pub fn points(series: &[Series]) -> impl Iterator<Item = &Point> {
    series.iter().flat_map(|series| series.points.iter().flatten())
}

pub fn heights(series: &[Series]) -> impl Iterator<Item = f64> {
    points(series).flat_map(|point| point.band.map_or([point.y; 2], |(low, high)| [low, high]))
}

/// A horizontal axis from `left`, along `bottom`, with grid lines up to `top`.
fn horizontal(scale: &Scale, left: f64, top: f64, bottom: f64) -> Markup {
    html! {
        @for (place, label) in scale.spaced_ticks(|label| (label.len() as f64 + 1.0) * LETTER / (RIGHT - left)) {
            @let x = (left + place * (RIGHT - left)).round();
            path.grid d={ "M" (x) " " (top) "V" (bottom) } {}
            text x=(x.min(WIDTH - label.len() as f64 * LETTER / 2.0)) y=(bottom + 18.0) text-anchor="middle" { (label) }
        }
        text.axis x=(WIDTH / 2.0) y=(bottom + 38.0) text-anchor="middle" { (scale.title) }
    }
}

fn figure(caption: &str, description: &str, height: f64, drawing: Markup) -> Markup {
    html! {
        figure {
            @if !caption.is_empty() { figcaption { (caption) } }
            svg.chart role="img" aria-label={ (description) @if !caption.is_empty() { ", " (caption) } } viewBox={ "0 0 " (WIDTH) " " (height) } { (drawing) }
        }
    }
}

/// `None` if there is nothing to draw.
pub fn plot(caption: &str, x: &Scale, y: &Scale, series: &[Series]) -> Option<Markup> {
    plot_with_level(caption, x, y, series, None)
}

/// As `plot`, with a dashed and labelled line across it at one `level`.
pub fn plot_with_level(
    caption: &str,
    x: &Scale,
    y: &Scale,
    series: &[Series],
    level: Option<(f64, String)>,
) -> Option<Markup> {
    const LEFT: f64 = 58.0;
    const TOP: f64 = 28.0;
    const BOTTOM: f64 = 230.0;
    points(series).next()?;
    let across = |value| LEFT + x.place(value) * (RIGHT - LEFT);
    let up = |place: f64| BOTTOM - place * (BOTTOM - TOP);
    let path = |corners: &mut dyn Iterator<Item = (f64, f64)>| {
        corners.fold(String::from("M"), |path, (at, value)| {
            path + &format!("{:.1} {:.1} ", across(at), up(y.place(value)))
        })
    };
    let run_of = |index: usize, run: &[&Point]| {
        let ends = |point: &Point| point.band.unwrap_or((point.y, point.y));
        let mut outline = run
            .iter()
            .map(|point| (point.x, ends(point).0))
            .chain(run.iter().rev().map(|point| (point.x, ends(point).1)));
        html! {
            @if run.iter().any(|point| point.band.is_some()) { path class=(if run.len() > 1 { "band" } else { "span" }) d=(path(&mut outline)) {} }
            @if run.len() > 1 { path.line d=(path(&mut run.iter().map(|point| (point.x, point.y)))) {} }
            @for point in run.iter().step_by(run.len().div_ceil(MOST_MARKERS).max(1)) {
                @if let Some(tip) = &point.tip { path.mark d=(marker(index, across(point.x), up(y.place(point.y)))) { title { (tip) } } }
            }
        }
    };
    let drawing = html! {
        text.axis x="0" y="13" { (y.title) }
        @for (place, label) in y.spaced_ticks(|_| 18.0 / (BOTTOM - TOP)) {
            path.grid d={ "M" (LEFT) " " (up(place).round()) "H" (RIGHT) } {}
            text x=(LEFT - 8.0) y=(up(place).round() + 4.0) text-anchor="end" { (label) }
        }
        (horizontal(x, LEFT, TOP, BOTTOM))
        @if let Some((value, label)) = &level {
            @let height = up(y.place(*value)).round();
            path.level d={ "M" (LEFT) " " (height) "H" (RIGHT) } {}
            text.name x=(LEFT + 4.0) y=(height - 5.0) { (label) }
        }
        // In reverse, so that the strategies drawn in full lie on top.
        @for series in series.iter().rev() {
            g class={ "series s" (series.index) } {
                @for run in series.points.split(Option::is_none) { (run_of(series.index, &run.iter().flatten().collect::<Vec<_>>())) }
            }
        }
    };
    Some(figure(caption, &format!("{} against {}", y.title, x.title), BOTTOM + 46.0, drawing))
}

/// One strategy's row in a chart of rows.
pub struct ChartRow<'a> {
    pub index: usize,
    pub name: &'a str,
    pub mark: RowMark,
    pub tip: String,
}

/// What a row shows: a value with its interval, a bar, or a histogram.
pub enum RowMark {
    Estimate(f64, Option<(f64, f64)>),
    /// The edges of a bar's segments, from first to last.
    Segments(Vec<f64>),
    /// A bar of parts that lie end to end from 0, each with its length and the class that colours it.
    Stack(Vec<(f64, &'static str)>),
    /// Heights from 0 to 1, in even steps along the axis.
    Histogram(Vec<f64>),
}

/// `None` if there is nothing to draw.
pub fn rows(caption: &str, x: &Scale, rows: &[ChartRow]) -> Option<Markup> {
    const LONGEST_NAME: usize = 21;
    let pitch = if let RowMark::Histogram(_) = rows.first()?.mark { 42.0 } else { 19.0 };
    let left = (rows.iter().map(|row| row.name.chars().count()).max()?.min(LONGEST_NAME) as f64 * LETTER
        + 14.0)
        .round();
    let bottom = 4.0 + pitch * rows.len() as f64;
    let across = |value| left + x.place(value) * (RIGHT - left);
    let shortened = |name: &str| match name.chars().count().checked_sub(LONGEST_NAME) {
        Some(spare @ 1..) => name.chars().take(9).chain(['…']).chain(name.chars().skip(10 + spare)).collect(),
        _ => name.to_owned(),
    };
    let drawing = html! {
        (horizontal(x, left, 2.0, bottom))
        @for (line, row) in rows.iter().enumerate() {
            @let y = 3.0 + pitch * (line as f64 + 0.5);
            @let bar = |from: f64, to: f64| format!("M{:.1} {}H{:.1}v12H{0:.1}z", across(from), y - 6.0, across(to));
            g class={ "s" (row.index) } {
                title { (row.name) ": " (row.tip) }
                text.name x=(left - 10.0) y=(y + 4.0) text-anchor="end" { (shortened(row.name)) }
                @match &row.mark {
                    RowMark::Estimate(value, ends) => {
                        @if let Some((low, high)) = ends { path.span d=(format!("M{:.1} {y}H{:.1}", across(*low), across(*high))) {} }
                        path.mark d=(marker(row.index, across(*value), y)) {}
                    }
                    RowMark::Stack(parts) => {
                        @for (part, (length, class)) in parts.iter().enumerate() {
                            @let from: f64 = parts[..part].iter().map(|(length, _)| length).sum();
                            path class={ "share " (class) } d=(bar(from, from + length)) {}
                        }
                    }
                    RowMark::Histogram(heights) => path.share d=(outline(heights, left, y + pitch / 2.0 - 2.0, pitch - 5.0)) {},
                    RowMark::Segments(edges) => {
                        path.share.all d=(bar(edges[0], edges[edges.len() - 1])) {}
                        path.share d=(edges.chunks_exact(2).map(|edge| bar(edge[0], edge[1])).collect::<String>()) {}
                    }
                }
            }
        }
    };
    Some(figure(caption, &x.title, bottom + 46.0, drawing))
}

/// The outline of a histogram that stands on `floor`. A bin with any sample in it is tall enough to see.
fn outline(heights: &[f64], left: f64, floor: f64, tallest: f64) -> String {
    let width = (RIGHT - left) / heights.len() as f64;
    let mut path = format!("M{left} {floor}");
    let mut bins = 0;
    for level in heights.chunk_by(|a, b| a == b) {
        bins += level.len();
        let height = if level[0] > 0.0 { (level[0] * tallest).max(0.8) } else { 0.0 };
        path += &format!("V{:.1}H{:.1}", floor - height, left + bins as f64 * width);
    }
    path + &format!("V{floor}z")
}
