//! Plays every schedule of a scenario, up to a number of preemptions.

use std::{collections::VecDeque, sync::Mutex, time::Instant};

use croupier_core::sync::unpoisoned;

use super::{
    Explorer, Replay, StepError,
    machine::{Machine, Stop},
    parallel,
    replay::conclude,
    scheduler::{self, Ending, Turn},
    session::Session,
};
use crate::{
    finding::{Fault, FaultKind, Note, Notes},
    interleaving::Decision,
    marks::MarkKind,
    scenario::Scenario,
};

/// In a long run of polls, only this many turns at each end are recorded.
const POLLS_AT_EACH_END: usize = 3;
/// A crash may come some schedules after its cause, so this many are played again, each in a new worker.
const SUSPECTS: usize = 4;
/// Stepping ends after this many faults that were not confirmed, or this many workers in a row that played nothing.
const MOST_FAILURES: u64 = 4;

/// What has been stepped.
#[derive(Clone, Default)]
pub struct Coverage {
    pub schedules: u64,
    pub scenarios: u64,
    /// The scenarios of which every schedule was played, with up to as many preemptions as the index.
    pub complete: Vec<u64>,
    pub notes: Notes,
    unconfirmed: u64,
    lost_in_a_row: u64,
    /// Why stepping ended early or never began, to complete "because".
    pub obstacle: Option<String>,
}

/// A flavour, a scenario, and the most preemptions to play it with.
pub type Task = (usize, Scenario, usize);

/// A schedule that is yet to be played, with the preemptions that those after it may add.
struct Branch {
    decisions: Vec<Decision>,
    preemptions_left: usize,
}

impl Explorer<'_> {
    /// Why nothing can be stepped, if that is known without trying.
    pub fn obstacle(has_workers: bool) -> Option<&'static str> {
        Machine::OBSTACLE
            .or((!has_workers).then_some("that needs worker processes, and the queue ran in this one"))
    }

    /// Explores `tasks` until they or the time run out, or one shows a fault that `is_wanted`.
    pub fn explore(
        &self,
        tasks: &mut (dyn Iterator<Item = Task> + Send),
        deadline: Instant,
        is_wanted: &(dyn Fn(FaultKind) -> bool + Sync),
        coverage: &mut Coverage,
    ) -> Result<Vec<(usize, Scenario, Fault)>, StepError> {
        let coverage = Mutex::new(coverage);
        let outcome = Mutex::new(Ok(Vec::new()));
        parallel::for_each(tasks, &|task: Task, cpu| {
            let explored = self.explore_one(&task, cpu, deadline, is_wanted, &coverage);
            let mut outcome = unpoisoned(outcome.lock());
            match (explored, &mut *outcome) {
                (Ok(Some(fault)), Ok(found)) => found.push((task.0, task.1, fault)),
                (Err(StepError::Unsupported(reason)), _) => {
                    unpoisoned(coverage.lock()).obstacle = Some(reason)
                }
                (Err(StepError::Interrupted), outcome) => *outcome = Err(StepError::Interrupted),
                _ => return Instant::now() < deadline,
            }
            false
        });
        unpoisoned(outcome.into_inner())
    }

    /// Plays every schedule of a replay's scenario with as many preemptions, for a build that cannot follow its addresses.
    pub fn explore_like(&self, replay: &Replay, coverage: &mut Coverage) -> Result<Option<Fault>, StepError> {
        let preemptions =
            replay.decisions.iter().filter(|decision| matches!(decision, Decision::Stop { .. })).count();
        let task = (replay.flavour, replay.scenario.clone(), preemptions);
        let fault = self.explore(&mut std::iter::once(task), self.last_moment, &|_| true, coverage)?.pop();
        match (fault, coverage.obstacle.clone()) {
            (None, Some(obstacle)) => Err(StepError::Unsupported(obstacle)),
            (None, None) if coverage.complete.is_empty() => Err(StepError::GaveUp),
            (fault, _) => Ok(fault.map(|(.., fault)| fault)),
        }
    }

    fn explore_one(
        &self,
        (flavour, scenario, preemptions): &Task,
        cpu: Option<usize>,
        deadline: Instant,
        is_wanted: &(dyn Fn(FaultKind) -> bool + Sync),
        coverage: &Mutex<&mut Coverage>,
    ) -> Result<Option<Fault>, StepError> {
        let mut recent = VecDeque::from([Vec::new()]);
        let mut schedules = 0;
        let mut has_followed_all = true;
        let mut walk = || {
            let (mut session, (_, mut ending)) = self.warmed_up(*flavour, scenario, cpu)?;
            // Telling a leak from a late drop costs a worker, which real threads can better afford.
            session.ignores_leaks =
                !is_wanted(FaultKind::Leaked) || unpoisoned(coverage.lock()).notes.contains(Note::LateDrops);
            let mut branches = vec![Branch { decisions: Vec::new(), preemptions_left: *preemptions }];
            while ending == Ending::Sound
                && Instant::now() < deadline
                && let Some(branch) = branches.pop()
            {
                recent.truncate(SUSPECTS - 1);
                recent.push_front(branch.decisions.clone());
                let turns;
                (turns, ending) =
                    play_and_record(&mut session, &branch.decisions, branch.preemptions_left > 0)?;
                schedules += 1;
                has_followed_all &= scheduler::has_followed(&branch.decisions, &turns);
                branches.extend(departures(scenario, &branch, &turns).into_iter().rev());
            }
            Ok::<_, StepError>((
                branches.is_empty() && ending == Ending::Sound && has_followed_all,
                conclude(&mut session, ending)?,
            ))
        };
        // Its worker is then gone, and this thread still free to start others that see every CPU.
        let walked = parallel::on_a_new_thread(&mut walk).unwrap_or(Err(StepError::GaveUp));
        let is_lost = schedules == 0 && matches!(walked, Err(StepError::GaveUp));
        unpoisoned(coverage.lock()).count_worker(schedules, is_lost)?;
        let (is_complete, (fault, notes)) = walked?;
        unpoisoned(coverage.lock()).count(is_complete.then_some(*preemptions), notes);
        let Some(kind) = fault.map(|fault| fault.kind).filter(|&kind| is_wanted(kind)) else {
            return Ok(None);
        };
        for decisions in recent.iter().take(if kind == FaultKind::Crash { SUSPECTS } else { 1 }) {
            match self.confirm(*flavour, scenario, decisions) {
                Ok(Some(fault)) if is_wanted(fault.kind) => return Ok(Some(fault)),
                Ok(_) | Err(StepError::GaveUp) => {}
                Err(error) => return Err(error),
            }
        }
        let mut coverage = unpoisoned(coverage.lock());
        coverage.unconfirmed += 1;
        if coverage.unconfirmed >= MOST_FAILURES {
            let reason = "its schedules took too long, or did not play the same way twice";
            return Err(StepError::Unsupported(reason.into()));
        }
        Ok(None)
    }
}

