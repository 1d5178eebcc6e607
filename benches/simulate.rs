//! `simulate` on one job and on two, beside the ceiling of one thread playing alone.

mod common;

use common::{PLAYERS, interleaved, median, median_ratio, per_move};
use criterion::{BenchmarkId, Throughput};
use croupier::internals::{Timed, alone, simulate};

const NUMBERS: u64 = 100;
const GAMES: u64 = 5_000;

type Subject = fn(usize, u64) -> Timed;
const SUBJECTS: [(&str, Subject); 3] = [
    ("one job", |n, seed| simulate(n, NUMBERS, GAMES, 1, seed)),
    ("two jobs", |n, seed| simulate(n, NUMBERS, GAMES, 2, seed)),
    ("alone", |n, seed| alone(n, NUMBERS * GAMES, seed)),
];

fn main() {
    let mut criterion = common::criterion();
    let mut group = criterion.benchmark_group("simulate");
    group.throughput(Throughput::Elements(1));
    for (name, play) in SUBJECTS {
        group.bench_function(BenchmarkId::new(name, 4), |bencher| {
            bencher.iter_custom(|moves| per_move(moves, |seed| play(4, seed)));
        });
    }
    group.finish();
    criterion.final_summary();
    if common::is_benchmarking() {
        println!(
            "| N | one job, million moves/s | against one thread alone | two jobs against one |\n|--:|--:|--:|--:|"
        );
        for n in PLAYERS {
            let [one, two, alone] = interleaved(SUBJECTS.map(|(_, play)| move |seed| play(n, seed)));
            let (scaling, share) = (median_ratio(&two, &one), 100.0 * median_ratio(&one, &alone));
            let speed = median(one) / 1e6;
            println!("| {n} | {speed:.0} | {share:.0}% | {scaling:.2}× |");
        }
    }
}
