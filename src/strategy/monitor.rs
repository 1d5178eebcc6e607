//! `mutex/condvar`: one lock and two condition variables, each notified outside the lock.
//!
//! Every claim is measured against this, so it wastes nothing. The standard `notify_one` is a
//! system call even when nobody waits, so the monitor makes it only for a thread that is waiting
//! and has not been notified already.

use std::collections::VecDeque;

use crossbeam::utils::CachePadded;

use super::{Closed, Lane, Port, Setup};
use crate::sync::{Condvar, Mutex, MutexGuard, unpoisoned};

pub struct Monitor {
    state: CachePadded<Mutex<State>>,
    for_players: Condvar,
    for_dealer: Condvar,
    deal_limit: usize,
}

#[derive(Default)]
struct State {
    tokens: VecDeque<u32>,
    closed: bool,
    /// Players inside `wait`.
    waiting: usize,
    /// How many of those are on their way out. A spurious wake-up can leave this too low,
    /// which costs a spare notification and loses none.
    notified: usize,
    /// What the dealer waits for, until it is notified.
    dealer_awaits: Option<Awaited>,
}

#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    Room,
    End,
}

type Guard<'a> = MutexGuard<'a, State>;

impl Monitor {
    pub fn new(setup: &Setup) -> Monitor {
        let state = State { tokens: VecDeque::with_capacity(setup.capacity), ..State::default() };
        Monitor {
            state: Mutex::new(state).into(),
            for_players: Condvar::new(),
            for_dealer: Condvar::new(),
            deal_limit: setup.deal_limit(),
        }
    }

    #[inline]
    fn lock(&self) -> Guard<'_> {
        unpoisoned(self.state.lock())
    }

    #[inline]
    fn push(&self, mut state: Guard, token: u32) {
        state.tokens.push_back(token);
        if state.waiting > state.notified {
            state.notified += 1;
            drop(state);
            self.for_players.notify_one();
        }
    }
}

impl Lane for Monitor {
    fn port(&self, _thread: usize) -> impl Port {
        MonitorPort { monitor: self, failed_polls: 0 }
    }

    fn close(&self) {
        self.lock().closed = true;
        self.for_players.notify_all();
        self.for_dealer.notify_all();
    }
}

struct MonitorPort<'a> {
    monitor: &'a Monitor,
    failed_polls: u64,
}

impl<'a> MonitorPort<'a> {
    #[inline]
    fn lock_with_token(&mut self) -> Result<Guard<'a>, Closed> {
        let mut state = self.monitor.lock();
        while !state.closed {
            if !state.tokens.is_empty() {
                return Ok(state);
            }
            self.failed_polls += 1;
            if state.dealer_awaits.take().is_some() {
                drop(state);
                self.monitor.for_dealer.notify_one();
                state = self.monitor.lock();
                if state.closed || !state.tokens.is_empty() {
                    continue;
                }
            }
            state.waiting += 1;
            state = unpoisoned(self.monitor.for_players.wait(state));
            state.waiting -= 1;
            state.notified = state.notified.saturating_sub(1);
        }
        Err(Closed)
    }

    #[inline]
    fn lock_as_dealer(
        &mut self,
        awaited: Awaited,
        ready: impl Fn(&State) -> bool,
    ) -> Result<Guard<'a>, Closed> {
        let mut state = self.monitor.lock();
        while !state.closed {
            if ready(&state) {
                return Ok(state);
            }
            self.failed_polls += 1;
            state.dealer_awaits = Some(awaited);
            state = unpoisoned(self.monitor.for_dealer.wait(state));
            state.dealer_awaits = None;
        }
        Err(Closed)
    }

    #[inline]
    fn lock_with_room(&mut self) -> Result<Guard<'a>, Closed> {
        let limit = self.monitor.deal_limit;
        self.lock_as_dealer(Awaited::Room, |state| state.tokens.len() <= limit)
    }
}

impl Port for MonitorPort<'_> {
    #[inline]
    fn put(&mut self, token: u32) -> Result<(), Closed> {
        self.monitor.push(self.monitor.lock(), token);
        Ok(())
    }

    #[inline]
    fn take(&mut self) -> Result<u32, Closed> {
        let mut state = self.lock_with_token()?;
        let token = state.tokens.pop_front().ok_or(Closed)?;
        if state.dealer_awaits == Some(Awaited::Room) && state.tokens.len() <= self.monitor.deal_limit {
            state.dealer_awaits = None;
            drop(state);
            self.monitor.for_dealer.notify_one();
        }
        Ok(token)
    }

    fn await_room(&mut self) -> Result<(), Closed> {
        self.lock_with_room().map(drop)
    }

    #[inline]
    fn deal(&mut self, token: u32) -> Result<(), Closed> {
        let state = self.lock_with_room()?;
        self.monitor.push(state, token);
        Ok(())
    }

    fn await_token(&mut self) -> Result<(), Closed> {
        self.lock_with_token().map(drop)
    }

    fn await_end(&mut self, over: &dyn Fn() -> bool) -> Result<(), Closed> {
        self.lock_as_dealer(Awaited::End, |_| over()).map(drop)
    }

    fn failed_polls(&self) -> u64 {
        self.failed_polls
    }
}
