//! Races the ring against the best of each kind of peer, each with its own best wait and pinning.
//!
//! Heats pick each side's finalists. The finals are then run afresh and interleaved, so that luck
//! in the heats flatters nobody.

mod entrant;
#[path = "../common/trials.rs"]
mod trials;

use std::time::Duration;

use croupier::internals::{fairness, geometric_mean, median};

use crate::trials::GameResult;
use entrant::Entrant;

const PLAYERS: [usize; 4] = [2, 4, 8, 16];
const FINALISTS_A_SIDE: usize = 3;
const RUNS: u64 = 5;

/// How long the games of the heats or the finals are, and how often they are played.
struct RaceSettings {
    numbers: u64,
    rounds: u64,
    timeout: Duration,
}

const HEAT: RaceSettings = RaceSettings { numbers: 20_000, rounds: 3, timeout: Duration::from_millis(400) };
const FINAL: RaceSettings = RaceSettings { numbers: 100_000, rounds: 3, timeout: Duration::from_secs(5) };

/// One entrant's result in a race, from its median round at each N. The speed is in million
/// moves a second, and a time-out counts as 0.
struct Score {
    speed: f64,
    fairness: [f64; PLAYERS.len()],
}

fn race(entrants: &[Entrant], settings: &RaceSettings, run: u64) -> Vec<Score> {
    let mut games: Vec<[Vec<Option<GameResult>>; PLAYERS.len()]> =
        entrants.iter().map(|_| Default::default()).collect();
    for round in run * settings.rounds..(run + 1) * settings.rounds {
        for (size, &n) in PLAYERS.iter().enumerate() {
            for index in (0..entrants.len()).map(|turn| (turn + round as usize) % entrants.len()) {
                // A second time-out ends an entrant's race.
                let is_out = games[index].iter().flatten().filter(|game| game.is_none()).count() >= 2;
                let game = if is_out {
                    None
                } else {
                    entrants[index].play(n, settings.numbers, round, settings.timeout)
                };
                games[index][size].push(game);
            }
        }
    }
    let score = |games: &[Vec<Option<GameResult>>; PLAYERS.len()]| {
        let medians = |figure: fn(&GameResult) -> f64| {
            games.each_ref().map(|games| middle(games.iter().map(|game| game.as_ref().map_or(0.0, figure))))
        };
        let speeds =
            medians(|game| game.moves_by_player.iter().sum::<u64>() as f64 / game.time.as_secs_f64() / 1e6);
        Score {
            speed: geometric_mean(&speeds).unwrap_or(0.0),
            fairness: medians(|game| fairness(&game.moves_by_player).unwrap_or(0.0)),
        }
    };
    games.iter().map(score).collect()
}

fn middle(values: impl Iterator<Item = f64>) -> f64 {
    median(values.collect()).unwrap_or(0.0)
}

/// An entrant with its speed in each run of the finals, and its medians over those runs.
struct Finalist {
    entrant: Entrant,
    speeds: Vec<f64>,
    speed: f64,
    fairness: [f64; PLAYERS.len()],
}

fn finalists(entrants: &[Entrant]) -> Vec<Entrant> {
    let heat = race(entrants, &HEAT, RUNS);
    let mut scored: Vec<_> = entrants.iter().zip(heat).collect();
    let mut chosen = Vec::new();
    for side in scored.chunk_by_mut(|a, b| a.0.side == b.0.side) {
        side.sort_by(|a, b| b.1.speed.total_cmp(&a.1.speed));
        chosen.extend(side.iter().take(FINALISTS_A_SIDE).map(|(entrant, _)| (*entrant).clone()));
    }
    chosen
}

fn main() {
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    let entrants = finalists(&entrant::all());
    let runs: Vec<_> = (0..RUNS).map(|run| race(&entrants, &FINAL, run)).collect();
    let finalist = |(index, entrant)| {
        let scores = || runs.iter().map(move |run: &Vec<Score>| -> &Score { &run[index] });
        let speeds: Vec<_> = scores().map(|score| score.speed).collect();
        let fairness = std::array::from_fn(|size| middle(scores().map(|score| score.fairness[size])));
        Finalist { entrant, speed: middle(speeds.iter().copied()), speeds, fairness }
    };
    let finalists: Vec<_> = entrants.into_iter().enumerate().map(finalist).collect();

    let best: Vec<_> = finalists
        .chunk_by(|a, b| a.entrant.side == b.entrant.side)
        .filter_map(|side| side.iter().max_by(|a, b| a.speed.total_cmp(&b.speed)))
        .collect();
    println!(
        "| peer | at its best | million moves/s | lowest fairness | the ring's ratio | in the five runs |"
    );
    println!("|---|---|--:|--:|--:|--:|");
    let row = |label: &str, ours: &Finalist, peer: &Finalist| {
        let Entrant { strategy, pin, .. } = &peer.entrant;
        let mut ratios: Vec<_> =
            ours.speeds.iter().zip(&peer.speeds).map(|(ours, theirs)| ours / theirs).collect();
        ratios.sort_by(f64::total_cmp);
        let [low, ratio, high] = [0, ratios.len() / 2, ratios.len() - 1].map(|place| ratios[place]);
        let fairness = peer.fairness.into_iter().fold(1.0, f64::min);
        println!(
            "| {label} | `{strategy}`, pin `{pin}` | {:.1} | {fairness:.2} | {ratio:.2}× | {low:.2} to {high:.2} |",
            peer.speed
        );
    };
    best.iter().for_each(|peer| row(peer.entrant.side, best[0], peer));
    let side = |name: &str| best.iter().find(|finalist| finalist.entrant.side.starts_with(name));
    if let Some((ours, peer)) = side("ring, simple").zip(side("C++")) {
        row("C++ against the ring with simple waits", ours, peer);
    }
}
