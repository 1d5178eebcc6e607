//! Takes the futures of one side through random walks: they are made, polled, dropped and forgotten, with wakers of
//! their own or one that they share. Wherever a walk ends, each future that can go on must have been woken, and every
//! item must go with the channel.

use std::{
    thread,
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::Layout,
    spec::{Dice, Seed},
    threads::catch_panic,
};

use super::{
    lab::Lab,
    waiters::{Action, Task, Waiters},
};
use crate::{
    finding::{Fault, FaultKind, Note},
    play::wait_for_drops,
    scenario::Side,
};

/// So many walks are taken. Beyond the fewest they get only this share of the experiment's time.
const WALKS: u64 = 3_000;
const FEWEST_WALKS: u64 = 600;
/// In the first walks all the futures share one waker, as the commonest programs' do.
const WALKS_OF_ONE_TASK: u64 = 200;
const SHARE_OF_TIME: u32 = 100;
const LONGEST_WALK: usize = 7;
/// A channel may leave a wake-up to a thread of its own.
const LONGEST_WAKING: Duration = Duration::from_millis(20);
pub const WAIT_FOR_A_DROP: Duration = Duration::from_secs(1);

#[derive(Clone)]
struct Walk {
    side: Side,
    actions: Vec<Action>,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// There is enough for one more, and the tasks that are woken run.
    ServeOne,
    /// There is enough for all, and no task runs, as when each is busy with something else.
    ServeAll,
    /// Likewise, and one batch call sends the items or makes the room.
    ServeABatch,
    Close,
}

pub fn run(lab: &Lab, side: Side, seed: Seed, time: Duration) -> Result<(), Fault> {
    let began = Instant::now();
    let has_time =
        |&number: &u64| began.elapsed() < if number < FEWEST_WALKS { time / 8 } else { time / SHARE_OF_TIME };
    for number in (0..WALKS).take_while(has_time) {
        let walk = Walk::draw(lab, side, seed.child(number), number < WALKS_OF_ONE_TASK);
        let is_new = |kind| !(lab.knows(kind) || kind == FaultKind::Leaked && lab.has_noted(Note::LateDrops));
        if let Some(kind) = walk.suspicion(lab).filter(|&kind| is_new(kind)) {
            walk.shrunk(lab, kind).confirm(lab, kind)?;
        }
    }
    Ok(())
}

impl Walk {
    fn draw(lab: &Lab, side: Side, seed: Seed, is_of_one_task: bool) -> Walk {
        let mut dice = Dice::new(seed);
        let ends = side.ends_in(lab.shape);
        let task = |dice: &mut Dice| match dice.below(3) {
            0 if !is_of_one_task => Task::Same,
            1 if !is_of_one_task => Task::New,
            _ => Task::Shared,
        };
        // Little can go wrong until some futures are pending.
        let mut actions: Vec<_> =
            (0..dice.below(ends + 2).min(ends)).map(|end| Action::Poll(end, task(&mut dice))).collect();
        for _ in 0..=dice.below(LONGEST_WALK) {
            let end = dice.below(ends);
            actions.push(match dice.below(20) {
                0..8 => Action::Poll(end, task(&mut dice)),
                8..11 => Action::Drop(end),
                11..16 => Action::Serve,
                16..18 => Action::Barge(end),
                18 => Action::Forget(end),
                _ => Action::Make(end),
            });
        }
        let in_a_batch = if lab.queue.batches.is_some() { Ending::ServeABatch } else { Ending::ServeAll };
        let endings = [Ending::ServeOne, Ending::ServeOne, Ending::ServeAll, in_a_batch, Ending::Close];
        Walk { side, actions, ending: endings[dice.below(endings.len())] }
    }

    /// The fault that it shows if no wake-up or drop is waited for.
    fn suspicion(&self, lab: &Lab) -> Option<FaultKind> {
        self.take(lab, Duration::ZERO).err().map(|fault| fault.kind)
    }

