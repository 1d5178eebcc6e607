//! Plays one schedule in a new worker: to confirm a fault and tell its story, or for `--replay`.

use croupier_core::os;

use super::{
    Explorer, Replay, StageJob, StageReportJob, StepError,
    moments::{moments, waiting_turns},
    parallel,
    scheduler::{self, Ending, Turn},
    session::Session,
};
use crate::{
    finding::{Fault, FaultKind, Notes},
    interleaving::{Decision, Interleaving},
    play::stepped::OPEN,
    scenario::Scenario,
};

/// One schedule of one scenario.
#[derive(Clone, Copy)]
struct Play<'a> {
    flavour: usize,
    scenario: &'a Scenario,
    decisions: &'a [Decision],
}

struct Outcome {
    fault: Option<Fault>,
    turns: Vec<Turn>,
    /// Those that were played, which is none if the warm-up already failed.
    decisions: Vec<Decision>,
    /// It hung with a thread that could still run, so it may only be slow.
    may_be_slow: bool,
}

impl Explorer<'_> {
    /// Starts a session, and plays the default schedule once so that whatever a crate sets up on first use is done.
    pub(super) fn warmed_up(
        &self,
        flavour: usize,
        scenario: &Scenario,
        cpu: Option<usize>,
    ) -> Result<(Session<'_>, (Vec<Turn>, Ending)), StepError> {
        let job = StageJob { flavour, scenario: scenario.clone(), order: self.order };
        let mut session = Session::start(self, &job, cpu, self.last_moment)?;
        let played = match session.command(session.conductor, OPEN)? {
            Ok(mark) if !mark.flag => scheduler::play(&mut session, &[], None)?,
            // Real threads will meet whatever is wrong with opening it.
            _ => return Err(StepError::GaveUp),
        };
        session.ignores_leaks = false;
        Ok((session, played))
    }

    /// Plays a saved schedule. It is no pass if the threads did not keep to it.
    pub fn replay(&self, replay: &Replay) -> Result<Option<Fault>, StepError> {
        let play = Play { flavour: replay.flavour, scenario: &replay.scenario, decisions: &replay.decisions };
        let first = self.judge(play, &[])?;
        if first.fault.is_none() && scheduler::has_followed(play.decisions, &first.turns) {
            return Ok(None);
        }
        let reason =
            "the queue took another path than when it was recorded, as it may with other CPUs or settings";
        self.with_its_story(play, first)?.map(Some).ok_or(StepError::Unsupported(reason.into()))
    }

    /// Gives the fault of a schedule, if it shows in two new workers and is not a wait that ends after all.
    pub(super) fn confirm(
        &self,
        flavour: usize,
        scenario: &Scenario,
        decisions: &[Decision],
    ) -> Result<Option<Fault>, StepError> {
        let play = Play { flavour, scenario, decisions };
        let first = self.judge(play, &[])?;
        let ends_after_all = |session: &mut Session, _, _, ending| match ending {
            Ending::Hang(hang) => hang.ends_in_overtime(session, self.patience),
            _ => Ok(true),
        };
        if first.may_be_slow && self.in_a_new_worker(play, &[], ends_after_all)? {
            return Ok(None);
        }
        self.with_its_story(play, first)
    }

    /// Plays a schedule that failed again, and records the turns that tell where each thread waited.
    fn with_its_story(&self, play: Play, first: Outcome) -> Result<Option<Fault>, StepError> {
        let Some(kind) = first.fault.map(|fault| fault.kind) else { return Ok(None) };
        let Outcome { fault, turns, decisions, .. } = self.judge(play, &waiting_turns(&first.turns))?;
        Ok(fault.filter(|fault| fault.kind == kind).map(|fault| {
            let moments = moments(&turns, &decisions);
            Fault { interleaving: Some(Box::new(Interleaving { decisions, moments })), ..fault }
        }))
    }

    fn judge(&self, play: Play, recorded_turns: &[usize]) -> Result<Outcome, StepError> {
        self.in_a_new_worker(play, recorded_turns, |session, decisions, turns, ending| {
            let may_be_slow = matches!(&ending, Ending::Hang(hang) if !hang.wakeful(session).is_empty());
            Ok(Outcome { fault: conclude(session, ending)?.0, turns, decisions, may_be_slow })
        })
    }

    /// Plays a schedule, and passes `then` the session, the decisions that were played, and what came of them.
    fn in_a_new_worker<R: Send>(
        &self,
        Play { flavour, scenario, decisions }: Play,
        recorded_turns: &[usize],
        then: impl FnOnce(&mut Session, Vec<Decision>, Vec<Turn>, Ending) -> Result<R, StepError> + Send,
    ) -> Result<R, StepError> {
        let play = || {
            let (mut session, (turns, ending)) = self.warmed_up(flavour, scenario, os::current_cpu())?;
            if ending != Ending::Sound {
                return then(&mut session, Vec::new(), turns, ending);
            }
            let records = |turn| recorded_turns.contains(&turn);
            let (turns, ending) = scheduler::play(&mut session, decisions, Some(&records))?;
            then(&mut session, decisions.into(), turns, ending)
        };
        parallel::on_a_new_thread(play).unwrap_or(Err(StepError::GaveUp))
    }
}

/// Asks the worker what has come of its scenario.
pub fn conclude(session: &mut Session, ending: Ending) -> Result<(Option<Fault>, Notes), StepError> {
    let retrying_in_a_hang = match ending {
        Ending::Crash(how) => {
            let fault = Fault::new(FaultKind::Crash, &format!("The process {how}."), "No crash.", &[]);
            return Ok((Some(fault), Notes::default()));
        }
        Ending::Hang(hang) => Some(hang.retrying),
        Ending::Sound | Ending::Fault => None,
    };
    let summary = session.ask(&StageReportJob { retrying_in_a_hang })?;
    Ok((summary.fault, summary.notes))
}
