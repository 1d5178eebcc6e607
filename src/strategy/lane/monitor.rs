//! `mutex/condvar`: a bounded buffer with one lock, whose condition variables are notified outside it.
//!
//! Every claim is measured against this, so it wastes nothing. The standard `notify_one` is a
//! system call even when nobody waits, so the monitor makes it only for a thread that is waiting
//! and has not been notified already.

use std::collections::VecDeque;

use crossbeam_utils::CachePadded;

use crate::{
    strategy::{Closed, Condition, Lane, Layout, Payload, Port},
    sync::{Condvar, Mutex, MutexGuard, unpoisoned},
};

pub struct Monitor<T> {
    state: CachePadded<Mutex<State<T>>>,
    /// One for each `Group`.
    bells: [Condvar; 3],
    capacity: usize,
    layout: Layout,
}

#[derive(Clone, Copy)]
enum Group {
    Receivers,
    Senders,
    Watcher,
}

struct State<T> {
    items: VecDeque<T>,
    closed: bool,
    senders_left: u16,
    /// The length that the threads in `Senders` wait for.
    room_at: u32,
    groups: [Waiters; 3],
}

/// Narrow, so that all the state shares a cache line with the lock.
#[derive(Clone, Copy, Default)]
struct Waiters {
    waiting: u16,
    /// How many of those are on their way out. A spurious wake-up can leave this too low,
    /// which costs a spare notification and loses none.
    notified: u16,
}

impl<T> State<T> {
    /// Whether the caller should notify the group.
    #[inline(always)]
    fn claim(&mut self, group: Group) -> bool {
        let Waiters { waiting, notified } = &mut self.groups[group as usize];
        let is_due = waiting > notified;
        if is_due {
            *notified += 1;
        }
        is_due
    }
}

type Guard<'a, T> = MutexGuard<'a, State<T>>;

impl<T> Monitor<T> {
    pub fn new(layout: &Layout) -> Monitor<T> {
        let state = State {
            items: VecDeque::with_capacity(layout.capacity.unwrap_or(0)),
            closed: false,
            senders_left: layout.senders.len() as u16,
            room_at: 0,
            groups: Default::default(),
        };
        Monitor {
            state: Mutex::new(state).into(),
            bells: std::array::from_fn(|_| Condvar::new()),
            capacity: layout.capacity.unwrap_or(usize::MAX),
            layout: layout.clone(),
        }
    }

    #[inline(always)]
    fn lock(&self) -> Guard<'_, T> {
        unpoisoned(self.state.lock())
    }

    #[inline(always)]
    fn unlock_and_notify(&self, mut state: Guard<T>, group: Group) {
        if state.claim(group) {
            drop(state);
            self.bells[group as usize].notify_one();
        }
    }
}

impl<T: Payload> Lane for Monitor<T> {
    type Item = T;

    fn port(&self, thread: usize) -> impl Port<Item = T> {
        MonitorPort { monitor: self, is_sender: self.layout.senders.contains(&thread), failed_polls: 0 }
    }

    fn close(&self) {
        self.lock().closed = true;
        self.bells.iter().for_each(Condvar::notify_all);
    }
}

struct MonitorPort<'a, T: Payload> {
    monitor: &'a Monitor<T>,
    is_sender: bool,
    failed_polls: u64,
}

impl<'a, T: Payload> MonitorPort<'a, T> {
    #[inline(always)]
    fn lock_when(&mut self, condition: Condition) -> Result<Guard<'a, T>, Closed> {
        let mut state = self.monitor.lock();
        while !state.closed {
            let holds = match condition {
                Condition::NotEmpty => !state.items.is_empty(),
                Condition::AtMost(most) => state.items.len() <= most,
                Condition::Settled(holds) => holds(),
            };
            if holds {
                return Ok(state);
            }
            state = self.wait(state, condition)?;
        }
        Err(Closed)
    }

    #[inline(never)]
    fn wait(&mut self, mut state: Guard<'a, T>, condition: Condition) -> Result<Guard<'a, T>, Closed> {
        self.failed_polls += 1;
        let group = match condition {
            Condition::NotEmpty if state.senders_left == 0 => return Err(Closed),
            Condition::NotEmpty => {
                if state.claim(Group::Watcher) {
                    drop(state);
                    self.monitor.bells[Group::Watcher as usize].notify_one();
                    state = self.monitor.lock();
                    if state.closed || !state.items.is_empty() {
                        return Ok(state);
                    }
                }
                Group::Receivers
            }
            Condition::AtMost(most) => {
                state.room_at = most as u32;
                Group::Senders
            }
            Condition::Settled(_) => Group::Watcher,
        } as usize;
        state.groups[group].waiting += 1;
        state = unpoisoned(self.monitor.bells[group].wait(state));
        let Waiters { waiting, notified } = &mut state.groups[group];
        (*waiting, *notified) = (*waiting - 1, notified.saturating_sub(1));
        Ok(state)
    }
}

impl<T: Payload> Port for MonitorPort<'_, T> {
    type Item = T;

    #[inline(always)]
    fn send(&mut self, item: T) -> Result<(), Closed> {
        self.send_once_at_most(self.monitor.capacity - 1, item)
    }

    #[inline(always)]
    fn send_once_at_most(&mut self, len: usize, item: T) -> Result<(), Closed> {
        let mut state = self.lock_when(Condition::AtMost(len))?;
        state.items.push_back(item);
        self.monitor.unlock_and_notify(state, Group::Receivers);
        Ok(())
    }

    #[inline(always)]
    fn recv(&mut self) -> Result<T, Closed> {
        let mut state = self.lock_when(Condition::NotEmpty)?;
        let item = state.items.pop_front().ok_or(Closed)?;
        if state.items.len() <= state.room_at as usize {
            self.monitor.unlock_and_notify(state, Group::Senders);
        }
        Ok(item)
    }

    fn await_that(&mut self, condition: Condition) -> Result<(), Closed> {
        self.lock_when(condition).map(drop)
    }

    fn failed_polls(&self) -> u64 {
        self.failed_polls
    }
}

impl<T: Payload> Drop for MonitorPort<'_, T> {
    fn drop(&mut self) {
        if self.monitor.layout.is_shared() {
            self.monitor.close();
        } else if self.is_sender {
            self.monitor.lock().senders_left -= 1;
            self.monitor.bells[Group::Receivers as usize].notify_all();
        }
    }
}
