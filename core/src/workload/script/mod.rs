//! Scripts, which are how a load says what its threads do. A script only chooses the next step, and
//! the step is then taken on a thread or in a task. So a load is written and compiled once, for both
//! and for every queue.

mod bursts;
#[cfg(feature = "tokio")]
pub mod tasks;

use std::time::Duration;

use super::Case;
use crate::{
    measure::{Meter, MoveCounter},
    os,
    strategy::lane::{BatchCaller, Caller, Inbox, Outbox, Receiver, Run, Sender},
    threads::{Gate, ThreadError},
};

pub use bursts::{Bursts, Due};

/// One thread's logic in a load.
pub trait Script: Send {
    /// `inbox` holds what the last step received, if it received anything.
    fn next(&mut self, inbox: &Inbox, meter: &mut Meter) -> Result<Step, ThreadError>;

    /// Work on each item that is too brief for a step of its own, and is done as the item is received.
    fn work_in_runs_ns(&self) -> u64 {
        0
    }

    /// Takes note of an item that it offered in vain.
    fn refused(&mut self, _token: u32) {}

    /// The batch that it is sending, if it sends in batches.
    fn outbox(&mut self) -> Option<&mut Outbox> {
        None
    }
}

/// What a script asks its thread to do next.
pub enum Step {
    /// Build the first item of the run that will be sent next, so that timing the send leaves that out.
    Prepare(Run),
    /// Send in the way that the case says: waiting for room or dropping, on its own end or on clones.
    Send(Run),
    /// Wait for an item, and receive up to `most`.
    Recv {
        most: u64,
    },
    /// Wait for one item, and note when it came.
    RecvTimed,
    /// Send what fits of the script's outbox, without waiting.
    TrySendMany,
    /// Receive up to `most` without waiting, and note when they came if that `is_timed`.
    TryRecvMany {
        most: u32,
        is_timed: bool,
    },
    /// Do the case's flush.
    Flush,
    /// Do the case's work on this number.
    Work(u32),
    Sleep(Duration),
    Done,
}

/// A thread's script, with the counter on which the supervisor sees its receipts and its work.
pub struct Scripted<'a> {
    pub script: Box<dyn Script + 'a>,
    pub counter: &'a MoveCounter,
    /// Set before it plays, if the case has batches and the channel has calls for them.
    pub batch_caller: Option<Box<dyn BatchCaller>>,
}

const HAS_THE_END: &str = "a script uses only the ends that its workload's layouts give it";

impl<'a> Scripted<'a> {
    pub fn new(script: Box<dyn Script + 'a>, counter: &'a MoveCounter) -> Scripted<'a> {
        Scripted { script, counter, batch_caller: None }
    }

    /// The arguments of a lane's `try_send_many`.
    fn batch_to_send(&mut self) -> (&mut Outbox, Caller<'_>) {
        (
            self.script.outbox().expect("a script that sends a batch has an outbox"),
            self.batch_caller.as_deref_mut(),
        )
    }

    fn offer(&mut self, mut run: Run, mut offer: impl FnMut(&mut Run) -> Option<u32>) {
        while run.len > 0 {
            if let Some(token) = offer(&mut run) {
                self.script.refused(token);
            }
        }
    }

    fn inbox(&self, case: &Case, meter: &Meter) -> Inbox<'a> {
        let mut inbox = Inbox::new(case.size().bytes(), meter.clock, self.counter);
        inbox.work_ns = self.script.work_in_runs_ns();
        inbox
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
            Step::TryRecvMany { most, is_timed } => {
                inbox.limit_batch(most as usize);
                if is_timed {
                    inbox.time_next();
                }
            }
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
            Step::Send(run) if !case.clones() && !case.drops() => {
                sender.as_mut().expect(HAS_THE_END).send(run)?
            }
            Step::Send(run) => {
                let sender = sender.as_mut().expect(HAS_THE_END);
                for part in run.parts(case.clones()) {
                    case.clones().then(|| sender.swap_clone());
                    if case.drops() {
                        load.offer(part, |run| sender.offer(run))
                    } else {
                        sender.send(part)?
                    }
                    case.clones().then(|| sender.swap_clone());
                }
            }
            Step::Recv { .. } | Step::RecvTimed => receiver.as_mut().expect(HAS_THE_END).recv(&mut inbox)?,
            Step::TrySendMany => {
                let (outbox, caller) = load.batch_to_send();
                sender.as_mut().expect(HAS_THE_END).try_send_many(outbox, caller);
            }
            Step::TryRecvMany { .. } => {
                receiver
                    .as_mut()
                    .expect(HAS_THE_END)
                    .try_recv_many(&mut inbox, load.batch_caller.as_deref_mut());
            }
            Step::Flush if case.flush.sleeps => {
                load.counter.set_working(true);
                os::sleep_precisely(Duration::from_nanos(case.flush.ns));
                load.counter.set_working(false);
            }
            Step::Flush => load.counter.hold(case.flush.as_work(), 0),
            Step::Work(number) => load.counter.hold(case.work, number),
            Step::Sleep(time) => os::sleep_precisely(time),
            Step::Done => return Ok(()),
        }
    }
}
