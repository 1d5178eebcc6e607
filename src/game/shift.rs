//! What one thread does and measures in a timed trial.

use super::{Dice, Gate};
use crate::{
    measure::{Clock, Metric, Recorder, Usage, os},
    spec::Seed,
    strategy::Closed,
};

/// Which games a table plays: every `step`-th of a repetition's sequence, from `first`.
#[derive(Clone, Copy)]
pub struct Lineup {
    pub sequence: Seed,
    pub first: u64,
    pub step: u64,
    pub games: u64,
    /// In a warm-up, no game starts after this long.
    pub fill_ns: Option<u64>,
}

impl Lineup {
    pub fn seeds(self, clock: Clock) -> impl Iterator<Item = Seed> {
        let deadline = self.fill_ns.map(|ns| clock.now() + ns);
        (0..self.games)
            .take_while(move |&game| game == 0 || deadline.is_none_or(|deadline| clock.now() < deadline))
            .map(move |game| self.sequence.child(self.first + game * self.step))
    }
}

/// Chooses moves to time, each with the same chance, so that no rhythm in a game can dodge it.
pub struct Sampler {
    dice: Dice,
    /// 1 / ln(the chance that a move is not timed).
    scale: f64,
}

impl Sampler {
    pub fn new(seed: Seed, one_in: u64) -> Sampler {
        Sampler { dice: Dice::new(seed), scale: (-1.0 / one_in as f64).ln_1p().recip() }
    }

    /// How many moves go untimed before the next timed one.
    #[inline]
    pub fn gap(&mut self) -> u64 {
        (self.dice.fraction().ln() * self.scale) as u64
    }
}

pub struct Shift {
    pub clock: Clock,
    pub sampler: Sampler,
    pub recorder: Recorder,
    pub began_ns: u64,
    pub ended_ns: u64,
    /// Between `begin` and `end`, what came before; after `end`, what the shift cost.
    pub usage: Option<Usage>,
    pub failed_polls: u64,
    /// The games that a dealer saw to their end.
    pub games: u64,
    pub dealt_sum: u64,
    /// On a schedule, how late the dealer's latest number went in.
    pub behind_ns: Option<u64>,
    /// Spent keeping to a schedule, which is the harness's cost and not the strategy's.
    pub pacing_cpu_ns: u64,
    /// When a sampled wait began that the end of the trial cut short.
    pub open_wait_ns: Option<u64>,
}

impl Shift {
    pub fn new(clock: Clock, sampler: Sampler, metrics: &[Metric]) -> Shift {
        let recorder = Recorder::new(metrics);
        Shift {
            clock,
            sampler,
            recorder,
            began_ns: 0,
            ended_ns: 0,
            usage: None,
            failed_polls: 0,
            games: 0,
            dealt_sum: 0,
            behind_ns: None,
            pacing_cpu_ns: 0,
            open_wait_ns: None,
        }
    }

    /// Waits for the start signal, and starts the meters.
    pub fn begin(&mut self, gate: &Gate) -> Result<(), Closed> {
        // Counting switches reads a file, so it stays out of the timed span.
        let switches = os::thread_switches();
        let passed = gate.pass();
        self.usage = os::thread_cpu_ns()
            .zip(switches)
            .map(|(cpu_ns, context_switches)| Usage { cpu_ns, context_switches });
        self.began_ns = gate.opened_ns();
        passed
    }

    pub fn end(&mut self, failed_polls: u64) {
        self.ended_ns = self.clock.now();
        self.failed_polls = failed_polls;
        self.usage = self.usage.and_then(|before| {
            Some(Usage {
                cpu_ns: os::thread_cpu_ns()?.saturating_sub(before.cpu_ns + self.pacing_cpu_ns),
                context_switches: os::thread_switches()? - before.context_switches,
            })
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn about_one_move_in_k_is_timed() {
        let moves_for_10k_samples = |one_in| {
            let mut sampler = Sampler::new(Seed(3), one_in);
            (0..10_000).map(|_| sampler.gap() + 1).sum::<u64>()
        };
        assert_eq!(moves_for_10k_samples(1), 10_000);
        assert!((620_000..660_000).contains(&moves_for_10k_samples(64)));
    }

    #[test]
    fn tables_share_out_one_sequence() {
        let seeds = |first, step, games| -> Vec<_> {
            Lineup { sequence: Seed(7), first, step, games, fill_ns: None }.seeds(Clock::start()).collect()
        };
        let all = seeds(0, 1, 4);
        assert_eq!((seeds(0, 2, 2), seeds(1, 2, 2)), (vec![all[0], all[2]], vec![all[1], all[3]]));
    }
}
