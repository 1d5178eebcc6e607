//! Finds how long a trial must be to read the speed that a long run would. A queue may slow down with age, and with
//! more threads than cores the scheduler shares them otherwise at first.

use std::{cmp::Ordering, collections::HashMap};

use croupier_core::{trial::Trial, worker::JobError};

use crate::{report::paired::Figure, stats::median};

/// A trial has settled if a long one reads its speed to within this factor.
const ALIKE: f64 = 1.2;
/// The long one has four times its games, or more if it would then be shorter than this.
pub const SHORTEST_LONG_NS: u64 = 220_000_000;
/// A difference must show in each of this many long tries, or of as many as take this time, since noise makes one too.
const LONG_TRIES: usize = 2;
/// Far shorter tries are noisier and cost little, so there are this many of them.
const SHORT_TRIES: usize = 3;
const TIME_FOR_TRIES_NS: u64 = 1_500_000_000;
/// The tries start afresh this many times at most, when the host has moved the CPUs between them.
const MOST_RESTARTS: usize = 3;
/// It has if two crossing times differ by this factor, which is beyond the noise of single readings.
const MOVED: u64 = 3;
/// A usual trial of this length is a long run itself.
const LONG_ENOUGH_NS: u64 = 1_000_000_000;

/// No trial has more `games`, and no timed one is lengthened beyond `trial_ns`.
#[derive(Clone, Copy)]
pub struct Limits {
    pub games: u64,
    pub trial_ns: u64,
}

#[derive(Debug, PartialEq)]
pub struct Length {
    pub games: u64,
    /// More than `games` if a limit came first.
    pub settled_games: u64,
}

/// The untimed trials so far, by their games.
struct Tries<P> {
    played: HashMap<u64, Vec<Trial>>,
    restarts: usize,
    /// The games of a long try that timed out. None as long is played again.
    timed_out_games: Option<u64>,
    play: P,
}

impl<P: FnMut(u64) -> Result<Trial, JobError>> Tries<P> {
    /// Plays until there are `count` of them.
    fn of(&mut self, games: u64, count: usize) -> Result<&[Trial], JobError> {
        let trials = self.played.entry(games).or_default();
        while trials.len() < count {
            trials.push((self.play)(games)?);
        }
        Ok(trials)
    }

    fn median_ns(&mut self, games: u64) -> Result<u64, JobError> {
        Ok(median(self.of(games, 1)?.iter().map(|trial| trial.wall_ns as f64).collect()).unwrap_or(0.0)
            as u64)
    }

    fn has_host_moved(&self) -> bool {
        let crossings = || self.played.values().flatten().filter_map(|trial| trial.crossing_ns);
        crossings().max() > crossings().min().map(|lowest| MOVED * lowest)
    }

    /// How the speed of the longer trials stands to that of the shorter ones. One that times out counts as slower.
    fn trend(&mut self, games: u64, long_games: u64) -> Result<Ordering, JobError> {
        if self.timed_out_games.is_none_or(|timed_out| long_games < timed_out) {
            match self.measured_trend(games, long_games) {
                Err(error) if error.is_a_clean_timeout() => self.timed_out_games = Some(long_games),
                trend => return trend,
            }
        }
        Ok(Ordering::Less)
    }

    fn measured_trend(&mut self, games: u64, long_games: u64) -> Result<Ordering, JobError> {
        let mut trend = Ordering::Equal;
        for count in 1..=LONG_TRIES {
            let long = Figure::Speed.log(&self.of(long_games, count)?[count - 1]).unwrap_or(0.0);
            let short = self.of(games, if long_games > 8 * games { SHORT_TRIES * count } else { count })?;
            let change = long - median(Figure::Speed.logs(short)).unwrap_or(0.0);
            if change.abs() <= ALIKE.ln() {
                return Ok(Ordering::Equal);
            } else if self.restarts < MOST_RESTARTS && self.has_host_moved() {
                self.restarts += 1;
                self.played.clear();
                return self.measured_trend(games, long_games);
            } else if trend == change.total_cmp(&0.0).reverse() {
                return Ok(Ordering::Equal);
            }
            trend = change.total_cmp(&0.0);
            if count as u64 * self.median_ns(long_games)? > TIME_FOR_TRIES_NS {
                break;
            }
        }
        Ok(trend)
    }
}

/// Doubles the `usual` games of a trial until it has settled.
pub fn settled_length(
    usual: u64,
    limits: Limits,
    play: impl FnMut(u64) -> Result<Trial, JobError>,
) -> Result<Length, JobError> {
    let mut tries = Tries { played: HashMap::new(), restarts: 0, timed_out_games: None, play };
    let mut length = Length { games: usual, settled_games: usual };
    let mut lengthen = || -> Result<(), JobError> {
        let usual_ns = tries.median_ns(usual)?.max(1);
        if usual_ns >= LONG_ENOUGH_NS {
            return Ok(());
        }
        let fewest_long = usual.saturating_mul(SHORTEST_LONG_NS.div_ceil(usual_ns));
        let mut last_trend = Ordering::Equal;
        loop {
            let games = length.games;
            let long_games = fewest_long.max(games.saturating_mul(4)).min(limits.games);
            let trend =
                if long_games / 2 < games { Ordering::Equal } else { tries.trend(games, long_games)? };
            // Age moves a speed one way. A host's moods move it to and fro, and no length of trial outlasts those.
            if trend.is_eq() || trend == last_trend.reverse() && tries.median_ns(games)? >= SHORTEST_LONG_NS {
                break;
            }
            last_trend = trend;
            length.settled_games = 2 * games;
            if tries.median_ns(2 * games)? > limits.trial_ns {
                break;
            }
            length.games = 2 * games;
        }
        Ok(())
    };
    match lengthen() {
        // The length so far stands. Only a timed trial's timeout fails the cell.
        Err(error) if error.is_a_clean_timeout() => Ok(length),
        lengthened => lengthened.map(|()| length),
    }
}

