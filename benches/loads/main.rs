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

/// A sweep's round trips a second as a share of a long bare loop's, by the median of some rounds.
fn pingpong<C: BareChannel>() {
    const ROUNDS: usize = 9;
    const BARE_SECONDS: f64 = 0.4;
    let share = |_| {
        let report = harness::report(&format!("--game pingpong --trials 3 --strategy {}", C::STRATEGY));
        let speed = harness::speed(&report, C::STRATEGY);
        speed / bare::pingpong::<C>((speed * BARE_SECONDS) as u64).moves_per_second()
    };
    println!("| `{}` | {} |", C::STRATEGY, spread::spread((0..ROUNDS).map(share), 2));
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
