//! What `simulate` prints, as a table or as JSON.

use serde::Serialize;

use super::grid::Grid;
use crate::{
    measure::Latency,
    report::Interval,
    spec::{Seed, limits::grouped},
    stats,
    workload::numbers::simulate::{Results, Simulation},
};

#[derive(Serialize)]
pub struct Odds {
    format: &'static str,
    version: u32,
    n: usize,
    t: u64,
    games: u64,
    seed: Seed,
    moves: u64,
    seats: Vec<Seat>,
    ties: u64,
    tie_rate: Interval,
    length_ms: Lengths,
}

#[derive(Serialize)]
struct Seat {
    seat: usize,
    wins: u64,
    win_rate: Interval,
    mean_score: f64,
}

#[derive(Serialize)]
struct Lengths {
    min: u64,
    p50: Option<u64>,
    p90: Option<u64>,
    p99: Option<u64>,
    p999: Option<u64>,
    max: u64,
}

impl Odds {
    pub fn new(simulation: &Simulation, results: &Results) -> Odds {
        let &Simulation { players, numbers, games, seed } = simulation;
        let rate = |hits| {
            let (low, high) = stats::wilson(hits, games);
            Interval { estimate: hits as f64 / games as f64, low: Some(low), high: Some(high) }
        };
        let seat = |seat: usize| {
            let wins = results.wins[seat];
            Seat { seat, wins, win_rate: rate(wins), mean_score: results.scores[seat] as f64 / games as f64 }
        };
        let lengths = Latency::of(&results.lengths_ms, 0);
        let [p50, p90, p99, p999] = [2, 10, 100, 1_000].map(|one_in| lengths.tail(one_in));
        Odds {
            format: "croupier-simulation",
            version: 1,
            n: players,
            t: numbers,
            games,
            seed,
            moves: results.moves,
            seats: (0..players).map(seat).collect(),
            ties: results.ties,
            tie_rate: rate(results.ties),
            length_ms: Lengths {
                min: results.lengths_ms.min(),
                p50,
                p90,
                p99,
                p999,
                max: results.lengths_ms.max(),
            },
        }
    }

    pub fn table(&self) -> String {
        let percent = |rate: f64| format!("{:.2}%", 100.0 * rate);
        let span = |rate: &Interval| {
            rate.ends().map_or(String::new(), |(low, high)| format!("{}-{}", percent(low), percent(high)))
        };
        let mut grid = Grid::default();
        let (games, moves) = (grouped(self.games), grouped(self.moves));
        grid.note(
            "",
            &format!("N={} T={}, seed {}: games {games}, moves {moves}", self.n, self.t, self.seed),
        );
        grid.note("", "");
        grid.row(["seat", "win rate", "95% interval", "mean score"]);
        for Seat { seat, win_rate, mean_score, .. } in &self.seats {
            grid.row([
                seat.to_string(),
                percent(win_rate.estimate),
                span(win_rate),
                format!("{mean_score:.2}"),
            ]);
        }
        grid.note("", "");
        grid.note(
            "",
            &format!(
                "Ties: {} ({}), each won by its lowest seat",
                percent(self.tie_rate.estimate),
                span(&self.tie_rate)
            ),
        );
        let Lengths { min, p50, p90, p99, p999, max } = self.length_ms;
        let named = [
            ("min", Some(min)),
            ("p50", p50),
            ("p90", p90),
            ("p99", p99),
            ("p99.9", p999),
            ("max", Some(max)),
        ];
        let lengths: Vec<_> =
            named.iter().filter_map(|&(name, ms)| Some(format!("{name} {}", ms?))).collect();
        grid.note("", &format!("Game length in ms: {}", lengths.join(", ")));
        grid.finish()
    }
}