#[cfg(test)]
mod tests {
    use croupier_core::{
        spec::{Dice, Seed},
        worker::Failure,
    };

    use super::*;

    const ROOMY: Limits = Limits { games: u64::MAX, trial_ns: 10_000_000_000 };

    /// A game takes a millisecond, and after the first hundred this many.
    fn ageing(later_ms: u64) -> impl FnMut(u64) -> Result<Trial, JobError> {
        move |games| {
            let ms = games.min(100) + games.saturating_sub(100) * later_ms;
            Ok(Trial { games, moves: games, wall_ns: ms * 1_000_000, ..Trial::default() })
        }
    }

    #[test]
    fn a_queue_that_slows_after_100_ms_gets_trials_that_read_its_lasting_speed() {
        for later_ms in [1, 2, 4, 10] {
            let Length { games, settled_games } = settled_length(20, ROOMY, ageing(later_ms)).unwrap();
            let ms_a_game = ageing(later_ms)(games).unwrap().wall_ns as f64 / 1e6 / games as f64;
            assert!(games == settled_games && 1.3 * ms_a_game >= later_ms as f64, "{later_ms}: {games}");
            assert_eq!(games == 20, later_ms == 1);
        }
    }

    #[test]
    fn one_slow_spell_lengthens_nothing() {
        let mut slow_spells = 1;
        let play =
            |games| ageing(if games > 100 { 1 + 2 * std::mem::take(&mut slow_spells) } else { 1 })(games);
        assert_eq!(settled_length(20, ROOMY, play).unwrap().games, 20);
    }

    #[test]
    fn a_slow_long_try_and_a_fast_one_show_no_trend() {
        let mut paces = [8, 1].into_iter();
        let play = |games: u64| {
            let pace = if games > 100 { paces.next().expect("two long tries decide") } else { 2 };
            Ok(Trial { games, moves: games, wall_ns: games * pace * 1_000_000, ..Trial::default() })
        };
        assert_eq!(settled_length(10, ROOMY, play).unwrap().games, 10);
    }

    #[test]
    fn a_host_that_moves_the_cpus_between_tries_lengthens_nothing() {
        for move_at in 1..6 {
            let mut played = 0;
            let play = |games: u64| {
                played += 1;
                // The first long try falls in a slow spell too, so that the tries go on.
                let distance = if played > move_at { 4 } else { 1 };
                let wall_ns = games * 1_000_000 * if played == 2 { 4 } else { distance };
                Ok(Trial {
                    games,
                    moves: games,
                    wall_ns,
                    crossing_ns: Some(40 * distance),
                    ..Trial::default()
                })
            };
            assert_eq!(settled_length(50, ROOMY, play).unwrap().games, 50, "after {move_at} tries");
        }
    }

    #[test]
    fn a_host_whose_speed_swings_fourfold_does_not_lead_to_trials_of_many_seconds() {
        for seed in 0..300 {
            let mut dice = Dice::new(Seed(seed));
            let play = |games: u64| {
                let wall_ns = (games * 1_000_000) << dice.below(3);
                Ok(Trial { games, moves: games, wall_ns, ..Trial::default() })
            };
            assert!(settled_length(50, ROOMY, play).unwrap().games <= 1_600, "seed {seed}");
        }
    }

    #[test]
    fn a_limit_on_the_time_leaves_the_trial_known_to_be_too_short() {
        let length = settled_length(20, Limits { trial_ns: 500_000_000, ..ROOMY }, ageing(4)).unwrap();
        assert_eq!(length, Length { games: 160, settled_games: 320 });
    }

    /// Plays like `ageing`, but no longer than `timeout_ms`, and counts how often that came first.
    fn timed(later_ms: u64, timeout_ms: u64) -> (Length, usize) {
        let mut timeouts = 0;
        let play = |games| {
            let trial = ageing(later_ms)(games)?;
            if trial.wall_ns <= timeout_ms * 1_000_000 {
                return Ok(trial);
            }
            timeouts += 1;
            Err(JobError::Queue {
                failure: Failure::TimedOut,
                reason: String::new(),
                story: None,
                abandoned: false,
            })
        };
        let limits = Limits { trial_ns: timeout_ms * 1_000_000 / 6, ..ROOMY };
        (settled_length(20, limits, play).unwrap(), timeouts)
    }

    #[test]
    fn a_queue_that_slows_until_a_long_try_times_out_is_never_taken_as_settled() {
        assert_eq!(timed(150, 60_000), (Length { games: 160, settled_games: 320 }, 1));
        assert_eq!(timed(900, 60_000), (Length { games: 80, settled_games: 160 }, 1));
        assert_eq!(timed(9_000, 60_000), (Length { games: 80, settled_games: 160 }, 2));
    }

    #[test]
    fn no_trial_has_more_games_than_fit_in_memory() {
        let play = |games| ageing(4)(games).inspect(|_| assert!(games <= 150));
        assert_eq!(settled_length(20, Limits { games: 150, ..ROOMY }, play).unwrap().games, 80);
    }
}
