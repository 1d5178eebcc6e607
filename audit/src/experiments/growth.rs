//! Repeats one call on a channel that stays empty or full, and watches the worker's resident memory.

use std::{
    collections::VecDeque,
    thread,
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::{Tracked, in_queue},
    os,
    spec::number::grouped,
};

use super::{
    lab::{Lab, OpenChannel},
    waiters::{Action, Task, Waiters},
};
use crate::{
    finding::{Fault, FaultKind},
    scenario::Side,
};

/// A first look is this many calls, or as many as fit in this time. Only growth then leads to the longer rounds.
const FIRST_LOOK: (u64, Duration) = (4_000, Duration::from_millis(10));
const ROUND: (u64, Duration) = (40_000, Duration::from_millis(100));
/// Memory must grow by this much in each of this many rounds, which no cache or pool that has a bound does.
const LEAST_BYTES_PER_CALL: u64 = 2;
const LEAST_BYTES: u64 = 8 << 10;
const ROUNDS: usize = 4;

/// Runs `call` over and over. Returns how often, and how much more memory is then resident.
fn repeat((most, time): (u64, Duration), call: &mut dyn FnMut()) -> Option<(u64, u64)> {
    let before = os::own_resident_bytes()?;
    let began = Instant::now();
    let calls = (0..most).take_while(|&calls| calls < 500 || began.elapsed() < time).map(|_| call()).count();
    Some((calls as u64, os::own_resident_bytes()?.saturating_sub(before)))
}

fn watch(lab: &Lab, name: &str, call: &mut dyn FnMut()) -> Result<(), Fault> {
    lab.say(format!("{name}, over and over"));
    lab.hush();
    let grows = |&(calls, bytes): &(u64, u64)| bytes >= LEAST_BYTES.max(LEAST_BYTES_PER_CALL * calls);
    let mut rounds =
        std::iter::once(FIRST_LOOK).chain([ROUND; ROUNDS]).map(|round| repeat(round, call).filter(grows));
    let Some((calls, bytes)) =
        rounds.try_fold((0, 0), |sum, round| round.map(|round| (sum.0 + round.0, sum.1 + round.1)))
    else {
        return Ok(());
    };
    let happened = format!(
        "{} calls took {} kB more memory, and it was still growing.",
        grouped(calls),
        grouped(bytes / 1_000)
    );
    Err(Fault::new(
        FaultKind::Grows,
        &happened,
        "A channel that holds no more items needs no more memory.",
        &[],
    ))
}

pub fn run(lab: &Lab) -> Result<(), Fault> {
    // Without the kernel's usual slack, a short time limit takes a tenth as long.
    os::sleep_precisely(Duration::from_nanos(1));
    let queue = &lab.queue;
    let item = || Tracked::bare(0);
    let on = |is_full: bool, name: &str, call: &mut dyn FnMut(&mut OpenChannel)| {
        let Some(mut channel) = lab.open() else { return Ok(()) };
        if is_full && !lab.fill(&mut channel.senders) {
            return Ok(());
        }
        watch(lab, name, &mut || in_queue!(call(&mut channel)))
    };
    on(false, "try_recv", &mut |ends| _ = (queue.try_recv)(&mut *ends.receivers[0]))?;
    on(true, "try_send", &mut |ends| _ = (queue.try_send)(&mut *ends.senders[0], item()))?;
    on(false, "try_send and then try_recv", &mut |ends| {
        if (queue.try_send)(&mut *ends.senders[0], item()).is_ok() {
            lab.receive(&mut *ends.receivers[0]);
        }
    })?;
    if let Some(calls) = queue.batches {
        on(false, "try_recv_many(4)", &mut |ends| {
            _ = (calls.recv)(&mut *ends.receivers[0], &mut Vec::new(), 4)
        })?;
        on(true, "try_send_many(1)", &mut |ends| {
            _ = (calls.send)(&mut *ends.senders[0], &mut VecDeque::from([item()]))
        })?;
    }
    for (calls, limit) in
        queue.timed.iter().flat_map(|calls| [0, 5].map(|micros| (calls, Duration::from_micros(micros))))
    {
        on(false, &format!("recv_timeout({limit:?})"), &mut |ends| {
            _ = (calls.recv)(&mut *ends.receivers[0], limit)
        })?;
        on(true, &format!("send_timeout({limit:?})"), &mut |ends| {
            _ = (calls.send)(&mut *ends.senders[0], item(), limit)
        })?;
    }
    if let Some(calls) = queue.timed {
        let limit = Duration::from_micros(5);
        on(false, "Thread::unpark and then recv_timeout(5µs)", &mut |ends| {
            thread::current().unpark();
            _ = (calls.recv)(&mut *ends.receivers[0], limit)
        })?;
        on(true, "Thread::unpark and then send_timeout(5µs)", &mut |ends| {
            thread::current().unpark();
            _ = (calls.send)(&mut *ends.senders[0], item(), limit)
        })?;
    }
    on(false, "an end is cloned, and the clone dropped", &mut |ends| {
        drop(((queue.clone)(&mut *ends.senders[0]), (queue.clone)(&mut *ends.receivers[0])))
    })
}

/// Brings a future into each state that it can be in, and repeats what leaves it there or leads back to it.
pub fn of_futures(lab: &Lab, side: Side) -> Result<(), Fault> {
    use Action::*;
    let [poll, poll_anew] = [Task::Same, Task::New].map(|task| Poll(0, task));
    let robbed: &[Action] = &[poll, Serve, Barge(1)];
    let behind_another: &[Action] = &[Poll(1, Task::Same)];
    let states_and_cycles: [(&[Action], &[Action]); _] = [
        (&[], &[Make(0), Drop(0), poll_anew, Drop(0)]),
        (&[], &[poll, poll_anew]),
        (&[], &[poll_anew, Serve, poll]),
        (&[], &[poll_anew, Serve, Drop(0), Barge(0)]),
        (robbed, &[poll, poll_anew]),
        (&[], robbed),
        (behind_another, &[poll, poll_anew]),
        (behind_another, &[poll_anew, Drop(0)]),
    ];
    for (state, cycle) in states_and_cycles {
        // A sender that never has to wait would fill the channel.
        let Some(mut channel) = lab.open_to_wait(side).filter(|channel| channel.makes_wait) else { break };
        let mut waiters = Waiters::new(lab, side, &mut channel);
        let mut act = |actions: &[Action]| actions.iter().for_each(|&action| _ = waiters.act(action));
        act(state);
        lab.say("from here:");
        act(cycle);
        watch(lab, "and all of that", &mut || act(cycle))?;
    }
    Ok(())
}
