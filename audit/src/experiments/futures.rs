//! Experiments with several futures that are pending on one side of a channel, polled by hand.

use std::{
    collections::VecDeque,
    sync::{Arc, atomic::Ordering::SeqCst},
    task::{Context, Waker},
    thread,
    time::Duration,
};

use croupier_core::adapter::{End, Pending, in_queue};

use super::lab::Lab;
use crate::{
    finding::{Fault, FaultKind},
    play::WakeFlag,
    scenario::Side,
};

/// Futures that are polled this often, with nothing else happening, will never come to rest.
const MOST_POLLS: usize = 20_000;
/// A channel may leave a wake-up to a thread of its own.
const LONGEST_WAKING: Duration = Duration::from_millis(20);

/// What is done with the futures that the channel wakes.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// There is enough for one, and each is polled whenever it is woken.
    Polled,
    /// There is enough for one, and each is dropped as soon as it is woken.
    Dropped,
    /// There is enough for all, and none is polled, as when its task is busy with something else.
    Kept,
    /// Likewise, and one batch call makes the room or sends the items for all.
    KeptThroughABatch,
    /// As `Kept`, and the first has been given to `mem::forget`.
    Forgotten,
}

/// One client's future.
struct Waiter<'a> {
    name: String,
    future: Pending<'a, ()>,
    flag: Arc<WakeFlag>,
}

impl Waiter<'_> {
    /// Returns whether it is ready.
    fn poll(&mut self) -> bool {
        self.flag.0.store(false, SeqCst);
        let waker = Waker::from(self.flag.clone());
        in_queue!(self.future.as_mut().poll(&mut Context::from_waker(&waker))).is_ready()
    }

    fn is_woken(&self) -> bool {
        self.flag.0.load(SeqCst)
    }
}

pub fn run(lab: &Lab, side: Side) -> Result<(), Fault> {
    let with_batches = lab.queue.batches.map(|_| Fate::KeptThroughABatch);
    for fate in [Fate::Polled, Fate::Kept, Fate::Forgotten, Fate::Dropped].into_iter().chain(with_batches) {
        let Some(mut channel) = lab.open() else { break };
        if side == Side::Sending && !lab.fill(&mut channel.senders) {
            break;
        }
        let (waiting, other) = match side {
            Side::Sending => (&mut channel.senders, &mut channel.receivers[0]),
            Side::Receiving => (&mut channel.receivers, &mut channel.senders[0]),
        };
        play(lab, side, fate, waiting, &mut **other)?;
        drop(channel);
        lab.check_drops()?;
    }
    Ok(())
}

fn future<'a>(lab: &Lab, side: Side, end: &'a mut End) -> Option<Pending<'a, ()>> {
    let calls = lab.queue.futures?;
    Some(match side {
        Side::Sending => {
            let sending = in_queue!((calls.send)(end, lab.item()));
            Box::pin(async { _ = sending.await })
        }
        Side::Receiving => {
            let receiving = in_queue!((calls.recv)(end));
            Box::pin(async { _ = receiving.await })
        }
    })
}

fn play(lab: &Lab, side: Side, fate: Fate, waiting: &mut [Box<End>], other: &mut End) -> Result<(), Fault> {
    let (role, call) = match side {
        Side::Sending => ("sender", "send_async"),
        Side::Receiving => ("receiver", "recv_async"),
    };
    lab.say(format!("{role} 1: {call}, dropped without a poll"));
    in_queue!(drop(future(lab, side, &mut *waiting[0])));
    let count = waiting.len();
    let mut waiters = Vec::new();
    for (number, end) in (1..).zip(waiting) {
        let Some(future) = future(lab, side, &mut **end) else { return Ok(()) };
        let mut waiter = Waiter { name: format!("{role} {number}"), future, flag: Arc::default() };
        lab.say(format!("{}: {call} -> pending", waiter.name));
        if waiter.poll() {
            return Ok(());
        }
        waiters.push(waiter);
    }
    come_to_rest(lab, &mut waiters)?;
    if waiters.len() < count {
        return Ok(());
    } else if fate == Fate::Forgotten {
        lab.say(format!("{role} 1: its future is given to mem::forget"));
        std::mem::forget(waiters.remove(0));
    }
    let may_go_on = match fate {
        Fate::Polled | Fate::Dropped => serve_one(lab, side, other),
        Fate::Kept | Fate::Forgotten => (0..count).all(|_| serve_one(lab, side, other)),
        Fate::KeptThroughABatch => serve_a_batch(lab, side, other, count),
    };
    if !may_go_on {
        return Ok(());
    }
    let result = match fate {
        Fate::Polled => come_to_rest(lab, &mut waiters),
        Fate::Dropped => drop_the_woken(lab, &mut waiters),
        // Had the others not all been able to go on too, this one would only have taken the place of one of them.
        Fate::Kept | Fate::KeptThroughABatch | Fate::Forgotten => match left_asleep(&mut waiters) {
            Some(name) if waiters.iter_mut().all(Waiter::poll) => Err(never_woken(
                &name,
                "Each future that can go on is woken, whether or not another is polled.",
            )),
            _ => Ok(()),
        },
    };
    in_queue!(drop(waiters));
    result
}

