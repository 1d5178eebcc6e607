//! Checks that the loads measure the same as programs written by hand, by running the two in turn. With the
//! argument `rivals`, it races croupier-mpmc against other crates in those programs alone.

mod bare;
mod channels;
mod race;
mod rivals;
mod tasks;
#[path = "../common/trials.rs"]
mod trials;
mod uses;

use channels::{
    Array, BareChannel, Crossbeam, CrossfireMpmc, CrossfireMpsc, CrossfireSpsc, Croupier, Flume, Kanal, Rtrb,
    Shape, Std,
};
use croupier::internals::{geometric_mean, median};
use croupier_core::workload::Game;

use crate::trials::Throughput;

const ROUNDS: u64 = 31;
const SHAPES: [Shape; 3] = [[1, 1, 1_024], [4, 1, 1_024], [4, 4, 1_024]];
const TRIAL_SECONDS: f64 = 0.02;

/// The harness's speed as a share of the bare loop's, and the bare loop's own. Both are medians.
#[derive(Clone, Copy)]
struct Share {
    of_bare: f64,
    bare_per_second: f64,
}

type Stream = fn(Shape) -> Share;

/// Plays the two in turn, in trials of a sweep's length.
fn share(ours: impl Fn(u64, u64) -> Throughput, bare: impl Fn(u64) -> Throughput) -> Share {
    let speed = |run: Throughput| run.moves_per_second();
    let fill = |moves| (speed(bare(moves)).max(speed(bare(moves))) * TRIAL_SECONDS) as u64 / 4 * 4 + 4;
    let moves = fill(fill(4_000));
    let round = |round: u64| match round % 2 {
        0 => (speed(ours(moves, round)), speed(bare(moves))),
        _ => {
            let bare = speed(bare(moves));
            (speed(ours(moves, round)), bare)
        }
    };
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    let middle =
        |figure: fn(&(f64, f64)) -> f64| median(rounds.iter().map(figure).collect()).unwrap_or(f64::NAN);
    Share { of_bare: middle(|(ours, bare)| ours / bare), bare_per_second: middle(|&(_, bare)| bare) }
}

fn stream<C: BareChannel>(shape: Shape) -> Share {
    let ours = |items, seed| trials::load(Game::STREAM, C::STRATEGY, shape, items, seed);
    share(ours, |items| bare::stream::<C, 1>(shape, items).throughput)
}

/// Prints a row, for the first `shapes` of `SHAPES` and ping-pong, and gives its shares.
fn shares<C: BareChannel>(shapes: usize) -> Vec<f64> {
    shares_by_flavour::<C>(&[stream::<C> as Stream; 3][..shapes])
}

/// The same for a crate with a type for each shape: `streams` go with `SHAPES`, and `C` plays ping-pong.
fn shares_by_flavour<C: BareChannel>(streams: &[Stream]) -> Vec<f64> {
    let mut row: Vec<_> = streams.iter().zip(SHAPES).map(|(stream, shape)| Some(stream(shape))).collect();
    row.resize(SHAPES.len(), None);
    let trips = |trips, seed| trials::load(Game::PING_PONG, C::STRATEGY, [1, 1, 1], trips, seed);
    row.push(Some(share(trips, bare::pingpong::<C>)));
    let cell = |share: Share| format!("{:.2} of {:.2}", share.of_bare, share.bare_per_second / 1e6);
    let cells: Vec<_> = row.iter().map(|share| share.map(cell).unwrap_or_default()).collect();
    println!("| `{}` | {} |", C::STRATEGY, cells.join(" | "));
    row.iter().flatten().map(|share| share.of_bare).collect()
}

fn logging<C: BareChannel>() {
    const BURSTS: u32 = 50;
    let runs: Vec<_> = (0..15)
        .map(|seed| {
            [
                trials::logging(C::STRATEGY, 800 * u64::from(BURSTS), seed),
                bare::serve::<C>(bare::LOGGING, BURSTS, seed),
            ]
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
    if std::env::args().any(|arg| arg == "rivals") {
        return rivals::race();
    }
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    println!("| CPUs: {cpus} | stream, 1×1 | 4×1 | 4×4 | ping-pong |\n|---|--:|--:|--:|--:|");
    let all = [
        shares::<Croupier>(3),
        shares_by_flavour::<CrossfireSpsc>(&[
            stream::<CrossfireSpsc>,
            stream::<CrossfireMpsc>,
            stream::<CrossfireMpmc>,
        ]),
        shares::<Kanal>(3),
        shares::<Std>(2),
        shares::<Crossbeam>(3),
        shares::<Flume>(3),
        shares::<Array>(3),
        shares::<Rtrb>(1),
    ];
    println!("| geometric mean of all | {:.2} | | | |\n", geometric_mean(&all.concat()).unwrap_or(f64::NAN));
    if cpus == 1 {
        return;
    }
    println!(
        "| the logging service | cores in use | by hand | `queued` p99, µs | by hand |\n|---|--:|--:|--:|--:|"
    );
    logging::<Std>();
    logging::<Crossbeam>();
    logging::<Flume>();
}
