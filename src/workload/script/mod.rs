//! Scripts, which are how a load says what its threads do. A script only chooses the next step, and
//! the step is then taken on a thread or in a task. So a load is written and compiled once, for both
//! and for every queue.

mod bursts;
#[cfg(feature = "tokio")]
pub mod tasks;

use std::time::Duration;

pub use bursts::{Bursts, Due};

use super::Case;
use crate::{
    measure::{Meter, MoveCounter, os},
    strategy::lane::{Inbox, Receiver, Run, Sender},
    threads::{Gate, ThreadError},
};

/// One thread's logic in a load.
pub trait Script: Send {
    /// `inbox` holds what the last step received, if it received anything.
    fn next(&mut self, inbox: &Inbox, meter: &mut Meter) -> Result<Step, ThreadError>;
}

/// What a script asks its thread to do next.
pub enum Step {
    /// Build the first item of the run that will be sent next, so that timing the send leaves that out.
    Prepare(Run),
    Send(Run),
    /// Wait for an item, and receive up to `most`.
    Recv {
        most: u64,
    },
    /// Wait for one item, and note when it came.
    RecvTimed,
    /// Do the case's work on this number.
    Work(u32),
    Sleep(Duration),
    Done,
}

/// A thread's script, with the counter on which the supervisor sees its receipts and its work.
pub struct Scripted<'a> {
    pub script: Box<dyn Script + 'a>,
    pub counter: &'a MoveCounter,
}

const HAS_THE_END: &str = "a script uses only the ends that its workload's layouts give it";

impl<'a> Scripted<'a> {
    fn inbox(&self, case: &Case, meter: &Meter) -> Inbox<'a> {
        Inbox::new(case.size().bytes(), meter.clock, self.counter)
    }

    /// The next step, with `inbox` made ready for it. This is the one look, in each run of items, at
    /// whether the trial has been called off.
    #[inline(always)]
    fn next(&mut self, inbox: &mut Inbox, gate: &Gate, meter: &mut Meter) -> Result<Step, ThreadError> {
        if gate.is_closed() {
            return Err(ThreadError::Closed);
        }
        let step = self.script.next(inbox, meter)?;
        inbox.clear();
        match step {
            Step::Recv { most } => inbox.limit(most),
            Step::RecvTimed => inbox.time_next(),
            _ => {}
        }
        Ok(step)
    }
}

/// Takes a script's steps on this thread, until it is done or a lane closes.
pub fn play<'a>(
    load: &mut Scripted,
    mut sender: Option<&mut (dyn Sender + 'a)>,
    mut receiver: Option<&mut (dyn Receiver + 'a)>,
    case: &Case,
    gate: &Gate,
    meter: &mut Meter,
) -> Result<(), ThreadError> {
    let mut inbox = load.inbox(case, meter);
    loop {
        match load.next(&mut inbox, gate, meter)? {
            Step::Prepare(run) => sender.as_mut().expect(HAS_THE_END).prepare(run),
            Step::Send(run) => sender.as_mut().expect(HAS_THE_END).send(run)?,
            Step::Recv { .. } | Step::RecvTimed => receiver.as_mut().expect(HAS_THE_END).recv(&mut inbox)?,
            Step::Work(number) => load.counter.hold(case.work, number),
            Step::Sleep(time) => os::sleep_precisely(time),
            Step::Done => return Ok(()),
        }
    }
}
