//! Measures `simulate` on one job and on two, and against one thread that plays alone.

mod common;

use common::{PLAYERS, interleaved, median, median_ratio};

use crate::common::trials::{Throughput, alone, simulate};

const NUMBERS: u64 = 100;
const GAMES: u64 = 5_000;

/// One way to play the games, given the number of players and a seed.
type Variant = fn(usize, u64) -> Throughput;
const VARIANTS: [Variant; 3] = [
    |n, seed| simulate(n, NUMBERS, GAMES, 1, seed),
    |n, seed| simulate(n, NUMBERS, GAMES, 2, seed),
    |n, seed| alone(n, NUMBERS * GAMES, seed),
];

fn main() {
    println!(
        "| N | one job, million moves/s | against one thread alone | two jobs against one |\n|--:|--:|--:|--:|"
    );
    for n in PLAYERS {
        let [one_job, two_jobs, alone] = interleaved(VARIANTS.map(|play| move |seed| play(n, seed)));
        let scaling = median_ratio(&two_jobs, &one_job);
        let share = 100.0 * median_ratio(&one_job, &alone);
        let speed = median(one_job) / 1e6;
        println!("| {n} | {speed:.0} | {share:.0}% | {scaling:.2}× |");
    }
}
