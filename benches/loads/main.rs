//! Checks that the loads measure the same as programs written by hand, by running the two in turn. The argument `plain`
//! compares floods, `services` mixed loads and oneshots, and `reach` programs that work. With `rivals`, it races croupier-mpmc in such programs alone.

mod bare;
mod channels;
mod harness;
mod plain;
mod race;
mod reach;
mod rivals;
mod services;
#[path = "../common/spread.rs"]
mod spread;
mod tasks;
#[path = "../common/trials.rs"]
mod trials;
mod uses;

use channels::{BareChannel, Crossbeam, CrossfireSpsc, Croupier, Flume, Kanal, Std};
use croupier::internals::median;
use croupier_core::workload::Game;

const ROUNDS: u64 = 31;

/// The harness's round trips a second as a share of the bare loop's, by the median of rounds of a trial's length.
fn pingpong<C: BareChannel>() {
    const TRIAL_SECONDS: f64 = 0.02;
    let bare = |trips| bare::pingpong::<C>(trips).moves_per_second();
    let trips = (bare(4_000).max(bare(4_000)) * TRIAL_SECONDS) as u64;
    let share = |seed| {
        trials::load(Game::PING_PONG, C::STRATEGY, [1, 1, 1], trips, seed).moves_per_second() / bare(trips)
    };
    println!("| `{}` | {:.2} |", C::STRATEGY, median((0..ROUNDS).map(share).collect()).unwrap_or(f64::NAN));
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
        spread::spread(runs.iter().map(|run| run[side][figure] * scale), digits)
    };
    let cells = [spread(0, 0, 1.0, 2), spread(1, 0, 1.0, 2), spread(0, 1, 1e-3, 0), spread(1, 1, 1e-3, 0)];
    println!("| `{}` | {} |", C::STRATEGY, cells.join(" | "));
}

fn main() {
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    crossfire::detect_backoff_cfg();
    let has = |word| std::env::args().any(|arg| arg == word);
    if has("rivals") {
        return rivals::race();
    } else if has("plain") {
        return plain::compare();
    } else if has("services") {
        return services::compare();
    } else if has("reach") {
        return reach::check();
    }
    println!("| ping-pong | the harness's share of a bare loop's speed |\n|---|--:|");
    pingpong::<Croupier>();
    pingpong::<CrossfireSpsc>();
    pingpong::<Kanal>();
    pingpong::<Std>();
    pingpong::<Crossbeam>();
    pingpong::<Flume>();
    println!();
    println!(
        "| the logging service | cores in use | by hand | `queued` p99, µs | by hand |\n|---|--:|--:|--:|--:|"
    );
    logging::<Std>();
    logging::<Crossbeam>();
    logging::<Flume>();
}
