//! The shared lane of `mutex/condvar`.

use std::collections::VecDeque;

use super::{Condition, Port, SharedLane};
use crate::{
    adapter::Layout,
    measure::Meter,
    strategy::sleep::{Monitor, MonitorGuard},
    threads::{Closed, ThreadError},
    workload::numbers::Numbers,
};

/// The monitor's groups of waiters.
const FOR_A_TOKEN: usize = 0;
const FOR_ROOM: usize = 1;
const FOR_THE_END: usize = 2;

/// A `VecDeque` in a monitor.
pub struct SharedMonitor {
    monitor: Monitor<State, 3>,
    capacity: usize,
}

/// What the lock guards. It is narrow, to share a cache line with the lock.
struct State {
    tokens: VecDeque<u32>,
    closed: bool,
    /// The length that the group `FOR_ROOM` waits for.
    room_at: u32,
}

type Guard<'a> = MonitorGuard<'a, State, 3>;

impl SharedMonitor {
    pub fn new(layout: &Layout) -> SharedMonitor {
        let tokens = VecDeque::with_capacity(layout.capacity.unwrap_or(0));
        SharedMonitor {
            monitor: Monitor::new(State { tokens, closed: false, room_at: 0 }),
            capacity: layout.capacity.unwrap_or(usize::MAX),
        }
    }
}

impl SharedLane for SharedMonitor {
    fn port(&self, _thread: usize) -> Box<dyn Port + '_> {
        Box::new(MonitorPort { lane: self, waits: 0 })
    }

    fn close(&self) {
        self.monitor.lock().closed = true;
        self.monitor.notify_all();
    }
}

/// One thread's use of the monitor.
#[repr(align(128))]
struct MonitorPort<'a> {
    lane: &'a SharedMonitor,
    waits: u64,
}

impl<'a> MonitorPort<'a> {
    #[inline(always)]
    fn lock_when(&mut self, condition: Condition) -> Result<Guard<'a>, Closed> {
        let mut state = self.lane.monitor.lock();
        while !state.closed {
            let holds = match condition {
                Condition::NotEmpty => !state.tokens.is_empty(),
                Condition::AtMost(most) => state.tokens.len() <= most,
                Condition::GameOver(is_over) => is_over(),
            };
            if holds {
                return Ok(state);
            }
            state = self.wait(state, condition);
        }
        Err(Closed)
    }

    #[inline(never)]
    fn wait(&mut self, mut state: Guard<'a>, condition: Condition) -> Guard<'a> {
        self.waits += 1;
        match condition {
            Condition::NotEmpty => {
                if state.has_waiter(FOR_THE_END) {
                    state.unlock_and_notify(FOR_THE_END);
                    state = self.lane.monitor.lock();
                }
                if state.closed || !state.tokens.is_empty() { state } else { state.wait(FOR_A_TOKEN) }
            }
            Condition::AtMost(most) => {
                state.room_at = most as u32;
                state.wait(FOR_ROOM)
            }
            Condition::GameOver(_) => state.wait(FOR_THE_END),
        }
    }
}

impl Port for MonitorPort<'_> {
    #[inline(always)]
    fn put(&mut self, token: u32) -> Result<(), Closed> {
        self.put_once_at_most(self.lane.capacity - 1, token)
    }

    #[inline(always)]
    fn put_once_at_most(&mut self, len: usize, token: u32) -> Result<(), Closed> {
        let mut state = self.lock_when(Condition::AtMost(len))?;
        state.tokens.push_back(token);
        state.unlock_and_notify(FOR_A_TOKEN);
        Ok(())
    }

    #[inline(always)]
    fn take(&mut self) -> Result<u32, Closed> {
        let mut state = self.lock_when(Condition::NotEmpty)?;
        let token = state.tokens.pop_front().ok_or(Closed)?;
        if state.tokens.len() <= state.room_at as usize {
            state.unlock_and_notify(FOR_ROOM);
        }
        Ok(token)
    }

    fn await_that(&mut self, condition: Condition) -> Result<(), Closed> {
        self.lock_when(condition).map(drop)
    }

    fn may_understate(&self) -> bool {
        false
    }

    fn failed_polls(&self) -> u64 {
        self.waits
    }

    fn play_numbers(&mut self, table: &Numbers, thread: usize, meter: &mut Meter) -> Result<(), ThreadError> {
        table.play_on(self, thread, meter)
    }
}

impl Drop for MonitorPort<'_> {
    fn drop(&mut self) {
        self.lane.close();
    }
}
