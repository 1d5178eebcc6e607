//! Plays one schedule of a staged scenario, and proves a hang when no thread can go on.

use std::time::{Duration, Instant};

use super::{
    StepError,
    machine::{Alertness, Pace, Recording, Stop},
    session::{Crash, Session},
};
use crate::{
    interleaving::{Decision, Point},
    marks::{GO, Mark, MarkKind, RECORDED},
    play::stepped::{CONCLUDE, CONCLUDE_IGNORING_LEAKS},
};

/// A thread may yield or read the clock this often in a row before another is run, so that it can reach its sleep.
/// Once it has used all those up, it gets only a few more each time.
const FIRST_POLLS: usize = 300;
const LATER_POLLS: usize = 12;
/// A thread that has waited this often, with no call ending meanwhile, seems to wait for ever. A whole tick counts as several.
const MOST_WAITS: usize = 25;
const WAITS_IN_A_TICK: usize = 4;
const WAIT_NS: u64 = 100_000_000;
const MOST_TURNS: usize = 20_000;
/// Before such a wait is reported, it gets this many more turns, or about half a second of spinning.
const OVERTIME_TURNS: usize = 10_000;
const TURNS_IN_A_TICK: usize = 150;

/// One turn as it was played.
pub struct Turn {
    pub thread: usize,
    /// The other threads that had something to do as it began.
    pub others: Vec<usize>,
    /// The thread before it had stopped by itself, so giving it to one of `others` would have been no preemption.
    pub is_a_free_choice: bool,
    pub accesses: Vec<Point>,
    pub stop: Stop,
}

/// How a schedule ended. Only after `Sound` can the session play another.
#[derive(PartialEq)]
pub enum Ending {
    Sound,
    /// The worker has a fault to report, or an item that it has yet to see dropped.
    Fault,
    Hang(Hang),
    Crash(String),
}

/// The state in which no call has ended for many turns.
#[derive(PartialEq)]
pub struct Hang {
    /// For each client, whether it was retrying outside the queue's code.
    pub retrying: Vec<bool>,
    unfinished: Vec<usize>,
    ticks: u16,
}

impl Hang {
    /// The unfinished threads that are not asleep for good. With none, the hang is proved.
    pub fn wakeful(&self, session: &Session) -> Vec<usize> {
        let is_wakeful = |&thread: &usize| session.machine.alertness(thread) != Alertness::Asleep;
        self.unfinished.iter().copied().filter(is_wakeful).collect()
    }

    /// Runs the wakeful threads for much longer, in turn, and tells whether they were only slow. One that computes gets
    /// `patience` at least, as it would on real threads.
    pub fn ends_in_overtime(&self, session: &mut Session, patience: Duration) -> Result<bool, StepError> {
        let began = Instant::now();
        let (mut turns, mut computes) = (0, false);
        while (turns < OVERTIME_TURNS || computes && began.elapsed() < patience)
            && !self.wakeful(session).is_empty()
        {
            session.check_interrupt()?;
            for thread in self.wakeful(session) {
                turns += match session.run(thread, Pace::Free)? {
                    Stop::Marked(mark) if mark.ticks != self.ticks || mark.kind == MarkKind::Idle => {
                        return Ok(true);
                    }
                    Stop::Crashed(_) => return Ok(true),
                    Stop::Spun => {
                        computes = true;
                        TURNS_IN_A_TICK
                    }
                    _ => 1,
                };
            }
        }
        Ok(false)
    }
}

/// What the scheduler knows of one client's thread.
#[derive(Clone, Default)]
struct Client {
    has_ended: bool,
    polls: usize,
    /// How often it has waited in vain since any call last ended.
    waits: usize,
    is_paused: bool,
}

/// Plays the open iteration under `decisions`, which are in order. `records` says which turns to record, if any.
pub fn play(
    session: &mut Session,
    decisions: &[Decision],
    records: Option<&dyn Fn(usize) -> bool>,
) -> Result<(Vec<Turn>, Ending), StepError> {
    let mut scheduler = Scheduler {
        clients: vec![Client::default(); session.conductor],
        session,
        turns: Vec::new(),
        ticks: 0,
        is_recorded: records.is_some(),
    };
    let mut running = None;
    for number in 0..MOST_TURNS {
        let decided = || decisions.iter().filter(|decision| decision.turn() == number);
        let given = decided().find_map(|decision| match *decision {
            Decision::Give { thread, .. } if scheduler.can_run(thread) => Some(thread),
            _ => None,
        });
        let Some(thread) = given.or(running).or_else(|| scheduler.next()) else { return scheduler.end() };
        let mut recording = Recording::default();
        let pace = match decided().next_back() {
            Some(&Decision::Stop { at, .. }) => Pace::Until(at),
            _ if records.is_some_and(|records| records(number)) => Pace::Recorded(&mut recording),
            _ => Pace::Free,
        };
        let others = (0..scheduler.clients.len())
            .filter(|&other| other != thread && scheduler.is_fresh(other))
            .collect();
        let last = scheduler.turns.last().map(|turn| (&turn.stop, scheduler.clients[turn.thread].waits));
        let is_a_free_choice = running.is_none()
            && last.is_none_or(|(stop, waits)| match stop {
                Stop::Reached => false,
                Stop::Spun => waits <= WAITS_IN_A_TICK,
                _ => waits <= 1,
            });
        let stop = scheduler.session.run(thread, pace)?;
        scheduler.turns.push(Turn {
            thread,
            others,
            is_a_free_choice,
            accesses: recording.accesses,
            stop: stop.clone(),
        });
        match stop {
            Stop::Crashed(how) => return Ok((scheduler.turns, Ending::Crash(how))),
            Stop::Marked(Mark { kind: MarkKind::Idle | MarkKind::Pause, flag: true, .. }) => {
                return Ok((scheduler.turns, Ending::Fault));
            }
            stop => running = scheduler.goes_on(thread, stop).then_some(thread),
        }
    }
    Err(StepError::GaveUp)
}

