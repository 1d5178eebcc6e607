//! Runs untimed trials to find how many games a cell's trials should play, and how densely to sample them.

use std::time::Duration;

use croupier_core::{
    trial::Trial,
    worker::{Failure, JobError},
    workload::{Case, Game},
};

use crate::stats::median;

/// A trial plays enough games to last this long, unless `--games` says how many.
pub const TRIAL_LENGTH: Duration = Duration::from_millis(20);
/// A warm-up that outlasts this is cut short: the games so far are then enough.
pub const LONGEST_WARM_UP: Duration = TRIAL_LENGTH.saturating_mul(10);
/// A p99 needs 1,000 samples, and chance must not leave a trial short of them.
const SAMPLES_WANTED: f64 = 1_300.0;
const SPARSEST: u64 = 1_024;
/// A trial may be made this many times longer than `TRIAL_LENGTH` to get `SAMPLES_WANTED`.
const MOST_STRETCH: f64 = 5.0;
/// The number of games grows by at most this factor at a time, so that one fast, short run cannot set off a
/// very long one.
pub const MOST_GROWTH: u64 = 10;
/// A cell's trials are made longer once they fall short of their length by this factor.
const TOO_SHORT: f64 = 1.5;
/// A host can slow a cell several times over, for many seconds. Its trials then lose games, by this factor at most,
/// since the spell may end at any moment.
const MOST_SHRINKING: u64 = 4;
/// A trial has this many bursts from each sender, so that a backlog can show, as far as they fit in this time.
const BURSTS_WANTED: f64 = 4.0;
const LONGEST_FOR_BURSTS_NS: f64 = 1e9;
/// The default of `--sample`.
pub const DEFAULT_SAMPLE: u64 = 64;

/// How many games each trial of a cell plays, and how many events there are to sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrialSize {
    /// Over all tables.
    pub games: u64,
    /// How many events of one game could be sampled for the p99, if that is known.
    pub events_per_game: Option<f64>,
}

impl TrialSize {
    /// The size for a sweep's trials of `case`, given that of `TRIAL_LENGTH`.
    pub fn suited_to(self, case: &Case, cores: usize) -> TrialSize {
        TrialSize { games: (self.games as f64 * self.length_factor(case, cores)).ceil() as u64, ..self }
    }

    /// How many times `TRIAL_LENGTH` those trials last.
    fn length_factor(self, case: &Case, cores: usize) -> f64 {
        let has_samples_to_spare =
            self.events_per_game.is_none_or(|events| events * self.games as f64 > 2.0 * SAMPLES_WANTED);
        match case.game {
            _ if case.rate.is_some() || self.games == 1 => 1.0,
            // Its senders start and finish one by one, a few time slices apart, and that must count for little.
            Game::STREAM if case.threads() + case.busy > cores => 2.5,
            // It settles soon, and the default sweep has many cells to play within a minute.
            Game::NUMBERS if has_samples_to_spare => 0.6,
            _ => 1.0,
        }
    }

    /// Returns K, where one move in K is timed. A K that the user chose is kept. The default is lowered so
    /// that a slow cell has a p99, and raised so that a fast cell is not slowed by samples that it does not
    /// need.
    pub fn sample(self, asked: u64) -> u64 {
        let Some(events) = self.events_per_game.filter(|_| asked == DEFAULT_SAMPLE) else { return asked };
        ((events * self.games as f64 / SAMPLES_WANTED) as u64).clamp(1, SPARSEST)
    }
}

/// Finds how many games a cell's trials play, unless that is `given`, and how many events a game has.
pub fn find_size(
    case: &Case,
    given: Option<u64>,
    play: impl FnMut(u64) -> Result<Trial, JobError>,
) -> Result<TrialSize, JobError> {
    let size = time_warm_ups(case, given, play)?;
    Ok(TrialSize { games: given.unwrap_or(size.games.max(games_for_bursts(case))), ..size })
}

/// The games of a trial that keeps up with its rate, if the case has one. No trial has to be played for this.
pub fn scheduled_games(case: &Case) -> Option<u64> {
    let filling = TRIAL_LENGTH.as_nanos() as f64 / case.schedule_ns(1)?;
    Some(enough_games(filling, case.t as f64).max(games_for_bursts(case)))
}

