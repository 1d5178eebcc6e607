//! Plays a cell's watched trials, which show what its slowest waits were doing and what its threads did when.

use std::collections::BTreeMap;

use croupier_core::{
    clock::ThreadTime,
    measure::{WaitsByCause, timeline::Track},
    os,
    strategy::name::Callers,
    trial::{Trial, TrialJob, TrialPlan, WatchJob, WatchedTrial},
    worker::JobError,
    workload::{Case, Game},
};

use super::{
    CellRunner, cell_spec,
    warm_up::{MOST_GROWTH, TRIAL_LENGTH, games_that_fill, scheduled_games},
};
use crate::{
    report::{Cell, Plan, Report, paired::Figure},
    stats::median,
};

/// Watched trials go on until there are this many (or as many as the timed ones), with this many waits and a timer
/// tick between them, or until they reach either of the limits that follow, or are twice the timed ones.
const FEWEST_TRIALS: usize = 3;
const WAITS_WANTED: u64 = 2_000;
const LONGEST_NS: u64 = 4 * TRIAL_LENGTH.as_nanos() as u64;
const MOST_TRIALS: usize = 8;
/// A trace holds this many spans, shared evenly among the cells, as long as that leaves each enough to read.
const MOST_SPANS: usize = 500_000;
const FEWEST_SPANS_OF_A_CELL: usize = 1_000;

/// The threads' tracks in one watched trial of each cell, by the cell's case and strategy.
pub type Trace = BTreeMap<(Case, String), Vec<Track>>;

/// Knows which of a sweep's cells get a timeline, and collects the trace if one is wanted.
pub struct Watch<'a> {
    most_contended: Option<Case>,
    spans_of_a_cell: usize,
    trace: Option<&'a mut Trace>,
}

impl<'a> Watch<'a> {
    pub fn new(report: &Report, trace: Option<&'a mut Trace>) -> Watch<'a> {
        // A search has about eight probes.
        let cells = report.cells.len().max(1) * if report.plan.searches() { 8 } else { 1 };
        Watch {
            most_contended: report
                .cells
                .iter()
                .map(|cell| report.plan.case_of(cell.case))
                .max_by_key(Case::contention),
            spans_of_a_cell: (MOST_SPANS / cells).max(FEWEST_SPANS_OF_A_CELL),
            trace,
        }
    }

    /// Whether a trace is wanted, and has room for this cell, and lacks it.
    pub fn is_to_trace(&self, cell: &Cell) -> bool {
        self.trace.as_ref().is_some_and(|trace| {
            (trace.len() + 1) * self.spans_of_a_cell <= MOST_SPANS
                && !trace.contains_key(&(cell.case, cell.strategy.clone()))
        })
    }

    /// Watches trials like `timed`, though no longer than they need be, and fills in the cell's `why`.
    pub fn cell(
        &mut self,
        plan: &Plan,
        runner: &mut CellRunner,
        cell: &mut Cell,
        timed: TrialPlan,
    ) -> Result<(), JobError> {
        let outcome = match obstacle(cell) {
            Some(reason) => Err(reason),
            None => match self.play(plan, runner, cell, timed) {
                Ok(()) => cell
                    .why
                    .as_ref()
                    .and_then(|why| why.tail)
                    .map(drop)
                    .ok_or("no wait for a move was sampled"),
                // Watching slows a trial, so this is not held against the queue.
                Err(error) if error.is_a_clean_timeout() => Err("a watched trial outlasted --timeout"),
                Err(failure) => return Err(failure),
            },
        };
        let missing = &mut cell.why.get_or_insert_default().missing;
        missing.remove("tail");
        missing.extend(outcome.err().map(|reason| ("tail".into(), reason.into())));
        Ok(())
    }

    fn play(
        &mut self,
        plan: &Plan,
        runner: &mut CellRunner,
        cell: &mut Cell,
        timed: TrialPlan,
    ) -> Result<(), JobError> {
        let most_spans = if self.is_to_trace(cell) { self.spans_of_a_cell } else { 0 };
        let fewest_games = scheduled_games(&cell.case).unwrap_or(1);
        let filling = |trial: &Trial| (games_that_fill(trial).ceil() as u64).max(fewest_games);
        let first_games = scheduled_games(&cell.case).or(cell.trials.last().map(filling));
        let mut games = first_games.unwrap_or(timed.games).min(timed.games);
        let mut waits = WaitsByCause::default();
        let mut thread_time: Option<ThreadTime> = None;
        let wants_a_timeline = self.most_contended == Some(plan.case_of(cell.case));
        let timed_trials = cell.trials.len() + 1;
        let mut trials = Vec::new();
        loop {
            // A load's waits are seen only when they are sampled.
            let trial = TrialPlan { games, sample: timed.sample.div_ceil(2), ..timed };
            let trial = TrialJob(cell_spec(plan, &cell.strategy, cell.case), trial);
            let seen = runner.workers.run(&WatchJob { trial, wants_a_timeline, most_spans })?;
            waits.add(&seen.waits);
            thread_time =
                thread_time.into_iter().chain(seen.trial.thread_time).reduce(|sum, more| sum + more);
            games = filling(&seen.trial).min(games.saturating_mul(MOST_GROWTH));
            trials.push(seen);
            let has_ticks = thread_time.into_iter().chain(cell.thread_time()).any(|time| time.ticks_ns() > 0);
            let is_enough = waits.count() >= WAITS_WANTED && (has_ticks || thread_time.is_none());
            let spent_ns: u64 = trials.iter().map(|seen| seen.trial.wall_ns).sum();
            if is_enough && trials.len() >= FEWEST_TRIALS.min(timed_trials)
                || spent_ns >= LONGEST_NS
                || trials.len() >= MOST_TRIALS.min(2 * timed_trials)
            {
                break;
            }
        }
        let shown = likest(trials, cell);
        let why = cell.why.get_or_insert_default();
        why.set_tail(&waits, thread_time);
        why.timeline = shown.timeline;
        if let Some(trace) = self.trace.as_mut().filter(|_| most_spans > 0) {
            trace.insert((cell.case, cell.strategy.clone()), shown.tracks);
        }
        Ok(())
    }
}

/// Of one watched trial or more, the one that switched threads about as often as the cell's typical timed trial. A
/// wait can tip from yielding to sleeping for a whole trial, and a picture of the rarer kind would mislead.
fn likest(trials: Vec<WatchedTrial>, cell: &Cell) -> WatchedTrial {
    let typical = median(Figure::Switches.logs(&cell.trials));
    let longest_ns = trials.iter().map(|seen| seen.trial.wall_ns).max().unwrap_or(0);
    let distance = |seen: &WatchedTrial| {
        let switches =
            Figure::Switches.log(&seen.trial).zip(typical).map(|(log, typical)| (log - typical).abs());
        (seen.trial.wall_ns < longest_ns / 4, switches.map(f64::to_bits))
    };
    trials.into_iter().min_by_key(distance).expect("a cell is watched at least once")
}

/// Why this strategy's waits cannot be watched here, if they cannot.
fn obstacle(cell: &Cell) -> Option<&'static str> {
    if cell.case.game == Game::ONESHOT {
        Some("its one thread never waits")
    } else if Callers::of(&cell.strategy) != Callers::Threads {
        Some("a task moves between threads, so the system cannot tell what one of its waits was doing")
    } else if os::thread_switches().is_none() {
        Some("this system does not count each thread's context switches, as Linux does")
    } else {
        None
    }
}
