//! Measures the harness's overhead: a sweep's trial against a bare loop on one CPU, and against one thread
//! that plays alone.

mod common;

use common::{PLAYERS, interleaved};

use crate::common::trials::{Throughput, alone, bare_game, trial, use_one_cpu};

const NUMBERS: u64 = 50_000;

/// One way to play a game, given the players, the numbers to deal and a seed.
type Variant = fn(usize, u64, u64) -> Throughput;
const VARIANTS: [Variant; 3] = [trial, bare_game, alone];

fn main() {
    if let Err(cause) = use_one_cpu() {
        eprintln!("warning: {cause}, so these figures are for all CPUs");
    }
    println!(
        "| N | a trial, million moves/s | a bare loop | the share | one thread alone |\n|--:|--:|--:|--:|--:|"
    );
    for n in PLAYERS {
        let [trial, bare, alone] = interleaved(VARIANTS.map(|play| move |seed| play(n, NUMBERS, seed)));
        let share = 100.0 * common::median_ratio(&trial, &bare);
        let [trial, bare, alone] = [trial, bare, alone].map(|speeds| common::median(speeds) / 1e6);
        println!("| {n} | {trial:.1} | {bare:.1} | {share:.0}% | {alone:.0} |");
    }
}
