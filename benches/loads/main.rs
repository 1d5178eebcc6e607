//! Whether the loads measure what a program written by hand would. The two take turns.

mod bare;

use bare::{Array, Bare, Crossbeam, Flume, Std};
use croupier::internals::{self, Timed, geometric_mean, median};

const ROUNDS: u64 = 31;
const TRIAL_SECONDS: f64 = 0.02;

/// The median of the harness's speed over the bare loop's, in trials of a sweep's length.
fn share(name: &str, ours: impl Fn(u64, u64) -> Timed, bare: impl Fn(u64) -> Timed) -> f64 {
    let speed = |Timed(moves, time): Timed| moves as f64 / time.as_secs_f64();
    let moves = (speed(bare(4_000)).max(speed(bare(4_000))) * TRIAL_SECONDS) as u64 / 4 * 4;
    let round = |round: u64| match round % 2 {
        0 => (speed(ours(moves, round)), speed(bare(moves))),
        _ => {
            let bare = speed(bare(moves));
            (speed(ours(moves, round)), bare)
        }
    };
    let speeds: Vec<_> = (0..ROUNDS).map(round).collect();
    let middle =
        |figure: fn(&(f64, f64)) -> f64| median(speeds.iter().map(figure).collect()).unwrap_or(f64::NAN);
    let share = middle(|(ours, bare)| ours / bare);
    println!(
        "{name:26} harness {:7.3}  bare {:7.3}  share {share:.2}",
        middle(|both| both.0 / 1e6),
        middle(|both| both.1 / 1e6)
    );
    share
}

fn shares<C: Bare>(shapes: &[[usize; 2]]) -> (Vec<f64>, f64) {
    let stream = |&[senders, receivers]: &[usize; 2]| {
        let (name, shape) = (format!("{} {senders}x{receivers}", C::STRATEGY), [senders, receivers, 1_024]);
        share(
            &name,
            |items, seed| internals::load("stream", C::STRATEGY, shape, items, seed),
            |items| bare::stream::<C>(shape, items),
        )
    };
    let ours = |trips, seed| internals::load("pingpong", C::STRATEGY, [1, 1, 1], trips, seed);
    (
        shapes.iter().map(stream).collect(),
        share(&format!("{} ping-pong", C::STRATEGY), ours, bare::pingpong::<C>),
    )
}

fn logging<C: Bare>() {
    const BURSTS: u32 = 50;
    let runs: Vec<_> = (0..15)
        .map(|seed| {
            [internals::logging(C::STRATEGY, 800 * u64::from(BURSTS), seed), bare::logging::<C>(BURSTS, seed)]
        })
        .collect();
    let spread = |side: usize, figure: usize, scale: f64| {
        let mut values: Vec<_> = runs.iter().map(|run| run[side][figure] * scale).collect();
        values.sort_by(f64::total_cmp);
        format!("{:.3} ({:.3} to {:.3})", values[values.len() / 2], values[0], values[values.len() - 1])
    };
    for (side, name) in ["harness", "by hand"].into_iter().enumerate() {
        println!(
            "{:13} {name}  cores {}  p99 in ms {}",
            C::STRATEGY,
            spread(side, 0, 1.0),
            spread(side, 1, 1e-6)
        );
    }
}

fn main() {
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    const SHAPES: [[usize; 2]; 3] = [[1, 1], [4, 1], [4, 4]];
    println!("Million items or round trips a second: medians of {ROUNDS} rounds");
    let all = [
        shares::<Std>(&SHAPES[..2]),
        shares::<Crossbeam>(&SHAPES),
        shares::<Flume>(&SHAPES),
        shares::<Array>(&SHAPES),
    ];
    let (streams, trips): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    let [streams, trips] =
        [streams.concat(), trips].map(|shares| geometric_mean(&shares).unwrap_or(f64::NAN));
    println!(
        "geometric means: streams {streams:.2}, ping-pong {trips:.2}\n\nThe logging service: median and range of 15 runs"
    );
    logging::<Std>();
    logging::<Crossbeam>();
    logging::<Flume>();
}