impl Coverage {
    pub fn of_one_schedule() -> Coverage {
        Coverage { schedules: 1, scenarios: 1, ..Coverage::default() }
    }

    fn count_worker(&mut self, schedules: u64, is_lost: bool) -> Result<(), StepError> {
        self.schedules += schedules;
        self.lost_in_a_row = if is_lost { self.lost_in_a_row + 1 } else { 0 };
        if self.lost_in_a_row >= MOST_FAILURES {
            return Err(StepError::Unsupported(
                "its workers kept running out of time, or crashing, before a schedule had been played".into(),
            ));
        }
        Ok(())
    }

    fn count(&mut self, complete_with: Option<usize>, notes: Notes) {
        self.scenarios += 1;
        self.notes.extend(&notes);
        if let Some(preemptions) = complete_with {
            self.complete.resize(self.complete.len().max(preemptions + 1), 0);
            self.complete[preemptions] += 1;
        }
    }
}

/// Plays a schedule. If it `may_preempt` further, it is played again to record the turns where that could happen.
fn play_and_record(
    session: &mut Session,
    decisions: &[Decision],
    may_preempt: bool,
) -> Result<(Vec<Turn>, Ending), StepError> {
    let (turns, ending) = scheduler::play(session, decisions, None)?;
    if !may_preempt || ending != Ending::Sound {
        return Ok((turns, ending));
    }
    let polls = |turn: usize| turns.get(turn).is_some_and(|turn| turn.stop == Stop::Polled);
    let is_amid_polls = |turn: usize| {
        turn >= POLLS_AT_EACH_END && (turn - POLLS_AT_EACH_END..turn + POLLS_AT_EACH_END).all(polls)
    };
    // A thread's first turn ends before it enters the queue.
    let is_in_the_queue = |turn: usize| {
        let last = turns[..turn].iter().rfind(|earlier| earlier.thread == turns[turn].thread);
        last.is_some_and(|last| !matches!(last.stop, Stop::Marked(mark) if mark.kind != MarkKind::Begin))
    };
    let first = decisions.last().map_or(0, Decision::turn);
    let records = |turn: usize| {
        (first..turns.len()).contains(&turn)
            && !turns[turn].others.is_empty()
            && is_in_the_queue(turn)
            && !is_amid_polls(turn)
    };
    scheduler::play(session, decisions, Some(&records))
}

/// The schedules that follow `branch` and then depart from it once. Those with a further preemption come first, since they need no recording.
fn departures(scenario: &Scenario, branch: &Branch, turns: &[Turn]) -> Vec<Branch> {
    let last = branch.decisions.last().map(Decision::turn);
    let with = |more: &[Decision], preemptions| Branch {
        decisions: [&branch.decisions, more].concat(),
        preemptions_left: branch.preemptions_left - preemptions,
    };
    let (mut free, mut preempting) = (Vec::new(), Vec::new());
    for (number, turn) in turns.iter().enumerate().skip(last.unwrap_or(0)) {
        // Two clients with one script that have yet to begin are interchangeable.
        let is_new = |thread: usize| turns[..number].iter().all(|turn| turn.thread != thread);
        let are_alike =
            |a: usize, b: usize| is_new(a) && is_new(b) && scenario.clients[a] == scenario.clients[b];
        let mut others = turn.others.clone();
        others.dedup_by(|a, b| are_alike(*a, *b));
        if turn.is_a_free_choice && Some(number) != last {
            let others = others.iter().filter(|&&other| !are_alike(other, turn.thread));
            free.extend(others.map(|&thread| with(&[Decision::Give { turn: number, thread }], 0)));
        }
        for (&at, &thread) in turn.accesses.iter().flat_map(|at| others.iter().map(move |other| (at, other)))
        {
            preempting.push(with(
                &[Decision::Stop { turn: number, at }, Decision::Give { turn: number + 1, thread }],
                1,
            ));
        }
    }
    preempting.extend(free);
    preempting
}
