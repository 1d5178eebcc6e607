//! Wakers and items that call the channel back. The drop of either can drop a task, and with it an end of the same channel.
//!
//! Each series of calls is made again and again, with the callback at each chance in turn. A deadlock cannot be undone,
//! so the thread that began the experiment watches for it.

use std::{
    cell::Cell,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use cooked_waker::{IntoWaker, Wake, WakeRef};
use croupier_core::{
    adapter::{End, ITEM_DROP_HOOK, in_queue},
    os::{self, SchedulerStats},
};

use super::{
    lab::{Lab, OpenChannel},
    waiters::{Action, Waiters},
};
use crate::{
    finding::{Fault, FaultKind, Note},
    play::has_had_its_chance,
    scenario::Side,
};

/// A callback has deadlocked after this long, beyond what a slow channel needs. A note gets less, since most channels earn it.
pub const PATIENCE_FOR_A_FAULT: Duration = Duration::from_secs(1);
const PATIENCE_FOR_A_NOTE: Duration = Duration::from_millis(100);
const MOST_CHANCES: usize = 8;

/// When the channel is called back.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    ItemDrop,
    WakerDrop,
    Wake,
    WakerClone,
}

impl Trigger {
    fn is_a_drop(self) -> bool {
        matches!(self, Trigger::ItemDrop | Trigger::WakerDrop)
    }

    fn name(self) -> &'static str {
        match self {
            Trigger::ItemDrop => "an item's drop",
            Trigger::WakerDrop => "the drop of a task's last waker",
            Trigger::Wake => "a waker's wake",
            Trigger::WakerClone => "a waker's clone",
        }
    }

    /// Makes the callback, if it is due.
    fn pull(self) {
        match ARMED.take() {
            Some(Armed { trigger, skipped: 0, callback }) if trigger == self => callback(),
            Some(armed) => ARMED
                .set(Some(Armed { skipped: armed.skipped - usize::from(armed.trigger == self), ..armed })),
            None => {}
        }
    }
}

struct Armed {
    trigger: Trigger,
    /// It lets so many chances pass first.
    skipped: usize,
    callback: Box<dyn FnOnce()>,
}

thread_local!(static ARMED: Cell<Option<Armed>> = const { Cell::new(None) });

/// Relaxed: the flag carries no data.
#[derive(Default)]
struct Task {
    is_woken: AtomicBool,
}

impl Drop for Task {
    fn drop(&mut self) {
        // A task that has been woken lives on in its runtime's queue.
        if !self.is_woken.load(Relaxed) {
            Trigger::WakerDrop.pull();
        }
    }
}

#[derive(Default)]
struct TaskWaker(Arc<Task>);

impl Clone for TaskWaker {
    fn clone(&self) -> TaskWaker {
        Trigger::WakerClone.pull();
        TaskWaker(self.0.clone())
    }
}

impl WakeRef for TaskWaker {
    fn wake_by_ref(&self) {
        self.0.is_woken.store(true, Relaxed);
        Trigger::Wake.pull();
    }
}

impl Wake for TaskWaker {}

/// A callback that has begun and has not returned.
pub struct Running {
    trigger: Trigger,
    began: Instant,
    patience: Duration,
    thread: Option<(u32, SchedulerStats)>,
}

impl Running {
    /// `None` unless it has deadlocked. Then it is a fault, or else has been noted.
    pub fn deadlock(&self, lab: &Lab) -> Option<Option<Fault>> {
        let is_starved = || {
            self.thread
                .as_ref()
                .is_some_and(|(id, before)| !has_had_its_chance(*id, before, self.patience / 2))
        };
        if self.began.elapsed() < self.patience || is_starved() {
            return None;
        } else if !self.trigger.is_a_drop() {
            lab.note(Note::WakesUnderLock, true);
            return Some(None);
        }
        let happened = format!("An end was dropped within {}, and that never returned.", self.trigger.name());
        let expected =
            "Wakers and items are dropped outside the channel's locks, since either may own an end of it.";
        Some(Some(Fault::new(FaultKind::NeverReturns, &happened, expected, &[])))
    }
}

/// The end that the callback drops.
#[derive(Clone, Copy)]
struct Victim {
    side: Side,
    is_the_last: bool,
}

type Calls<'a> = &'a dyn Fn(&mut OpenChannel);

