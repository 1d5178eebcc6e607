//! A session is one worker whose threads are traced. Its last thread is the conductor, which opens and drops the queue.

use std::{sync::atomic::AtomicBool, time::Instant};

use croupier_core::{
    threads::is_interrupted,
    worker::{Job, JobError, LoneWorker},
};

use super::{
    Explorer, StepError,
    machine::{Alertness, Machine, Pace, Stop},
};
use crate::{
    AuditedQueue,
    marks::{Mark, MarkKind},
};

/// A thread that runs alone is given up on after this many turns, of which this many may be whole ticks.
const MOST_TURNS_ALONE: usize = 2_000;
const MOST_TICKS_ALONE: usize = 100;
/// Once a thread has taken this many turns alone, this much time passes in each, in case it waits for the clock.
pub const UNHURRIED_TURNS: usize = 300;
pub const HURRIED_TURN_NS: u64 = 10_000_000;
/// This much time passes between two plays, so that nothing which a crate remembers of the last is still recent.
const BETWEEN_PLAYS_NS: u64 = 10_000_000_000;

/// How a thread would have ended its process, such as `died of SIGSEGV`.
pub struct Crash(pub String);

/// The machine comes first, since it must be dropped before the worker can be reaped.
pub struct Session<'a> {
    pub machine: Machine,
    worker: LoneWorker<'a>,
    interrupt: &'a AtomicBool,
    /// The session is given up then.
    deadline: Instant,
    pub conductor: usize,
    /// An item that outlives its channel does not end the session.
    pub ignores_leaks: bool,
}

impl From<JobError> for StepError {
    fn from(error: JobError) -> StepError {
        if let JobError::Interrupted = error { StepError::Interrupted } else { StepError::GaveUp }
    }
}

impl<'a> Session<'a> {
    /// Starts a worker with a job that gives the ids of its threads, and brings each to its first `Idle`.
    pub fn start(
        &Explorer { launch, interrupt, .. }: &Explorer<'a>,
        job: &impl Job<AuditedQueue, Reply = Vec<u32>>,
        cpu: Option<usize>,
        deadline: Instant,
    ) -> Result<Session<'a>, StepError> {
        let (mut worker, introduction) = LoneWorker::start::<AuditedQueue>(launch, interrupt)?;
        let threads = worker.run(job, deadline)?;
        let machine = Machine::attach(worker.id(), &threads, introduction.own_threads, cpu)?;
        let mut session = Session {
            machine,
            worker,
            interrupt,
            deadline,
            conductor: threads.len() - 1,
            ignores_leaks: true,
        };
        session.machine.check_for_own_threads()?;
        for thread in 0..threads.len() {
            // The first mark only ends its wait for a tracer.
            for _ in 0..2 {
                session.run_alone(thread)?.map_err(|_| StepError::GaveUp)?;
            }
        }
        Ok(session)
    }

    pub fn ask<J: Job<AuditedQueue>>(&mut self, job: &J) -> Result<J::Reply, StepError> {
        Ok(self.worker.run(job, self.deadline)?)
    }

    /// Gives `thread` one turn.
    pub fn run(&mut self, thread: usize, pace: Pace) -> Result<Stop, StepError> {
        if Instant::now() < self.deadline { self.machine.run(thread, pace) } else { Err(StepError::GaveUp) }
    }

    pub fn check_interrupt(&self) -> Result<(), StepError> {
        if is_interrupted(self.interrupt) { Err(StepError::Interrupted) } else { Ok(()) }
    }

    /// Gives an idle thread a command, and runs it until it is idle again.
    pub fn command(&mut self, thread: usize, command: u32) -> Result<Result<Mark, Crash>, StepError> {
        if thread == self.conductor {
            self.check_interrupt()?;
            self.machine.pass_time(BETWEEN_PLAYS_NS);
        }
        self.machine.answer(thread, command);
        self.run_alone(thread)
    }

    /// Runs a thread until it is idle.
    pub fn run_alone(&mut self, thread: usize) -> Result<Result<Mark, Crash>, StepError> {
        let mut ticks = 0;
        for turn in 0..MOST_TURNS_ALONE {
            self.machine.pass_time(if turn < UNHURRIED_TURNS { 0 } else { HURRIED_TURN_NS });
            match self.run(thread, Pace::Free)? {
                Stop::Marked(mark) if mark.kind == MarkKind::Idle => return Ok(Ok(mark)),
                Stop::Crashed(how) => return Ok(Err(Crash(how))),
                Stop::Spun => ticks += 1,
                _ => {}
            }
            if ticks == MOST_TICKS_ALONE || self.machine.alertness(thread) == Alertness::Asleep {
                break;
            }
        }
        Err(StepError::GaveUp)
    }
}
