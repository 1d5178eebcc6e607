//! Experiments with calls that wait: whether the largest limits work, and what waiting costs.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Barrier,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use croupier_core::{
    adapter::{End, Tracked, in_queue},
    clock::{Clock, SchedulerReading},
    os,
    threads::catch_panic,
};

use super::lab::Lab;
use crate::finding::{Fault, FaultKind, Note};

/// Limits that overflow an `Instant`, a count of nanoseconds, and one of milliseconds in 32 bits.
const LONGEST: [(&str, Duration); 3] = [
    ("Duration::MAX", Duration::MAX),
    ("600 years", Duration::from_secs(600 * 365 * 86_400)),
    ("2^32 ms", Duration::from_millis(1 << 32)),
];
const BRIEF_WAIT: Duration = Duration::from_millis(3);
/// A shorter wait may rightly be spent spinning.
const LONG_WAIT: Duration = Duration::from_millis(40);

type WaitingCall<'a> = Box<dyn Fn(&mut End) + 'a>;

/// Makes `call` on an end that has to wait, while another thread ends that wait after `time`. `None` if the channel
/// cannot make this end wait.
fn while_waiting<R>(lab: &Lab, sends: bool, time: Duration, call: impl FnOnce(&mut End) -> R) -> Option<R> {
    let handles = &lab.open_handles()?;
    let mut end = [handles(usize::from(!sends))];
    if sends && !lab.fill(&mut end) {
        return None;
    }
    let has_returned = &AtomicBool::new(false);
    let has_its_end = &Barrier::new(2);
    let other_side = move || {
        let mut end = handles(usize::from(sends));
        has_its_end.wait();
        thread::sleep(time);
        // Relaxed: the flag carries no data. A rendezvous, or room that comes late, takes several tries.
        while !has_returned.load(Relaxed) {
            let _ = catch_panic(&mut || {
                Ok(if sends {
                    // The default `send_timeout` only polls, and at a rendezvous two sides that poll never meet.
                    let timed = lab.queue.timed.filter(|_| lab.shape.capacity == Some(0));
                    lab.receive(&mut *end)
                        || timed.is_some_and(|timed| in_queue!((timed.recv)(&mut *end, BRIEF_WAIT)).is_ok())
                } else {
                    in_queue!((lab.queue.try_send)(&mut *end, Tracked::bare(0))).is_ok()
                })
            });
            thread::sleep(Duration::from_micros(200));
        }
    };
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, other_side).ok()?;
        has_its_end.wait();
        let result = catch_unwind(AssertUnwindSafe(|| in_queue!(call(&mut *end[0]))));
        has_returned.store(true, Relaxed);
        Some(result)
    })
    .map(|result| result.unwrap_or_else(|panic| resume_unwind(panic)))
}

pub fn extremes(lab: &Lab) -> Result<(), Fault> {
    for (calls, (name, limit)) in lab.queue.timed.iter().flat_map(|calls| LONGEST.map(|limit| (calls, limit)))
    {
        for sends in [false, true] {
            let has_succeeded = while_waiting(lab, sends, BRIEF_WAIT, |end| {
                lab.say(format!(
                    "{}_timeout({name}), which another thread lets through after {BRIEF_WAIT:?}",
                    if sends { "send" } else { "recv" }
                ));
                if sends { (calls.send)(end, lab.item(), limit) } else { (calls.recv)(end, limit).is_ok() }
            });
            if has_succeeded == Some(false) {
                let happened = format!("A call with a limit of {name} gave up at once.");
                return Err(Fault::new(
                    FaultKind::EarlyTimeout,
                    &happened,
                    "It waits until it can go on.",
                    &[],
                ));
            }
        }
    }
    if let Some((calls, mut channel)) = lab.queue.batches.zip(lab.open()) {
        lab.send(&mut *channel.senders[0]);
        lab.say("try_send, and then try_recv_many(usize::MAX)");
        in_queue!((calls.recv)(&mut *channel.receivers[0], &mut Vec::new(), usize::MAX));
    }
    Ok(())
}

/// Whether a call that waits is awake for most of that time. On a busy machine, one that yields gets little CPU.
/// `None` if it did not wait, or the system does not tell.
fn burns_cpu(call: impl FnOnce()) -> Option<bool> {
    let clock = Clock::start();
    let (before, cpu_before) = (SchedulerReading::take(clock)?, os::thread_cpu_ns()?);
    call();
    let (cpu_ns, after) = (os::thread_cpu_ns()? - cpu_before, SchedulerReading::take(clock)?);
    let span_ns = after.at_ns.saturating_sub(before.at_ns);
    let time = before.account(&after, span_ns, cpu_ns, os::Ticks { user_ns: 0, kernel_ns: 0 });
    let has_waited = span_ns > LONG_WAIT.as_nanos() as u64 / 2;
    has_waited.then_some(cpu_ns > span_ns / 4 || time.asleep_ns < span_ns / 10)
}

pub fn idle_cost(lab: &Lab) -> Result<(), Fault> {
    const LIMIT: Duration = Duration::from_secs(2);
    let queue = &lab.queue;
    let mut calls: Vec<(bool, WaitingCall)> = Vec::new();
    if let Some(blocking) = queue.blocking {
        calls.push((false, Box::new(move |end| _ = (blocking.recv)(end))));
        calls.push((true, Box::new(move |end| _ = (blocking.send)(end, lab.item()))));
    }
    if let Some(timed) = queue.timed {
        calls.push((false, Box::new(move |end| _ = (timed.recv)(end, LIMIT))));
        calls.push((true, Box::new(move |end| _ = (timed.send)(end, lab.item(), LIMIT))));
    }
    // A long spin before a sleep is forgiven if a wait five times as long is mostly asleep.
    let burns = |(sends, call): &(bool, WaitingCall)| {
        let burns_in = |time| while_waiting(lab, *sends, time, |end| burns_cpu(|| call(end))).flatten();
        Some(burns_in(LONG_WAIT)? && burns_in(5 * LONG_WAIT)?)
    };
    for is_shown in calls.iter().filter_map(burns) {
        lab.note(Note::BurnsCpu, is_shown);
        if is_shown {
            break;
        }
    }
    Ok(())
}