pub fn run(lab: &Arc<Lab>, triggers: [Trigger; 2]) -> Result<(), Fault> {
    ITEM_DROP_HOOK.set(|| Trigger::ItemDrop.pull());
    let began = Instant::now();
    drop(lab.open_to_wait(Side::Sending));
    let slowness = 4 * began.elapsed();
    for trigger in triggers {
        let patience =
            slowness + if trigger.is_a_drop() { PATIENCE_FOR_A_FAULT } else { PATIENCE_FOR_A_NOTE };
        // `side` is the one that would have to wait.
        let at_each_chance = |side: Side, calls: Calls| {
            for victim in Side::BOTH
                .into_iter()
                .flat_map(|side| [true, false].map(|is_the_last| Victim { side, is_the_last }))
            {
                let play = |&skipped: &usize| play(lab, side, victim, (trigger, skipped), patience, calls);
                (0..MOST_CHANCES).take_while(play).for_each(drop);
            }
        };
        if trigger == Trigger::ItemDrop {
            at_each_chance(Side::Sending, &|channel| drop_items(lab, channel));
        }
        for side in Side::BOTH.into_iter().filter(|_| lab.queue.futures.is_some()) {
            for between in [None, Some(Action::Serve), Some(Action::Close)] {
                at_each_chance(side, &|channel| poll_twice(lab, side, between, channel));
            }
        }
    }
    // A channel may drop items as this thread ends.
    ITEM_DROP_HOOK.set(|| ());
    Ok(())
}

/// Makes the calls in which a channel may drop an item.
fn drop_items(lab: &Lab, channel: &mut OpenChannel) {
    if let Some((calls, sender)) = lab.queue.timed.zip(channel.senders.first_mut()) {
        lab.say("sender 1: send_timeout(0)");
        in_queue!((calls.send)(&mut **sender, lab.item(), Duration::ZERO));
    }
    let has_receivers = !channel.receivers.is_empty();
    lab.say("the receivers drop their ends");
    in_queue!(channel.receivers.clear());
    if let Some(sender) = channel.senders.first_mut().filter(|_| has_receivers) {
        lab.say("sender 1: try_send");
        lab.send(&mut **sender);
    }
}

/// Each poll is by a task of its own, which then lives only through the channel's copies of its waker.
fn poll_twice(lab: &Lab, side: Side, between: Option<Action>, channel: &mut OpenChannel) {
    if channel.sides(side).0.is_empty() {
        return;
    }
    let mut waiters = Waiters::new(lab, side, channel);
    let poll =
        |waiters: &mut Waiters| waiters.poll_with(0, Box::<TaskWaker>::default().into_waker(), "a new waker");
    poll(&mut waiters);
    between.inspect(|&action| _ = waiters.act(action));
    poll(&mut waiters);
}

/// Returns whether the callback was made.
fn play(
    lab: &Arc<Lab>,
    side: Side,
    victim: Victim,
    (trigger, skipped): (Trigger, usize),
    patience: Duration,
    calls: Calls,
) -> bool {
    let Some(mut channel) = lab.open_to_wait(side) else { return false };
    if side == Side::Sending && lab.shape.capacity.is_none() {
        lab.say("sender 1: try_send");
        lab.send(&mut *channel.senders[0]);
    }
    let ends = channel.sides(victim.side).0;
    let Some(mut end): Option<Box<End>> = ends.pop() else { return false };
    if victim.is_the_last {
        in_queue!(ends.clear());
    } else if ends.is_empty() {
        ends.push(end);
        return false;
    }
    let own_lab = lab.clone();
    let callback = Box::new(move || {
        let which = if victim.is_the_last { "the last" } else { "another" };
        own_lab.say(format_args!("within that, {} drops {which} {}", trigger.name(), victim.side.role()));
        let thread = os::thread_id().and_then(|id| Some((id, os::scheduled(id)?)));
        own_lab.set_callback(Some(Running { trigger, began: Instant::now(), patience, thread }));
        if !trigger.is_a_drop() {
            own_lab.try_call(victim.side, &mut *end);
        }
        in_queue!(drop(end));
        own_lab.set_callback(None);
    });
    ARMED.set(Some(Armed { trigger, skipped, callback }));
    calls(&mut channel);
    let was_made = ARMED.take().is_none();
    if was_made && !trigger.is_a_drop() {
        lab.note(Note::WakesUnderLock, false);
    }
    was_made
}