    fn shrunk(mut self, lab: &Lab, kind: FaultKind) -> Walk {
        for index in (0..self.actions.len()).rev() {
            let (mut shorter, mut plainer) = (self.clone(), self.clone());
            if let Action::Poll(end, _) = shorter.actions.remove(index) {
                plainer.actions[index] = Action::Poll(end, Task::Same);
            }
            self =
                [shorter, plainer].into_iter().find(|walk| walk.suspicion(lab) == Some(kind)).unwrap_or(self);
        }
        self
    }

    fn confirm(&self, lab: &Lab, kind: FaultKind) -> Result<(), Fault> {
        // Some channels drop an item only when the thread that had it ends.
        let take = || catch_panic(&mut || Ok(self.take(lab, LONGEST_WAKING).err())).ok()?;
        let fault =
            thread::scope(|scope| thread::Builder::new().spawn_scoped(scope, take).ok()?.join().ok()?);
        let fault = fault.filter(|fault| fault.kind == kind);
        if kind == FaultKind::Leaked {
            wait_for_drops(&lab.queue, Layout::one_way(lab.shape), WAIT_FOR_A_DROP, &|| lab.copies().0 > 0);
            if lab.copies().0 == 0 {
                lab.note(Note::LateDrops, true);
                return Ok(());
            }
        }
        fault.map_or(Ok(()), Err)
    }

    fn take(&self, lab: &Lab, waking: Duration) -> Result<(), Fault> {
        let Some(mut channel) = lab.open_to_wait(self.side) else { return Ok(()) };
        let mut waiters = Waiters::new(lab, self.side, &mut channel);
        self.actions.iter().for_each(|&action| _ = waiters.act(action));
        self.end(lab, &mut waiters, waking)?;
        let has_forgotten = waiters.forgotten > 0;
        drop(waiters);
        lab.say("all the ends are dropped");
        drop(channel);
        lab.check_drops()?;
        if lab.copies().0 > 0 && !has_forgotten {
            let happened = "An item had not been dropped when every end had, and was not dropped later.";
            let expected = "Each item is dropped exactly once, even with a future that never finished.";
            return Err(Fault::new(FaultKind::Leaked, happened, expected, &[]));
        }
        Ok(())
    }

    fn end(&self, lab: &Lab, waiters: &mut Waiters, waking: Duration) -> Result<(), Fault> {
        let all = waiters.pending().len() + waiters.forgotten;
        let ending = if self.ending == Ending::ServeOne && waiters.forgotten > 0 {
            Ending::ServeAll
        } else {
            self.ending
        };
        let is_served = match ending {
            Ending::ServeOne => {
                waiters.act(Action::Serve);
                true
            }
            Ending::ServeAll => (0..all).all(|_| waiters.act(Action::Serve)),
            Ending::ServeABatch => waiters.serve_a_batch(all),
            Ending::Close => waiters.act(Action::Close),
        };
        let tasks_run = matches!(ending, Ending::ServeOne | Ending::Close);
        for wait in [Duration::ZERO, waking] {
            thread::sleep(wait);
            if tasks_run {
                waiters.come_to_rest()?;
            }
        }
        let pending = waiters.pending();
        let Some(&asleep) = pending.iter().find(|&&end| is_served && !waiters.is_woken(end)) else {
            return Ok(());
        };
        lab.say(format_args!("{} has not been woken", waiters.name(asleep)));
        let mut is_ready = |end| waiters.act(Action::Poll(end, Task::Same));
        // Had the others not all been able to go on too, this one would only have taken the place of one of them.
        if !is_ready(asleep) || !tasks_run && !pending.iter().all(|&end| end == asleep || is_ready(end)) {
            return Ok(());
        }
        let (kind, expected) = match ending {
            Ending::Close => {
                (FaultKind::HangsAfterClose, "Each pending future is woken once the other side has gone.")
            }
            Ending::ServeOne => (
                FaultKind::NeverWoken,
                "A future that can go on is woken. One that is dropped passes its wake-up on, and leaves the others' alone.",
            ),
            _ => (
                FaultKind::NeverWoken,
                "Each future that can go on is woken, whether or not another is polled.",
            ),
        };
        let name = waiters.name(asleep);
        let happened =
            format!("The future of {name} was never woken, though it was ready when it was polled anyway.");
        Err(Fault::new(kind, &happened, expected, &[]))
    }
}
