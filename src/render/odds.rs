//! Formats the result of `simulate`, as a table or as JSON.

use croupier_core::{
    measure::Latency,
    spec::{Seed, number::grouped},
    text::paragraph,
    workload::numbers::simulate::{Results, Simulation},
};
use serde::Serialize;

use super::table::{Column, Table};
use crate::{report::Interval, stats};

/// The result of a simulation. Its fields are those of the JSON.
#[derive(Serialize)]
pub struct Odds {
    format: &'static str,
    version: u32,
    n: usize,
    t: u64,
    games: u64,
    seed: Seed,
    moves: u64,
    seats: Vec<SeatOdds>,
    ties: u64,
    tie_rate: Interval,
    length_ms: GameLengths,
}

/// How often one seat won, and what it scored.
#[derive(Serialize)]
struct SeatOdds {
    seat: usize,
    wins: u64,
    win_rate: Interval,
    mean_score: f64,
}

/// Percentiles of the games' lengths, in virtual milliseconds.
#[derive(Serialize)]
struct GameLengths {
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
            SeatOdds {
                seat,
                wins,
                win_rate: rate(wins),
                mean_score: results.scores[seat] as f64 / games as f64,
            }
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
            length_ms: GameLengths {
                min: results.lengths_ms.min(),
                p50,
                p90,
                p99,
                p999,
                max: results.lengths_ms.max(),
            },
        }
    }

    /// The odds for a terminal.
    pub fn table(&self) -> String {
        let Odds { n, t, seed, .. } = self;
        let games = grouped(self.games);
        let moves = grouped(self.moves);
        let title = format!("N={n} T={t}, seed {seed}: games {games}, moves {moves}");
        let ties = format!(
            "Ties: {} ({}), each won by its lowest seat",
            percent(self.tie_rate.estimate),
            percent_interval(self.tie_rate)
        );
        let lengths = format!("Game length in ms: {}", self.length_ms.in_words());
        let seats = self.seat_table().to_text();
        format!("{}\n{seats}\n{}{}", paragraph("", &title), paragraph("", &ties), paragraph("", &lengths))
    }

    fn seat_table(&self) -> Table {
        let mut table = Table::new(vec![
            Column::text("seat"),
            Column::number("win rate"),
            Column::number("95% interval"),
            Column::number("mean score"),
        ]);
        for &SeatOdds { seat, win_rate, mean_score, .. } in &self.seats {
            table.push(vec![
                seat.to_string(),
                percent(win_rate.estimate),
                percent_interval(win_rate),
                format!("{mean_score:.2}"),
            ]);
        }
        table
    }
}

impl GameLengths {
    fn in_words(&self) -> String {
        let figures = [
            ("min", Some(self.min)),
            ("p50", self.p50),
            ("p90", self.p90),
            ("p99", self.p99),
            ("p99.9", self.p999),
            ("max", Some(self.max)),
        ];
        let known: Vec<_> =
            figures.iter().filter_map(|&(name, ms)| Some(format!("{name} {}", ms?))).collect();
        known.join(", ")
    }
}

fn percent(rate: f64) -> String {
    format!("{:.2}%", 100.0 * rate)
}

fn percent_interval(rate: Interval) -> String {
    rate.ends().map_or(String::new(), |(low, high)| format!("{}-{}", percent(low), percent(high)))
}