/// The fewest games in which every sender has whole bursts.
pub fn games_for_bursts(case: &Case) -> u64 {
    let Some(slot_ns) = case.slot_ns().filter(|_| case.burst > Some(1)) else { return 1 };
    let bursts = (LONGEST_FOR_BURSTS_NS / slot_ns).floor().clamp(1.0, BURSTS_WANTED);
    (bursts * case.items_per_slot() / case.t as f64).ceil() as u64
}

/// The games for one trial, given how many fill `TRIAL_LENGTH` and how many `events` each has.
fn enough_games(filling: f64, events: f64) -> u64 {
    let sampling = Some(SAMPLES_WANTED / events).filter(|&games| games <= MOST_STRETCH * filling);
    filling.max(sampling.unwrap_or(0.0)).ceil() as u64
}

/// Goes by the faster of two full-length runs, since otherwise one slow spell would shorten every trial of the
/// cell. If the number of games is `given`, one game is enough to count the events.
fn time_warm_ups(
    case: &Case,
    given: Option<u64>,
    mut play: impl FnMut(u64) -> Result<Trial, JobError>,
) -> Result<TrialSize, JobError> {
    let mut size = TrialSize { games: 1, events_per_game: case.rate.map(|_| case.t as f64) };
    if case.schedule_ns(case.tables as u64) >= Some(LONGEST_WARM_UP.as_nanos() as f64) {
        return Ok(size);
    }
    let mut games = 1;
    let mut full_runs = 0;
    while full_runs < 2 {
        let trial = match play(games) {
            Ok(trial) => trial,
            Err(JobError::Queue { failure: Failure::TimedOut, .. }) => break,
            Err(failure) => return Err(failure),
        };
        let events = events_per_game(case, &trial);
        if let Some(games) = given {
            return Ok(TrialSize { games, events_per_game: Some(events) });
        }
        let enough = enough_games(games_that_fill(&trial), events);
        let is_full = 2 * trial.games >= enough;
        games = enough.min(MOST_GROWTH * trial.games);
        let earlier = if full_runs > 0 { size.games } else { 0 };
        size = TrialSize {
            games: if is_full { enough.max(earlier) } else { trial.games.max(earlier) },
            events_per_game: Some(events),
        };
        full_runs += u32::from(is_full);
    }
    Ok(size)
}

/// Returns another size than that of a cell's largest trial, if those so far show that the host's pace has changed.
pub fn corrected_size(case: &Case, trials: &[Trial], cores: usize) -> Option<TrialSize> {
    let longest = trials.iter().max_by_key(|trial| trial.games)?;
    let (filling, events) =
        (median(trials.iter().map(games_that_fill).collect())?, events_per_game(case, longest));
    let factor =
        TrialSize { games: filling.ceil() as u64, events_per_game: Some(events) }.length_factor(case, cores);
    let filling = filling * factor;
    // Short trials seem slow, since starting and sampling cost the same in each, and that would bias the cell's ratio.
    let games = if filling > TOO_SHORT * longest.games as f64 {
        (filling.ceil() as u64).min(longest.games.saturating_mul(MOST_GROWTH))
    } else {
        let fewest = longest.games.div_ceil(MOST_SHRINKING).max((SAMPLES_WANTED / events).ceil() as u64);
        Some(games_in_a_slow_spell(case, trials, factor)?.max(fewest))
            .filter(|&games| games < longest.games)?
    };
    Some(TrialSize { games, events_per_game: Some(events) })
}

/// The games that still outlast a cell's first trial, at the faster pace of its last two. A rate or batches set the
/// length of a trial themselves.
fn games_in_a_slow_spell(case: &Case, trials: &[Trial], length_factor: f64) -> Option<u64> {
    let latest = trials.last_chunk::<2>().filter(|_| case.rate.is_none() && !case.has_batches())?;
    let filling = latest.iter().map(games_that_fill).fold(0.0, f64::max);
    let stretch = (trials[0].wall_ns as f64 / TRIAL_LENGTH.as_nanos() as f64 * TOO_SHORT).max(length_factor);
    Some((filling * stretch).round() as u64)
}

pub fn games_that_fill(trial: &Trial) -> f64 {
    trial.games as f64 * TRIAL_LENGTH.as_nanos() as f64 / trial.wall_ns as f64
}

