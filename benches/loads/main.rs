//! Checks that the loads measure the same as programs written by hand, by running the two in turn.

mod bare;

use bare::{Array, BareChannel, Crossbeam, Flume, Std};
use croupier::internals::{self, Throughput, geometric_mean, median};

const ROUNDS: u64 = 31;
/// Senders, receivers and capacity.
const SHAPES: [[usize; 3]; 3] = [[1, 1, 1_024], [4, 1, 1_024], [4, 4, 1_024]];
const TRIAL_SECONDS: f64 = 0.02;

/// The median of the harness's speed over the bare loop's, in trials of a sweep's length.
fn share(ours: impl Fn(u64, u64) -> Throughput, bare: impl Fn(u64) -> Throughput) -> f64 {
    let speed = |run: Throughput| run.moves_per_second();
    let moves = (speed(bare(4_000)).max(speed(bare(4_000))) * TRIAL_SECONDS) as u64 / 4 * 4;
    let round = |round: u64| match round % 2 {
        0 => (speed(ours(moves, round)), speed(bare(moves))),
        _ => {
            let bare = speed(bare(moves));
            (speed(ours(moves, round)), bare)
        }
    };
    median((0..ROUNDS).map(round).map(|(ours, bare)| ours / bare).collect()).unwrap_or(f64::NAN)
}

/// Prints a row, for the first `shapes` of `SHAPES`.
fn shares<C: BareChannel>(shapes: usize) -> (Vec<f64>, f64) {
    let stream = |&shape: &[usize; 3]| {
        let ours = |items, seed| internals::load("stream", C::STRATEGY, shape, items, seed);
        share(ours, |items| bare::stream::<C>(shape, items))
    };
    let streams: Vec<_> = SHAPES[..shapes].iter().map(stream).collect();
    let trips = share(
        |trips, seed| internals::load("pingpong", C::STRATEGY, [1, 1, 1], trips, seed),
        bare::pingpong::<C>,
    );
    let cells =
        [0, 1, 2].map(|shape| streams.get(shape).map_or(String::new(), |share| format!("{share:.2}")));
    println!("| `{}` | {} | {trips:.2} |", C::STRATEGY, cells.join(" | "));
    (streams, trips)
}

fn logging<C: BareChannel>() {
    const BURSTS: u32 = 50;
    let runs: Vec<_> = (0..15)
        .map(|seed| {
            [internals::logging(C::STRATEGY, 800 * u64::from(BURSTS), seed), bare::logging::<C>(BURSTS, seed)]
        })
        .collect();
    let spread = |side: usize, figure: usize, scale: f64, digits: usize| {
        let mut values: Vec<_> = runs.iter().map(|run| run[side][figure] * scale).collect();
        values.sort_by(f64::total_cmp);
        let [low, middle, high] = [0, values.len() / 2, values.len() - 1].map(|place| values[place]);
        format!("{middle:.digits$} ({low:.digits$} to {high:.digits$})")
    };
    let cells = [spread(0, 0, 1.0, 2), spread(1, 0, 1.0, 2), spread(0, 1, 1e-3, 0), spread(1, 1, 1e-3, 0)];
    println!("| `{}` | {} |", C::STRATEGY, cells.join(" | "));
}

fn main() {
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    println!("| the harness's share | stream, 1×1 | 4×1 | 4×4 | ping-pong |\n|---|--:|--:|--:|--:|");
    let all = [shares::<Std>(2), shares::<Crossbeam>(3), shares::<Flume>(3), shares::<Array>(3)];
    let (streams, trips): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    let [streams, trips] =
        [streams.concat(), trips].map(|shares| geometric_mean(&shares).unwrap_or(f64::NAN));
    println!("| geometric mean | | {streams:.2} | | {trips:.2} |\n");
    println!(
        "| the logging service | cores in use | by hand | `queued` p99, µs | by hand |\n|---|--:|--:|--:|--:|"
    );
    logging::<Std>();
    logging::<Crossbeam>();
    logging::<Flume>();
}
