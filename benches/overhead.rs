//! What measuring costs: a sweep's trial against a bare loop on one CPU, beside the ceiling of
//! one thread playing alone.

mod common;

use common::{PLAYERS, interleaved, per_move};
use criterion::{BenchmarkId, Criterion, Throughput};
use croupier::internals::{Timed, alone, bare_game, trial, use_one_cpu};

const NUMBERS: u64 = 50_000;

type Loop = fn(usize, u64, u64) -> Timed;
const LOOPS: [(&str, Loop); 3] = [("trial", trial), ("bare", bare_game), ("alone", alone)];

fn main() {
    if let Err(cause) = use_one_cpu() {
        eprintln!("warning: {cause}, so these figures are for all CPUs");
    }
    let mut criterion = common::criterion();
    bench(&mut criterion);
    criterion.final_summary();
    if common::is_benchmarking() {
        println!(
            "| N | a trial, million moves/s | a bare loop | the share | one thread alone |\n|--:|--:|--:|--:|--:|"
        );
        for n in PLAYERS {
            let [trial, bare, alone] = interleaved(LOOPS.map(|(_, play)| move |seed| play(n, NUMBERS, seed)));
            let share = 100.0 * common::median_ratio(&trial, &bare);
            let [trial, bare, alone] = [trial, bare, alone].map(|speeds| common::median(speeds) / 1e6);
            println!("| {n} | {trial:.1} | {bare:.1} | {share:.0}% | {alone:.0} |");
        }
    }
}

fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("moves");
    group.throughput(Throughput::Elements(1));
    for n in PLAYERS {
        for (name, play) in LOOPS {
            group.bench_function(BenchmarkId::new(name, n), |bencher| {
                bencher.iter_custom(|moves| per_move(moves, |seed| play(n, NUMBERS, seed)));
            });
        }
    }
    group.finish();
}