fn events_per_game(case: &Case, trial: &Trial) -> f64 {
    if case.rate.is_some() { case.t as f64 } else { trial.moves as f64 / trial.games as f64 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::case;

    fn trial(games: u64, game_ns: u64) -> Trial {
        Trial { games, moves: 100 * games, wall_ns: games * game_ns, ..Trial::default() }
    }

    /// The games and the sampling for games of 100 moves that take these times, the last for ever.
    fn paced(game_ns: &[u64], asked: u64) -> (u64, u64) {
        let mut times = game_ns.iter().chain(game_ns.last().into_iter().cycle());
        let play = |games| Ok(trial(games, *times.next().unwrap()));
        let size = find_size(&case(4), None, play).unwrap();
        (size.games, size.sample(asked))
    }

    #[test]
    fn a_trial_fills_its_time_at_the_faster_pace() {
        assert_eq!(paced(&[10_000], 64), (2_000, 153));
        assert_eq!(paced(&[10_000, 10_000, 10_000, 10_000, 90_000], 64), (2_000, 153));
        assert_eq!(paced(&[150_000_000], 64), (1, 1));
    }

    #[test]
    fn trials_that_a_slow_warm_up_left_short_are_made_longer() {
        let corrected = |games, game_ns: &[u64]| {
            let trials: Vec<_> = game_ns.iter().map(|&ns| trial(games, ns)).collect();
            corrected_size(&case(4), &trials, 2).map(|size| (size.games, size.sample(64)))
        };
        assert_eq!(corrected(400, &[10_000]), Some((1_200, 92)));
        assert_eq!(corrected(1_200, &[10_000]), None, "the number game's trials stay at 12 ms");
        assert_eq!(corrected(20, &[10_000]), Some((200, 15)), "by at most ten times at once");
        assert_eq!(corrected(900, &[10_000]), None, "near enough");
        assert_eq!(corrected(400, &[50_000, 10_000, 50_000]), None, "one fast trial is luck");
        assert_eq!(corrected(2_000, &[90_000]), None, "a slow first trial is no slow spell");
    }

    #[test]
    fn a_slow_spell_takes_games_off_the_trials_until_it_ends() {
        let games = |case, game_ns: &[u64]| {
            let trials: Vec<_> = game_ns.iter().map(|&ns| trial(2_000, 1_000 * ns)).collect();
            corrected_size(&case, &trials, 2).map(|size| size.games)
        };
        assert_eq!(games(case(4), &[10, 30, 30]), Some(1_000));
        assert_eq!(games(case(4), &[10, 900, 900]), Some(500), "a quarter stays");
        assert_eq!(games(case(4), &[100, 300, 300]), Some(1_000), "a lengthened trial keeps its time");
        assert_eq!([&[10, 30][..], &[10, 14, 14], &[10, 30, 30, 10]].map(|ns| games(case(4), ns)), [None; 3]);
        assert_eq!(games(Case { rate: Some(1_000), ..case(4) }, &[10, 30, 30]), None);
    }

    #[test]
    fn a_trial_has_a_few_whole_bursts_and_a_slow_schedule_needs_no_warm_up() {
        let size = |rate, burst| {
            let case = Case { rate: Some(rate), burst: Some(burst), ..case(4) };
            let play = |games| {
                assert!(rate > 500, "a warm-up would only be cut short");
                Ok(trial(games, 100_000_000_000 / rate))
            };
            let size = find_size(&case, None, play).unwrap();
            assert_eq!(scheduled_games(&case), Some(size.games), "the forecast agrees");
            (size.games, size.sample(64))
        };
        assert_eq!([size(2_000, 100), size(2_000, 1_000), size(100, 1_000)], [(4, 1), (20, 1), (10, 1)]);
        assert_eq!([size(2_000, 1), size(100, 1)], [(1, 1); 2]);
    }

    #[test]
    fn a_slow_cell_gets_enough_samples_for_a_p99_unless_told_otherwise() {
        assert_eq!(paced(&[100_000], 64), (200, 15));
        assert_eq!(paced(&[4_000_000], 64), (13, 1));
        assert_eq!(paced(&[100_000], 1_000), (200, 1_000));
    }
}
