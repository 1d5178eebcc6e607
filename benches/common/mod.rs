//! Compares variants by interleaving their runs, since a noisy machine skews runs made one after another.

pub mod trials;

use trials::Throughput;

pub const PLAYERS: [usize; 4] = [2, 4, 8, 16];

/// How often each variant runs. Once is enough under `cargo test --benches`, which only checks that it can.
fn rounds() -> u64 {
    if std::env::args().any(|arg| arg == "--bench") { 51 } else { 1 }
}

/// Returns each variant's moves a second in every round. Each variant takes its turn at going first.
pub fn interleaved<const K: usize>(variants: [impl Fn(u64) -> Throughput; K]) -> [Vec<f64>; K] {
    let mut speeds = [const { Vec::new() }; K];
    for round in 0..rounds() {
        for index in (0..K).map(|turn| (turn + round as usize) % K) {
            speeds[index].push(variants[index](round).moves_per_second());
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
