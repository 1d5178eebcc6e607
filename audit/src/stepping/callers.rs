//! A caller is a traced thread that makes one `try_` call at a time, whenever the tracer says. Both sides are here.

use croupier_core::adapter::Pending;
use std::task::{self, Waker};
use std::{
    hint::black_box,
    sync::Mutex,
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::{End, Layout, Shape, Tracked},
    sync::unpoisoned,
    worker::{Context, Job, JobError},
};
use serde::{Deserialize, Serialize};

use super::{
    Explorer, StepError,
    machine::{Alertness, Pace, Recording, Stop},
    session::{HURRIED_TURN_NS, Session, UNHURRIED_TURNS},
    stage::{TIME_LIMIT, start_threads},
};
use crate::{
    AuditedQueue,
    interleaving::Point,
    marks::{Mark, MarkKind, ended_if_recorded},
};

// A caller's commands. The conductor's is one more than the count of earlier items to open a queue with.
const CALL: u32 = 1;
const RECORDED_CALL: u32 = 2;
const TAKE_AN_END: u32 = 3;
const DROP_THE_END: u32 = 4;
const ASK_IF_IT_REFUSES: u32 = 5;
const POLL: u32 = 6;

/// A call that yields or naps this often, or runs for this many timer ticks more than twice the slowest that
/// has returned, is held up.
const MOST_POLLS: usize = 1_000;
const MOST_TICKS: usize = 40;
/// A call is recorded for only this many turns, which show where it waits.
const RECORDED_TURNS: usize = 12;
/// A future is polled up to this often, and followed for this many turns.
const POLLS_OF_A_FUTURE: usize = 16;
const TURNS_OF_A_FUTURE: usize = 100;

/// Starts a caller for each end of a shape, senders first, and then the conductor.
#[derive(Serialize, Deserialize)]
pub struct CallersJob {
    flavour: usize,
    senders: usize,
    receivers: usize,
    capacity: Option<usize>,
}

impl Job<AuditedQueue> for CallersJob {
    const NAME: &'static str = "Callers";
    type Reply = Vec<u32>;

    fn time_limit(&self) -> Duration {
        TIME_LIMIT
    }

    fn run(&self, context: &mut Context<AuditedQueue>) -> Result<Vec<u32>, JobError> {
        let queue = context.subject.flavour(self.flavour)?.clone();
        let layout = Layout::one_way(Shape::new(self.senders, self.receivers, self.capacity));
        let handles = Mutex::new(None);
        start_threads(layout.threads() + 1, move |thread| {
            let mut end: Option<Box<End>> = None;
            let mut has_succeeded = false;
            let is_a_sender = layout.senders.contains(&thread);
            while let Some(command) = Mark::of(MarkKind::Idle, has_succeeded).send() {
                match (command, end.as_deref_mut()) {
                    _ if thread == layout.threads() => {
                        *unpoisoned(handles.lock()) = (queue.open)(&layout, command - 1).ok()
                    }
                    (CALL | RECORDED_CALL, Some(end)) if is_a_sender => {
                        let item = Tracked::bare(1);
                        has_succeeded = black_box(ended_if_recorded(command == RECORDED_CALL, || {
                            (queue.try_send)(end, item)
                        }))
                        .is_ok();
                    }
                    (CALL | RECORDED_CALL, Some(end)) => {
                        has_succeeded =
                            black_box(ended_if_recorded(command == RECORDED_CALL, || (queue.try_recv)(end)))
                                .is_ok();
                    }
                    (POLL, Some(end)) => match queue.futures {
                        Some(calls) if is_a_sender => poll_often((calls.send)(end, Tracked::bare(1))),
                        Some(calls) => poll_often((calls.recv)(end)),
                        None => {}
                    },
                    (ASK_IF_IT_REFUSES, Some(end)) => has_succeeded = (queue.refuses_when_full)(end),
                    (TAKE_AN_END, _) => {
                        end = unpoisoned(handles.lock()).as_ref().map(|handles| handles(thread))
                    }
                    _ => end = None,
                }
            }
        })
    }
}

fn poll_often<T>(mut future: Pending<T>) {
    let mut is_pending =
        |_: &usize| future.as_mut().poll(&mut task::Context::from_waker(Waker::noop())).is_pending();
    (0..POLLS_OF_A_FUTURE).take_while(&mut is_pending).for_each(drop);
}

/// What came of one call.
#[derive(Clone, Copy, PartialEq)]
pub enum CallEnd {
    Succeeded,
    Refused,
    /// It reached the point at which it was to be stopped.
    Stopped,
    Spins,
    Sleeps,
}

impl CallEnd {
    /// Whether a call that nothing held up has succeeded. If it did not even return, the test cannot go on.
    pub fn returned(self) -> Result<bool, StepError> {
        match self {
            CallEnd::Succeeded | CallEnd::Refused => Ok(self == CallEnd::Succeeded),
            _ => Err(StepError::GaveUp),
        }
    }
}

/// The tracer's side.
pub struct Callers<'a> {
    session: Session<'a>,
    has_ends: bool,
    /// The most timer ticks in a call that returned.
    slowest: usize,
    /// A call that was recorded went on for long after its recording had ended.
    pub has_unrecorded_parts: bool,
}

