//! A monitor: one lock around some state, with condition variables that are notified outside it.
//!
//! `mutex/condvar` is built on this and every claim is measured against that, so it wastes nothing. The
//! standard `notify_one` is a system call even when nobody waits, so the monitor makes it only for a
//! thread that is waiting and has not been notified already.

use std::ops::{Deref, DerefMut};

use crossbeam_utils::CachePadded;

use crate::sync::{Condvar, Mutex, MutexGuard, unpoisoned};

/// State `S` behind a lock, with a condition variable for each of `GROUPS` groups of waiters.
pub struct Monitor<S, const GROUPS: usize> {
    guarded: CachePadded<Mutex<(S, [Waiters; GROUPS])>>,
    condvars: [Condvar; GROUPS],
}

/// The threads on one condition variable. The counts are narrow, so that they share a cache line with the lock.
#[derive(Clone, Copy, Default)]
struct Waiters {
    waiting: u16,
    /// How many of those are on their way out. A spurious wake-up can leave this too low,
    /// which costs a spare notification and loses none.
    notified: u16,
}

/// A monitor's lock, while it is held.
pub struct MonitorGuard<'a, S, const GROUPS: usize> {
    guarded: MutexGuard<'a, (S, [Waiters; GROUPS])>,
    condvars: &'a [Condvar; GROUPS],
}

impl<S, const GROUPS: usize> Monitor<S, GROUPS> {
    pub fn new(state: S) -> Self {
        Monitor {
            guarded: Mutex::new((state, [Waiters::default(); GROUPS])).into(),
            condvars: std::array::from_fn(|_| Condvar::new()),
        }
    }

    #[inline(always)]
    pub fn lock(&self) -> MonitorGuard<'_, S, GROUPS> {
        MonitorGuard { guarded: unpoisoned(self.guarded.lock()), condvars: &self.condvars }
    }

    pub fn notify_all(&self) {
        self.condvars.iter().for_each(Condvar::notify_all);
    }
}

impl<S, const GROUPS: usize> MonitorGuard<'_, S, GROUPS> {
    /// Whether a thread of `group` waits, and has not been notified.
    #[inline(always)]
    pub fn has_waiter(&self, group: usize) -> bool {
        let Waiters { waiting, notified } = self.guarded.1[group];
        waiting > notified
    }

    #[inline(always)]
    pub fn unlock_and_notify(mut self, group: usize) {
        if self.has_waiter(group) {
            self.guarded.1[group].notified += 1;
            drop(self.guarded);
            self.condvars[group].notify_one();
        }
    }

    /// Notifies up to `most` of the group's waiters, with one system call if that is all of them.
    pub fn unlock_and_notify_many(mut self, group: usize, most: usize) {
        let waiters = &mut self.guarded.1[group];
        let count = most.min(waiters.waiting.saturating_sub(waiters.notified).into());
        waiters.notified += count as u16;
        let is_everyone = waiters.notified == waiters.waiting;
        drop(self.guarded);
        match count {
            2.. if is_everyone => self.condvars[group].notify_all(),
            _ => (0..count).for_each(|_| self.condvars[group].notify_one()),
        }
    }

    /// Unlocks until `group` is notified, or for no reason.
    #[inline(never)]
    pub fn wait(mut self, group: usize) -> Self {
        self.guarded.1[group].waiting += 1;
        self.guarded = unpoisoned(self.condvars[group].wait(self.guarded));
        let waiters = &mut self.guarded.1[group];
        waiters.waiting -= 1;
        waiters.notified = waiters.notified.saturating_sub(1);
        self
    }
}

impl<S, const GROUPS: usize> Deref for MonitorGuard<'_, S, GROUPS> {
    type Target = S;

    #[inline(always)]
    fn deref(&self) -> &S {
        &self.guarded.0
    }
}

impl<S, const GROUPS: usize> DerefMut for MonitorGuard<'_, S, GROUPS> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut S {
        &mut self.guarded.0
    }
}
