//! Lists everything that the ring is raced against, and plays one game on each.

use std::{process::Command, time::Duration};

use crate::trials::{self, GameResult, Throughput};

const PINS: [&str; 3] = ["none", "spread", "dealer"];
const SIMPLE_WAITS: [&str; 3] = ["spin", "yield", "backoff"];
const ALL_WAITS: [&str; 5] = ["spin", "yield", "backoff", "park", "adaptive"];
pub const CEILING: &str = "one thread alone";

/// One strategy with one way of pinning.
#[derive(Clone)]
pub struct Entrant {
    /// The group of which only the best counts.
    pub side: &'static str,
    pub strategy: String,
    pub pin: &'static str,
}

/// The C++ driver, which `scripts/peers.sh` builds.
fn driver() -> Option<String> {
    std::env::var("ATOMIC_QUEUE_DRIVER").ok()
}

/// The ring comes first. It and `array` play only as they do by default, and the others at their best.
pub fn all() -> Vec<Entrant> {
    let pairs = |queues: &[&str], waits: &[&str]| -> Vec<String> {
        queues.iter().flat_map(|queue| waits.iter().map(move |wait| format!("{queue}/{wait}"))).collect()
    };
    let calls = pairs(&["try", "optimist-push", "optimist"], &["packed", "shuffled"]);
    let calls: Vec<_> = calls.iter().map(String::as_str).filter(|_| driver().is_some()).collect();
    let sides = [
        ("ring, simple waits", pairs(&["ring"], &SIMPLE_WAITS)),
        ("C++ atomic_queue", pairs(&calls, &SIMPLE_WAITS)),
        ("channel/recv", pairs(&["channel"], &["recv"])),
        ("mutex or parking-lot", pairs(&["mutex", "parking-lot"], &ALL_WAITS)),
        ("mutex/condvar", pairs(&["mutex"], &["condvar"])),
    ];
    let unpinned = |side| Entrant { side, strategy: format!("{side}/adaptive"), pin: "none" };
    let mut entrants = vec![unpinned("ring"), unpinned("array")];
    for (side, strategies) in sides {
        for strategy in strategies {
            entrants.extend(PINS.map(|pin| Entrant { side, strategy: strategy.clone(), pin }));
        }
    }
    entrants.push(Entrant { side: CEILING, strategy: "ArrayQueue".into(), pin: "none" });
    entrants
}

impl Entrant {
    /// `None` if the game timed out.
    pub fn play(&self, n: usize, t: u64, seed: u64, timeout: Duration) -> Option<GameResult> {
        if self.side == CEILING {
            let Throughput { moves, time } = trials::alone(n, t, seed);
            return Some(GameResult { moves_by_player: vec![moves], time });
        }
        let Some(driver) = driver().filter(|_| self.side.starts_with("C++")) else {
            return trials::play(&self.strategy, self.pin, n, t, seed, timeout);
        };
        let numbers = [n as u64, t, seed, timeout.as_millis() as u64].map(|number| number.to_string());
        let output = Command::new(driver)
            .args(self.strategy.split('/'))
            .arg(self.pin)
            .args(numbers)
            .output()
            .expect("the driver runs");
        assert!(output.status.success(), "{}: {}", self.strategy, String::from_utf8_lossy(&output.stderr));
        let line = String::from_utf8_lossy(&output.stdout);
        let mut counts =
            line.split_whitespace().map(|count| count.parse().expect("the driver prints numbers"));
        Some(GameResult { time: Duration::from_nanos(counts.next()?), moves_by_player: counts.collect() })
    }
}