impl<'a> Callers<'a> {
    pub fn start(
        explorer: &Explorer<'a>,
        flavour: usize,
        shape: Shape,
        cpu: Option<usize>,
        deadline: Instant,
    ) -> Result<Callers<'a>, StepError> {
        let Shape { senders, receivers, capacity, .. } = shape;
        let job = CallersJob { flavour, senders, receivers, capacity };
        Ok(Callers {
            session: Session::start(explorer, &job, cpu, deadline)?,
            has_ends: false,
            slowest: 0,
            has_unrecorded_parts: false,
        })
    }

    /// Drops the last queue, and gives each caller its end of a new one that `earlier` items have gone through.
    pub fn open(&mut self, earlier: u32) -> Result<(), StepError> {
        let conductor = self.session.conductor;
        let callers = |command| (0..conductor).map(move |caller| (caller, command));
        let drops = callers(DROP_THE_END).filter(|_| self.has_ends);
        let commands: Vec<_> = drops.chain([(conductor, earlier + 1)]).chain(callers(TAKE_AN_END)).collect();
        self.has_ends = true;
        commands.into_iter().try_for_each(|(thread, command)| {
            self.session.command(thread, command)?.map(drop).map_err(|_| StepError::GaveUp)
        })
    }

    /// Whether the open queue may be offered more than its capacity.
    pub fn refuses_when_full(&mut self) -> Result<bool, StepError> {
        self.session.command(0, ASK_IF_IT_REFUSES)?.map(|mark| mark.flag).map_err(|_| StepError::GaveUp)
    }

    pub fn call(&mut self, caller: usize) -> Result<CallEnd, StepError> {
        self.session.machine.answer(caller, CALL);
        self.follow(caller, None, None)
    }

    /// Adds a recording for each of the call's first turns.
    pub fn record(&mut self, caller: usize, turns: &mut Vec<Recording>) -> Result<CallEnd, StepError> {
        self.session.machine.answer(caller, RECORDED_CALL);
        self.follow(caller, None, Some(turns))
    }

    /// Begins a call, and stops it at a point of one of its turns.
    pub fn stop(&mut self, caller: usize, turn: usize, at: Point) -> Result<CallEnd, StepError> {
        self.session.machine.answer(caller, CALL);
        self.follow(caller, Some((turn, at)), None)
    }

    /// Has a caller poll a future, and follows it until it naps. One that `Spins` here may also be waiting for a lock.
    pub fn poll(&mut self, caller: usize) -> Result<CallEnd, StepError> {
        self.session.machine.answer(caller, POLL);
        for _ in 0..TURNS_OF_A_FUTURE {
            match self.session.run(caller, Pace::Free)? {
                Stop::Marked(_) => return Ok(CallEnd::Succeeded),
                Stop::Slept if self.session.machine.alertness(caller) != Alertness::Asleep => {
                    return Ok(CallEnd::Sleeps);
                }
                Stop::Crashed(_) => return Err(StepError::GaveUp),
                Stop::Slept | Stop::Spun => break,
                _ => {}
            }
        }
        Ok(CallEnd::Spins)
    }

    /// Lets a call that was stopped finish.
    pub fn release(&mut self, caller: usize) -> Result<(), StepError> {
        self.session.run_alone(caller)?.map(drop).map_err(|_| StepError::GaveUp)
    }

    pub fn check_for_own_threads(&self) -> Result<(), StepError> {
        self.session.machine.check_for_own_threads()
    }

    fn follow(
        &mut self,
        caller: usize,
        stop: Option<(usize, Point)>,
        mut recordings: Option<&mut Vec<Recording>>,
    ) -> Result<CallEnd, StepError> {
        let (mut ticks, mut has_napped) = (0, false);
        for turn in 0..MOST_POLLS {
            self.session.machine.pass_time(if turn < UNHURRIED_TURNS { 0 } else { HURRIED_TURN_NS });
            let mut recording = Recording::default();
            let is_recorded = recordings.is_some() && turn < RECORDED_TURNS && ticks == 0;
            let pace = match stop {
                Some((stopped_turn, at)) if stopped_turn == turn => Pace::Until(at),
                _ if is_recorded => Pace::Recorded(&mut recording),
                _ => Pace::Free,
            };
            let stop = self.session.run(caller, pace)?;
            recordings
                .iter_mut()
                .filter(|_| is_recorded)
                .for_each(|turns| turns.push(std::mem::take(&mut recording)));
            match stop {
                Stop::Marked(mark) => {
                    self.slowest = self.slowest.max(ticks);
                    self.has_unrecorded_parts |=
                        recordings.is_some() && (turn >= RECORDED_TURNS || ticks > 1);
                    return Ok(if mark.flag { CallEnd::Succeeded } else { CallEnd::Refused });
                }
                Stop::Reached => return Ok(CallEnd::Stopped),
                Stop::Slept if self.session.machine.alertness(caller) == Alertness::Asleep => {
                    return Ok(CallEnd::Sleeps);
                }
                // A sleep that ends by itself may be no wait for another thread.
                Stop::Slept => has_napped = true,
                Stop::Crashed(_) => return Err(StepError::GaveUp),
                Stop::Spun if ticks == MOST_TICKS + 2 * self.slowest => break,
                Stop::Spun => ticks += 1,
                Stop::Polled | Stop::Called => {}
            }
        }
        Ok(if has_napped { CallEnd::Sleeps } else { CallEnd::Spins })
    }
}
