//! Repeats one call on a channel that stays empty or full, and watches the worker's resident memory.

use std::{
    collections::VecDeque,
    sync::Arc,
    task::{Context, Wake},
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::{Pending, Tracked, in_queue},
    os,
    spec::number::grouped,
};

use super::lab::{Lab, OpenChannel};
use crate::finding::{Fault, FaultKind};

/// A first look is this many calls, or as many as fit in this time. Only growth then leads to the longer rounds.
const FIRST_LOOK: (u64, Duration) = (4_000, Duration::from_millis(10));
const ROUND: (u64, Duration) = (40_000, Duration::from_millis(100));
/// Memory must grow by this much in each of this many rounds, which no cache or pool that has a bound does.
const LEAST_BYTES_PER_CALL: u64 = 2;
const LEAST_BYTES: u64 = 8 << 10;
const ROUNDS: usize = 4;

/// A waker that takes memory, so that a channel which keeps each one grows.
struct NewWaker;

impl Wake for NewWaker {
    fn wake(self: Arc<Self>) {
        drop(self);
    }
}

fn poll<T>(future: &mut Pending<T>) -> bool {
    in_queue!(future.as_mut().poll(&mut Context::from_waker(&Arc::new(NewWaker).into()))).is_ready()
}

/// Runs `call` over and over. Returns how often, and how much more memory is then resident.
fn repeat((most, time): (u64, Duration), call: &mut dyn FnMut()) -> Option<(u64, u64)> {
    let before = os::own_resident_bytes()?;
    let began = Instant::now();
    let calls = (0..most).take_while(|&calls| calls < 500 || began.elapsed() < time).map(|_| call()).count();
    Some((calls as u64, os::own_resident_bytes()?.saturating_sub(before)))
}

fn watch(lab: &Lab, name: &str, call: &mut dyn FnMut()) -> Result<(), Fault> {
    lab.say(format!("{name}, over and over"));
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
    let Some(calls) = queue.futures else { return Ok(()) };
    on(false, "recv_async, polled once and dropped", &mut |ends| {
        _ = poll(&mut (calls.recv)(&mut *ends.receivers[0]))
    })?;
    on(true, "send_async, polled once and dropped", &mut |ends| {
        _ = poll(&mut (calls.send)(&mut *ends.senders[0], item()))
    })?;
    if let Some(mut channel) = lab.open() {
        let (mut future, mut is_ready) = (in_queue!((calls.recv)(&mut *channel.receivers[0])), false);
        watch(lab, "one recv_async, polled with a new waker", &mut || {
            is_ready = is_ready || poll(&mut future)
        })?;
    }
    if let Some(mut channel) = lab.open()
        && lab.fill(&mut channel.senders)
    {
        let (mut future, mut is_ready) = (in_queue!((calls.send)(&mut *channel.senders[0], item())), false);
        watch(lab, "one send_async, polled with a new waker", &mut || {
            is_ready = is_ready || poll(&mut future)
        })?;
    }
    Ok(())
}
