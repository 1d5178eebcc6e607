//! Takes a script's steps in a task on tokio.

use std::{any::Any, pin::Pin, sync::Arc, time::Duration};

use super::{HAS_THE_END, Scripted, Step};
use crate::{
    adapter::{Async, Payload, in_queue},
    measure::{Meter, MoveCounter},
    spec::Work,
    strategy::lane::Awaited,
    threads::{Gate, ThreadError},
    workload::Case,
};

/// One task's whole part in a timed trial.
pub type Task<'a> = Pin<Box<dyn Future<Output = Result<(), ThreadError>> + Send + 'a>>;

/// A table's lanes, with their type erased around a task's whole loop.
pub trait TaskLanes: Send + Sync {
    /// The task has its ends from now, and starts when it is first polled.
    fn play<'a>(
        &'a self,
        load: Scripted<'a>,
        case: &'a Case,
        task: usize,
        gate: &'a Gate,
        meter: &'a mut Meter,
    ) -> Task<'a>;

    /// Each lane's `Handles`, for the threads that share it with the tasks.
    fn handles(&self) -> Vec<Arc<dyn Any + Send + Sync>>;
}

impl<C: Async<T>, T: Payload> TaskLanes for Vec<Awaited<C, T>> {
    fn handles(&self) -> Vec<Arc<dyn Any + Send + Sync>> {
        self.iter().map(|lane| lane.handles.clone() as _).collect()
    }

    fn play<'a>(
        &'a self,
        mut load: Scripted<'a>,
        case: &'a Case,
        task: usize,
        gate: &'a Gate,
        meter: &'a mut Meter,
    ) -> Task<'a> {
        let mut sender =
            self.iter().find(|lane| lane.layout.senders.contains(&task)).map(|lane| lane.end(task));
        let mut receiver =
            self.iter().find(|lane| lane.layout.receivers.contains(&task)).map(|lane| lane.end(task));
        Box::pin(async move {
            let mut inbox = load.inbox(case, meter);
            let steps = async {
                loop {
                    match load.next(&mut inbox, gate, meter)? {
                        Step::Prepare(run) => sender.as_mut().expect(HAS_THE_END).prepare(run),
                        Step::Send(run) => {
                            let sender = sender.as_mut().expect(HAS_THE_END);
                            for part in run.parts(case.clones()) {
                                case.clones().then(|| sender.swap_clone());
                                if case.drops() {
                                    load.offer(part, |run| sender.offer(run))
                                } else {
                                    sender.send(part).await?
                                }
                                case.clones().then(|| sender.swap_clone());
                            }
                            // A flood that never awaits anything would keep its thread from the receivers.
                            if case.drops() && case.rate.is_none() {
                                tokio::task::yield_now().await;
                            }
                        }
                        Step::Recv { .. } | Step::RecvTimed => {
                            receiver.as_mut().expect(HAS_THE_END).recv(&mut inbox).await?
                        }
                        Step::TrySendMany => {
                            let (outbox, caller) = load.batch_to_send();
                            sender.as_mut().expect(HAS_THE_END).try_send_many(outbox, caller);
                        }
                        Step::TryRecvMany { .. } => {
                            let caller = load.batch_caller.as_deref_mut();
                            receiver.as_mut().expect(HAS_THE_END).try_recv_many(&mut inbox, caller);
                        }
                        Step::Flush => work(load.counter, case.flush.as_work(), 0).await,
                        Step::Work(number) => work(load.counter, case.work, number).await,
                        Step::Sleep(time) => tokio::time::sleep(time).await,
                        Step::Done => return Ok(()),
                    }
                }
            };
            let result = steps.await;
            meter.ended_ns = meter.clock.now();
            in_queue!(drop((sender, receiver)));
            result
        })
    }
}

/// As `MoveCounter::hold`, but a sleep lets the thread run other tasks.
async fn work(counter: &MoveCounter, work: Work, number: u32) {
    if let Work::Sleep { .. } = work {
        counter.set_working(true);
        tokio::time::sleep(Duration::from_nanos(work.hold_ns(number))).await;
        counter.set_working(false);
    } else {
        counter.hold(work, number);
    }
}
