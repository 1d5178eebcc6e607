//! Tests whether a channel's futures leave a runtime's other tasks their turn. Both tests go by counts and by the
//! thread's own CPU time, so a busy machine makes no difference.

use std::{
    future::poll_fn,
    pin::pin,
    task::Poll,
    time::{Duration, Instant},
};

use croupier_core::{adapter::in_queue, os, threads::in_a_task};

use super::{
    lab::Lab,
    waiters::{Action, Task, Waiters},
};
use crate::{
    finding::{Fault, Note},
    scenario::Side,
};

/// A task hogs its thread once it has made so many calls and used so much CPU time, in either pair. A channel may go by either.
const HOGGING: [(u32, Duration); 2] =
    [(70_000, Duration::from_millis(20)), (300, Duration::from_millis(200))];
/// A channel that is too slow for that gets no verdict.
const LONGEST_LOOK: Duration = Duration::from_secs(1);

const ROUNDS: usize = 24;
/// A channel may wait in another way after a stream of items, so one comes before every other round.
const STREAM: usize = 300;
const LONG_POLL_NS: u64 = 500_000;
/// An interrupt or a page fault may be charged to one poll, or to two.
const TELLING_POLLS: usize = 3;

pub fn run(lab: &Lab, side: Side) -> Result<(), Fault> {
    if !lab.has_noted(Note::BlocksInPoll) {
        blocks_in_poll(lab, side).inspect(|&is_shown| lab.note(Note::BlocksInPoll, is_shown));
    }
    // A rendezvous is never always ready, and an unbounded send is seldom a future at all.
    let may_hog = lab.shape.capacity.map_or(side == Side::Receiving, |capacity| capacity > 0);
    if may_hog && !lab.has_noted(Note::HogsTheRuntime) {
        hogs(lab, side).inspect(|&is_shown| lab.note(Note::HogsTheRuntime, is_shown));
    }
    Ok(())
}

fn hogs(lab: &Lab, side: Side) -> Option<bool> {
    let mut channel = lab.open()?;
    lab.hush();
    let (own, other) = channel.sides(side);
    let (began, cpu_ns) = (Instant::now(), os::thread_cpu_ns());
    let cpu_time = || {
        os::thread_cpu_ns()
            .zip(cpu_ns)
            .map_or(began.elapsed(), |(now, then)| Duration::from_nanos(now - then))
    };
    let mut always_ready = pin!(async {
        for calls in 0.. {
            // A receiver needs an item first, and a sender's is taken out before the next.
            if side == Side::Receiving || calls > 0 {
                lab.try_call(side.other(), &mut *other[0]).then_some(())?;
            }
            let mut future = lab.future(side, &mut *own[0]);
            poll_fn(|context| if in_queue!(future.poll(context)) { Poll::Ready(()) } else { Poll::Pending })
                .await;
            if calls % 64 == 0 && HOGGING.iter().any(|&(least, time)| calls >= least && cpu_time() >= time) {
                break;
            }
            (began.elapsed() < LONGEST_LOOK).then_some(())?;
        }
        Some(())
    });
    match in_a_task(|context| always_ready.as_mut().poll(context)) {
        Poll::Ready(has_hogged) => has_hogged.map(|()| true),
        Poll::Pending => Some(false),
    }
}

/// `None` if the system does not tell.
fn blocks_in_poll(lab: &Lab, side: Side) -> Option<bool> {
    let mut channel = lab.open_to_wait(side)?;
    lab.hush();
    let mut waiters = Waiters::new(lab, side, &mut channel);
    let reading = || os::thread_cpu_ns().zip(os::thread_switches().map(|switches| switches.voluntary));
    let (began, mut long_polls) = (Instant::now(), 0);
    for round in 0..ROUNDS {
        let stream =
            [Action::Serve, Action::Poll(0, Task::Same)].repeat(if round % 2 == 1 { STREAM } else { 0 });
        let wait = [
            Action::Poll(0, Task::Same),
            Action::Poll(0, Task::New),
            Action::Serve,
            Action::Poll(0, Task::Same),
        ];
        for (index, &action) in stream.iter().chain(&wait).enumerate() {
            // Readings would slow the stream down.
            let before =
                if index >= stream.len() && action != Action::Serve { Some(reading()?) } else { None };
            waiters.act(action);
            if let Some((before, after)) = before.and_then(|before| Some((before, reading()?))) {
                long_polls += usize::from(after.0 - before.0 > LONG_POLL_NS || after.1 > before.1);
            }
            if long_polls == TELLING_POLLS {
                return Some(true);
            }
            (began.elapsed() < LONGEST_LOOK).then_some(())?;
        }
    }
    Some(false)
}
