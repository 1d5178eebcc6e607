//! An actor clones its end, rests and unparks threads here.
//!
//! The shared counts are read and written with SeqCst, as `Iteration` explains.

use std::{hint::black_box, mem::ManuallyDrop, sync::atomic::Ordering::SeqCst, thread, time::Duration};

use croupier_core::{
    adapter::{ClonedEnd, End},
    os,
    sync::unpoisoned,
};

use super::actor::{Actor, pause};
use crate::{event::CallResult, iteration::SideCounts, scenario::Call};

impl Actor<'_> {
    fn own_side(&self) -> &SideCounts {
        self.iteration.counts(self.iteration.scenario.clients[self.client].role.side())
    }

    fn clone_end<R>(&self, end: &mut End, call: Call, then: fn(Option<ClonedEnd>) -> R) -> R {
        self.begin_call(call, None);
        let result = self.in_call(|| then((self.queue.clone)(end)));
        self.end_call(CallResult::Done, None, 0);
        result
    }

    pub fn clone_and_drop(&self, end: &mut End) {
        self.clone_end(end, Call::Clone, drop);
    }

    /// Returns false if no client is waiting for a clone.
    pub fn hand_over(&self, end: &mut End) -> bool {
        let SideCounts { late, clones, .. } = self.own_side();
        let is_wanted =
            !self.is_called_off() && late.fetch_update(SeqCst, SeqCst, |late| late.checked_sub(1)).is_ok();
        if is_wanted {
            let clone = self.clone_end(end, Call::HandOver, ManuallyDrop::new);
            unpoisoned(clones.lock()).push(clone);
        }
        is_wanted
    }

    /// Meanwhile the client counts as waiting, since the one who is to give it a clone may be.
    pub async fn await_a_clone(&self) -> Option<Box<End>> {
        let SideCounts { waiting, clones, .. } = self.own_side();
        waiting.fetch_add(1, SeqCst);
        let clone = loop {
            let is_called_off = self.is_called_off();
            let clone = unpoisoned(clones.lock()).pop();
            match clone {
                None if !is_called_off => pause().await,
                clone => break clone.and_then(ManuallyDrop::into_inner),
            }
        };
        waiting.fetch_sub(1, SeqCst);
        Some(clone?)
    }

    pub async fn rest(&self, micros: u16) {
        if !self.runs_beside_others() {
            return pause().await;
        }
        let half = Duration::from_micros(micros.into()) / 2;
        os::sleep_precisely(half);
        self.unpark_the_others();
        os::sleep_precisely(half);
    }

    /// Makes a call that may park. A stray token makes its first `park` return at once.
    pub fn in_a_parking_call<R>(&self, call: impl FnOnce() -> R) -> R {
        if !self.iteration.scenario.has_stray_unparks {
            return self.in_call(call);
        }
        *unpoisoned(self.iteration.logs[self.client].thread.lock()) = Some(thread::current());
        thread::current().unpark();
        on_a_scrubbed_stack(|| self.in_call(call))
    }

    /// A stepped thread leaves the others alone, since the tracer takes any system call for the queue's.
    fn unpark_the_others(&self) {
        if self.iteration.scenario.has_stray_unparks && self.runs_beside_others() {
            for log in &self.iteration.logs {
                unpoisoned(log.thread.lock()).iter().for_each(|thread| thread.unpark());
            }
        }
    }
}

/// Runs `call` deeper in the stack than the harness goes, and then zeroes its frames. An entry that it has left in a
/// list of waiters then looks like a live one, and not like whatever was there next.
#[inline(never)]
fn on_a_scrubbed_stack<R>(call: impl FnOnce() -> R) -> R {
    const BYTES: usize = 16 << 10;
    #[inline(never)]
    fn in_a_new_frame<R>(call: impl FnOnce() -> R) -> R {
        call()
    }
    let padding = [0_u8; BYTES];
    black_box(&padding);
    let result = in_a_new_frame(call);
    in_a_new_frame(|| _ = black_box(&mut [0_u8; BYTES]));
    black_box(&padding);
    result
}
