//! Many virtual games at once. Only integers are summed, so the order of the jobs cannot show.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, anyhow};
use hdrhistogram::Histogram;

use super::{rules::leaders, virtual_table::VirtualTable};
use crate::spec::Seed;

/// A job takes this many numbers' worth of games at a time: about a millisecond.
const BATCH_NUMBERS: u64 = 10_000;

/// The games that `simulate` is asked to play.
pub struct Simulation {
    pub players: usize,
    pub numbers: u64,
    pub games: u64,
    pub seed: Seed,
}

/// The totals of simulated games, with one entry for each seat.
pub struct Results {
    /// A tie counts for its lowest seat.
    pub wins: Vec<u64>,
    pub scores: Vec<u128>,
    pub ties: u64,
    pub moves: u64,
    /// To three significant digits, and exact up to 2,047 ms.
    pub lengths_ms: Histogram<u64>,
}

impl Simulation {
    /// `progress` is told of each batch of finished games.
    pub fn run(&self, jobs: usize, progress: &(dyn Fn(u64) + Sync)) -> Result<Results> {
        let batch = BATCH_NUMBERS.div_ceil(self.numbers);
        // Relaxed: it only hands out distinct batches.
        let next_game = AtomicU64::new(0);
        let job = |_: rayon::BroadcastContext| {
            let mut table = VirtualTable::new(self.players);
            let mut results = Results::new(self.players);
            while let first = next_game.fetch_add(batch, Relaxed)
                && first < self.games
            {
                let end = self.games.min(first + batch);
                (first..end).for_each(|game| results.play(&mut table, self.seed.child(game), self.numbers));
                progress(end - first);
            }
            results
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
        let pool =
            pool.map_err(|error| anyhow!("the system refused one of {jobs} threads: {error}; lower --jobs"))?;
        Ok(pool.broadcast(job).into_iter().fold(Results::new(self.players), Results::plus))
    }
}

impl Results {
    fn new(players: usize) -> Results {
        let lengths_ms = Histogram::new(3).expect("three digits are allowed");
        Results { wins: vec![0; players], scores: vec![0; players], ties: 0, moves: 0, lengths_ms }
    }

    fn play(&mut self, table: &mut VirtualTable, seed: Seed, numbers: u64) {
        let finish = table.play(seed, numbers);
        let mut leaders = leaders(&table.scores);
        self.wins[leaders.next().unwrap_or(0)] += 1;
        self.ties += u64::from(leaders.next().is_some());
        self.scores.iter_mut().zip(&table.scores).for_each(|(sum, &score)| *sum += u128::from(score));
        self.moves += finish.moves;
        self.lengths_ms.record(finish.length_ms).expect("the histogram grows to fit");
    }

    fn plus(mut self, other: Results) -> Results {
        self.wins.iter_mut().zip(other.wins).for_each(|(sum, wins)| *sum += wins);
        self.scores.iter_mut().zip(other.scores).for_each(|(sum, score)| *sum += score);
        self.ties += other.ties;
        self.moves += other.moves;
        self.lengths_ms.add(other.lengths_ms).expect("the histogram grows to fit");
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At N = 2 and from N = 40 on the rules treat all seats alike, so only the races could not.
    #[test]
    fn the_races_favour_no_seat() {
        for (players, numbers) in [(2, 1), (2, 10), (40, 20), (40, 100)] {
            let results =
                Simulation { players, numbers, games: 50_000, seed: Seed(1) }.run(2, &|_| ()).unwrap();
            let mean = results.scores.iter().sum::<u128>() as f64 / players as f64;
            assert!(
                results.scores.iter().all(|&score| (score as f64 / mean - 1.0).abs() < 0.03),
                "{:?}",
                results.scores
            );
        }
    }
}
