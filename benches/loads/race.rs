//! Plays entrants in turn, and prints how the first, which is ours, stands to the fastest of the others.

use std::{sync::LazyLock, time::Duration};

use croupier::internals::{fairness, geometric_mean, median};

use crate::bare::Streamed;

/// Each figure is the median of this many runs, in which the entrants take turns.
pub const RUNS: usize = 5;
/// Short runs can read a speed that does not last. The variable is for a quick look while tuning.
static RUN_TIME: LazyLock<Duration> = LazyLock::new(|| {
    Duration::from_millis(std::env::var("RUN_MS").map_or(500, |ms| ms.parse().expect("RUN_MS is a number")))
});
/// Only this many rivals, the fastest in short heats, play the long runs.
const FINALISTS: usize = 2;
const HEATS: usize = 3;
const HEAT_TIME: Duration = Duration::from_millis(40);
/// These are raced and shown, but are not the rival: one keeps no FIFO over its senders, and one cannot wait.
const BESIDE: [&str; 2] = ["fanring/recv", "rtrb/yield"];

/// One strategy, ready to play a number of items.
pub struct Entrant {
    pub name: &'static str,
    pub play: Box<dyn Fn(u64) -> Streamed>,
}

/// An entrant's million items a second in each run, and its median fairness.
struct Score<'a> {
    entrant: &'a Entrant,
    speeds: Vec<f64>,
    fairness: f64,
}

pub fn middle(values: impl IntoIterator<Item = f64>) -> f64 {
    median(values.into_iter().collect()).unwrap_or(f64::NAN)
}

impl Entrant {
    /// Its million items a second, from a run that is just long enough to tell.
    fn pilot(&self) -> f64 {
        let runs = (0..).map(|run| (self.play)(2_000 << (2 * run)).throughput);
        runs.into_iter().find(|run| run.time >= HEAT_TIME / 4).map_or(0.0, |run| run.moves_per_second() / 1e6)
    }
}

/// Plays each entrant in turn, for about `time` a run, going by the speed that comes with it and then by its last.
fn score<'a>(entrants: &[(&'a Entrant, f64)], runs: usize, time: Duration) -> Vec<Score<'a>> {
    let mut played: Vec<Vec<Streamed>> = entrants.iter().map(|_| Vec::new()).collect();
    for run in 0..runs {
        for index in (0..entrants.len()).map(|turn| (turn + run) % entrants.len()) {
            let (entrant, at_first) = entrants[index];
            let speed =
                played[index].last().map_or(at_first, |last| last.throughput.moves_per_second() / 1e6);
            // Every count of senders shares these evenly.
            let items = ((speed * 1e6 * time.as_secs_f64()) as u64).next_multiple_of(1_000);
            played[index].push((entrant.play)(items));
        }
    }
    let of = |(&(entrant, _), runs): (&(&'a Entrant, f64), Vec<Streamed>)| Score {
        entrant,
        speeds: runs.iter().map(|run| run.throughput.moves_per_second() / 1e6).collect(),
        fairness: middle(runs.iter().filter_map(|run| fairness(&run.shares))),
    };
    entrants.iter().zip(played).map(of).collect()
}

impl Score<'_> {
    fn speed(&self) -> f64 {
        middle(self.speeds.iter().copied())
    }

    /// Its speed against the other's, in each run.
    fn ratios(&self, other: &Score) -> impl Iterator<Item = f64> {
        self.speeds.iter().zip(&other.speeds).map(|(ours, theirs)| ours / theirs)
    }

    fn is_a_rival(&self) -> bool {
        !BESIDE.contains(&self.entrant.name)
    }
}

/// Races the entrants, and prints a row. Gives our ratio to the fastest rival.
pub fn row(label: &str, entrants: &[Entrant]) -> f64 {
    let piloted: Vec<_> = entrants.iter().map(|entrant| (entrant, entrant.pilot())).collect();
    let mut heats = score(&piloted, HEATS, HEAT_TIME);
    heats[1..].sort_by(|a, b| b.speed().total_cmp(&a.speed()));
    let rivals = heats.iter().filter(|heat| heat.is_a_rival()).take(1 + FINALISTS);
    let finalists = rivals.chain(heats.iter().filter(|heat| !heat.is_a_rival()));
    let scores =
        score(&finalists.map(|heat| (heat.entrant, heat.speed())).collect::<Vec<_>>(), RUNS, *RUN_TIME);
    let (ours, others) = scores.split_first().expect("ours takes part");
    let (rivals, beside): (Vec<_>, Vec<_>) = others.iter().partition(|score| score.is_a_rival());
    let rival = rivals.iter().max_by(|a, b| a.speed().total_cmp(&b.speed())).expect("there is a rival");
    let against = |score: &&Score| format!("{:.2}× `{}`", middle(ours.ratios(score)), score.entrant.name);
    let times = middle(ours.ratios(rival));
    let [least, most] = [f64::min, f64::max].map(|pick| ours.ratios(rival).fold(times, pick));
    println!(
        "| {label} | {:.1} | `{}` | {:.1} | {times:.2}× ({least:.2} to {most:.2}) | {:.2} | {:.2} | {} |",
        ours.speed(),
        rival.entrant.name,
        rival.speed(),
        ours.fairness,
        rival.fairness,
        beside.iter().map(against).collect::<Vec<_>>().join(", ")
    );
    times
}

pub fn table(title: &str, rows: impl FnOnce() -> Vec<f64>) {
    println!("| {title} | ours | the rival | its speed | ratio | our fairness | its | and against |");
    println!("|---|--:|---|--:|--:|--:|--:|---|");
    println!("| geometric mean | | | | {:.2}× | | | |\n", geometric_mean(&rows()).unwrap_or(f64::NAN));
}