/// Makes the call that lets one waiter on `side` go on. Returns whether it succeeded.
fn serve_one(lab: &Lab, side: Side, other: &mut End) -> bool {
    let (call, has_succeeded) = match side {
        Side::Sending => ("try_recv", lab.receive(other)),
        Side::Receiving => ("try_send", lab.send(other)),
    };
    lab.say(format!("{call} -> {}", if has_succeeded { "ok" } else { "refused" }));
    has_succeeded
}

/// Makes the batch call that lets `count` waiters on `side` go on. Returns whether it moved that many items.
fn serve_a_batch(lab: &Lab, side: Side, other: &mut End, count: usize) -> bool {
    let Some(calls) = lab.queue.batches else { return false };
    let (mut received, mut to_send) = (Vec::new(), VecDeque::new());
    let (call, moved) = match side {
        Side::Sending => ("try_recv_many", in_queue!((calls.recv)(other, &mut received, count))),
        Side::Receiving => {
            to_send.resize_with(count, || lab.item());
            ("try_send_many", in_queue!((calls.send)(other, &mut to_send)))
        }
    };
    lab.say(format!("{call}({count}) -> {moved}"));
    moved == count
}

/// Polls each waiter whenever it has been woken, until none has. Those that are ready are removed.
fn come_to_rest(lab: &Lab, waiters: &mut Vec<Waiter>) -> Result<(), Fault> {
    for polls in 0..MOST_POLLS {
        let mut in_turn = (0..waiters.len()).map(|step| (polls + step) % waiters.len());
        let Some(woken) = in_turn.find(|&waiter| waiters[waiter].is_woken()) else { return Ok(()) };
        if waiters[woken].poll() {
            lab.say(format!("{}: woken, and ready", waiters[woken].name));
            in_queue!(drop(waiters.remove(woken)));
        }
    }
    lab.say("each future is polled whenever it is woken");
    let happened =
        format!("The pending futures had woken each other {MOST_POLLS} times, with nothing else happening.");
    Err(Fault::new(FaultKind::WakeStorm, &happened, "A future that cannot go on stays asleep.", &[]))
}

fn drop_the_woken(lab: &Lab, waiters: &mut Vec<Waiter>) -> Result<(), Fault> {
    while let Some(woken) = waiters.iter().position(Waiter::is_woken) {
        lab.say(format!("{}: woken, and its future is dropped", waiters[woken].name));
        in_queue!(drop(waiters.remove(woken)));
    }
    left_asleep(waiters)
        .map_or(Ok(()), |name| Err(never_woken(&name, "A future that is dropped passes its wake-up on.")))
}

fn never_woken(name: &str, expected: &str) -> Fault {
    let happened =
        format!("The future of {name} was never woken, though it was ready when it was polled anyway.");
    Fault::new(FaultKind::NeverWoken, &happened, expected, &[])
}

/// Removes and names a waiter that has not been woken, and yet is ready when it is polled.
fn left_asleep(waiters: &mut Vec<Waiter>) -> Option<String> {
    if !waiters.iter().all(Waiter::is_woken) {
        thread::sleep(LONGEST_WAKING);
    }
    let asleep = waiters.iter().position(|waiter| !waiter.is_woken())?;
    waiters[asleep].poll().then(|| waiters.remove(asleep).name)
}
