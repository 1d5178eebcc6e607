//! What a workload needs to play as tasks on tokio.

use std::{pin::Pin, time::Duration};

use super::{Table, Workload, bursts::Bursts};
use crate::{
    measure::{Meter, MoveCounter},
    spec::Work,
    strategy::{Payload, channel::Async, lane::Awaited},
    threads::ThreadError,
};

pub type Task<'a> = Pin<Box<dyn Future<Output = Result<(), ThreadError>> + Send + 'a>>;

/// A table's lanes, with their type erased around a task's whole loop.
pub trait TaskLanes: Send + Sync {
    /// One task's whole part in a timed trial. It has its ends from now, and starts when first polled.
    fn play<'a>(&'a self, table: &'a dyn Table, task: usize, meter: &'a mut Meter) -> Task<'a>;

    fn close(&self);
}

impl<C: Async<T>, T: Payload> TaskLanes for Vec<Awaited<C, T>> {
    fn play<'a>(&'a self, table: &'a dyn Table, task: usize, meter: &'a mut Meter) -> Task<'a> {
        super::play_as_task(table, self, task, meter)
    }

    fn close(&self) {
        self.iter().for_each(Awaited::close);
    }
}

pub fn play<'a, C: Async<T>, T: Payload>(
    table: &'a impl Workload,
    lanes: &'a [Awaited<C, T>],
    task: usize,
    meter: &'a mut Meter,
) -> Task<'a> {
    let mut ports: Vec<_> = lanes.iter().map(|lane| lane.port(task).into()).collect();
    Box::pin(async move {
        let result = table.play_as_task(task, &mut ports, meter).await;
        meter.ended_ns = meter.clock.now();
        crate::strategy::blame::in_queue!(drop(ports));
        result
    })
}

impl Bursts {
    /// As `await_next`, on tokio's timer.
    pub async fn next_as_task(&mut self, meter: &mut Meter) -> bool {
        let Some(nap_ns) = self.advance(meter) else { return false };
        if nap_ns > 0 {
            tokio::time::sleep(Duration::from_nanos(nap_ns)).await;
            self.woke(meter);
        }
        true
    }
}

/// As `MoveCounter::hold`, but a sleep lets the thread run other tasks.
#[inline(always)]
pub async fn hold(seat: &MoveCounter, work: Work, number: u32) {
    if let Work::Sleep { .. } = work {
        seat.set_working(true);
        tokio::time::sleep(Duration::from_nanos(work.hold_ns(number))).await;
        seat.set_working(false);
    } else {
        seat.hold(work, number);
    }
}