/// Whether every decision took effect. One does not if the queue's code has taken another path than when it was chosen.
pub fn has_followed(decisions: &[Decision], turns: &[Turn]) -> bool {
    decisions.iter().all(|decision| {
        turns.get(decision.turn()).is_some_and(|turn| match *decision {
            Decision::Give { thread, .. } => turn.thread == thread,
            Decision::Stop { .. } => turn.stop == Stop::Reached,
        })
    })
}

struct Scheduler<'a, 'b> {
    session: &'a mut Session<'b>,
    clients: Vec<Client>,
    turns: Vec<Turn>,
    /// The count of calls that have ended, as of the latest mark.
    ticks: u16,
    is_recorded: bool,
}

impl Scheduler<'_, '_> {
    fn can_run(&self, thread: usize) -> bool {
        self.clients.get(thread).is_some_and(|client| !client.has_ended && client.waits < MOST_WAITS)
            && self.session.machine.alertness(thread) != Alertness::Asleep
    }

    /// Whether it can run, and has waited at most once since the last call ended. A thread that waits may look again
    /// at any moment, and a timed sleep may run out.
    fn is_fresh(&self, thread: usize) -> bool {
        self.can_run(thread) && self.clients[thread].waits <= 1
    }

    /// The default choice: the thread that has waited least, and among those the next in order. A sleeper comes late.
    fn next(&self) -> Option<usize> {
        let (count, after) = (self.clients.len(), self.turns.last().map_or(0, |turn| turn.thread + 1));
        let in_order =
            (after..after + count).map(|thread| thread % count).filter(|&thread| self.can_run(thread));
        in_order.min_by_key(|&thread| match self.session.machine.alertness(thread) {
            Alertness::AsleepUntil(ns) => (self.clients[thread].waits + 1, ns),
            _ => (self.clients[thread].waits, 0),
        })
    }

    /// Takes note of how a turn ended. Tells whether the thread keeps its core.
    fn goes_on(&mut self, thread: usize, stop: Stop) -> bool {
        if let Stop::Marked(mark) = stop {
            if std::mem::replace(&mut self.ticks, mark.ticks) != mark.ticks {
                self.clients.iter_mut().for_each(|client| client.waits = 0);
            }
            self.session.machine.answer(thread, if self.is_recorded { RECORDED } else { GO });
        }
        let client = &mut self.clients[thread];
        let waits = match stop {
            Stop::Marked(Mark { kind: MarkKind::Idle, .. }) => {
                client.has_ended = true;
                return false;
            }
            Stop::Marked(Mark { kind: MarkKind::Pause, .. }) | Stop::Slept => 1,
            Stop::Marked(_) => {
                client.polls = 0;
                return true;
            }
            Stop::Reached => return false,
            Stop::Spun => WAITS_IN_A_TICK,
            _ => {
                client.polls += 1;
                if client.polls < FIRST_POLLS {
                    return true;
                }
                client.polls -= LATER_POLLS;
                1
            }
        };
        client.is_paused = matches!(stop, Stop::Marked(_));
        client.waits += waits;
        if client.waits > 2 {
            self.session.machine.pass_time(WAIT_NS);
        }
        false
    }

    /// No thread can run. If all have ended, the conductor drops the queue and judges.
    fn end(self) -> Result<(Vec<Turn>, Ending), StepError> {
        if !self.clients.iter().all(|client| client.has_ended) {
            self.session.machine.check_for_own_threads()?;
            let hang = Hang {
                retrying: self.clients.iter().map(|client| client.is_paused).collect(),
                unfinished: (0..self.clients.len())
                    .filter(|&thread| !self.clients[thread].has_ended)
                    .collect(),
                ticks: self.ticks,
            };
            return Ok((self.turns, Ending::Hang(hang)));
        }
        let command = if self.session.ignores_leaks { CONCLUDE_IGNORING_LEAKS } else { CONCLUDE };
        let ending = match self.session.command(self.session.conductor, command)? {
            Ok(mark) if mark.flag => {
                // An item that seems leaked may be dropped when a thread ends.
                self.session.machine.detach()?;
                Ending::Fault
            }
            Ok(_) => Ending::Sound,
            Err(Crash(how)) => Ending::Crash(how),
        };
        Ok((self.turns, ending))
    }
}
