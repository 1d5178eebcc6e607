//! Where a strategy's type is erased: around a thread's whole loop, never inside one.

use crossbeam_utils::CachePadded;

use super::{Table, Workload};
use crate::{
    measure::Meter,
    strategy::{Closed, Condition, Lane, Payload, Port, TokenPort, blame::in_queue},
    threads::{Gate, ThreadError, unwound},
};

/// A table's lanes.
pub trait Lanes: Send + Sync {
    /// One thread's whole part in a timed trial. `fail` hears of a failure before the other threads can.
    fn play(
        &self,
        table: &dyn Table,
        thread: usize,
        gate: &Gate,
        meter: &mut Meter,
        fail: &dyn Fn(&ThreadError),
    ) -> Result<(), ThreadError>;

    /// For the games that people watch, whose speed is not measured.
    fn port(&self, lane: usize, thread: usize) -> Box<TokenPort<'_>>;

    fn close(&self);
}

impl<L: Lane> Lanes for Vec<L> {
    fn play(
        &self,
        table: &dyn Table,
        thread: usize,
        gate: &Gate,
        meter: &mut Meter,
        fail: &dyn Fn(&ThreadError),
    ) -> Result<(), ThreadError> {
        super::play(table, self, thread, gate, meter, fail)
    }

    fn port(&self, lane: usize, thread: usize) -> Box<TokenPort<'_>> {
        if const { L::SHARES && L::Item::IS_TOKEN } {
            Box::new(Tokens(self[lane].port(thread)))
        } else {
            unreachable!("a game's lanes are shared, and carry tokens")
        }
    }

    fn close(&self) {
        self.iter().for_each(Lane::close);
    }
}

pub fn play<L: Lane>(
    table: &impl Workload,
    lanes: &[L],
    thread: usize,
    gate: &Gate,
    meter: &mut Meter,
    fail: &dyn Fn(&ThreadError),
) -> Result<(), ThreadError> {
    let mut ports = Vec::with_capacity(lanes.len());
    for lane in lanes {
        ports.push(CachePadded::new(lane.port(thread)));
    }
    gate.pass()?;
    meter.begin(gate.opened_ns());
    let mut result = unwound(&mut || table.play(thread, &mut ports, meter));
    meter.end(ports.iter().map(|port| port.failed_polls()).sum());
    // Dropping an end releases the other threads, whose own failures would then come first.
    if let Some(stop) = result.as_ref().err().filter(|stop| **stop != ThreadError::Closed) {
        fail(stop);
    }
    // An end may panic as it is dropped, and while another panic unwinds that would abort the
    // process. So each is dropped alone, after any first panic has been caught.
    while !ports.is_empty() {
        let dropped = unwound(&mut || {
            in_queue!(drop(ports.pop()));
            Ok(())
        });
        if matches!(result, Ok(()) | Err(ThreadError::Closed)) {
            result = dropped.and(result);
        }
    }
    result
}

/// Tells the compiler what `IS_TOKEN` cannot: that the items are tokens.
struct Tokens<P>(P);

impl<P: Port> Port for Tokens<P> {
    type Item = u32;

    fn send(&mut self, token: u32) -> Result<(), Closed> {
        self.0.put(token)
    }

    fn recv(&mut self) -> Result<u32, Closed> {
        self.0.take()
    }

    fn await_that(&mut self, condition: Condition) -> Result<(), Closed> {
        self.0.await_that(condition)
    }

    fn send_once_at_most(&mut self, len: usize, token: u32) -> Result<(), Closed> {
        self.0.send_once_at_most(len, Payload::write(token, 0))
    }

    fn may_understate(&self) -> bool {
        self.0.may_understate()
    }

    fn failed_polls(&self) -> u64 {
        self.0.failed_polls()
    }
}
