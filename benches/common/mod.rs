//! Criterion times its subjects one after another, which a noisy machine skews. So each bench
//! ends with ratios from interleaved runs.

use std::time::Duration;

use criterion::Criterion;
use croupier::internals::Timed;

pub const PLAYERS: [usize; 4] = [2, 4, 8, 16];
const ROUNDS: u64 = 51;

pub fn criterion() -> Criterion {
    let brief = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    brief.sample_size(10).configure_from_args()
}

/// False under `cargo test --benches`, which only checks that each bench runs.
pub fn is_benchmarking() -> bool {
    std::env::args().any(|arg| arg == "--bench")
}

/// The time for `moves` moves, at the pace of enough whole games to make them.
pub fn per_move(moves: u64, play: impl Fn(u64) -> Timed) -> Duration {
    let (mut made, mut time) = (0, Duration::ZERO);
    while made < moves {
        let Timed(more, took) = play(made);
        (made, time) = (made + more, time + took);
    }
    time.mul_f64(moves as f64 / made as f64)
}

/// Each subject's moves a second in every round. Each takes its turn at going first.
pub fn interleaved<const K: usize>(subjects: [impl Fn(u64) -> Timed; K]) -> [Vec<f64>; K] {
    let mut speeds = [const { Vec::new() }; K];
    for round in 0..ROUNDS {
        for index in (0..K).map(|turn| (turn + round as usize) % K) {
            let Timed(moves, time) = subjects[index](round);
            speeds[index].push(moves as f64 / time.as_secs_f64());
        }
    }
    speeds
}

pub fn median(values: Vec<f64>) -> f64 {
    croupier::internals::median(values).unwrap_or(f64::NAN)
}

pub fn median_ratio(speeds: &[f64], others: &[f64]) -> f64 {
    median(speeds.iter().zip(others).map(|(speed, other)| speed / other).collect())
}
