//! Tells a leak from a drop that comes late. A queue with deferred reclamation drops an item once its threads have
//! ended, once it has been used some more, or after a while. So it is given all three before it is accused.

use std::{
    sync::{Arc, atomic::AtomicBool},
    thread,
    time::Duration,
};

use croupier_core::{
    adapter::{ErasedQueue, Layout, Pulse, Serial, Tracked, beat, drop_each, in_queue},
    threads::{Watchdog, catch_panic, is_interrupted},
};

use super::PlaySummary;
use crate::{
    event::CallEvent,
    finding::{Fault, Note},
    iteration::Iteration,
    judge::{dropped_again_later, leaked},
};

/// Each thread of the exercise opens this many channels, puts this many items through each, and rests.
const CHANNELS: usize = 32;
const ITEMS: usize = 32;
const REST: Duration = Duration::from_millis(2);
const POLL_INTERVAL: Duration = Duration::from_micros(200);

/// The items that were still alive when their channel had gone, with the calls of that iteration.
pub struct Undropped {
    items: Vec<Serial>,
    events: Vec<CallEvent>,
}

impl Undropped {
    pub fn of(iteration: &Iteration, events: Vec<CallEvent>) -> Undropped {
        let items = (0..iteration.ids() as u32).map(|id| iteration.tracker.serial(id));
        Undropped { items: items.filter(|item| item.copies() > 0).collect(), events }
    }

    fn survivor(&self) -> Option<Serial> {
        self.items.iter().copied().find(|item| item.copies() > 0)
    }
}

/// Waits for the drops, and adds to `summary` what came of that. A leak is a fault only if `time_left` allowed the whole `wait`.
pub fn settle(
    queue: &ErasedQueue,
    iteration: &Iteration,
    undropped: &[Undropped],
    [wait, time_left]: [Duration; 2],
    interrupt: &AtomicBool,
    summary: &mut PlaySummary,
) {
    let leak = || undropped.iter().find_map(|undropped| Some((undropped.survivor()?, &undropped.events)));
    let is_waiting = || leak().is_some() && !is_interrupted(interrupt);
    summary.waited_for_drops =
        wait_for_drops(queue, iteration.scenario.layout(), wait.min(time_left), &is_waiting);
    let mut items = undropped.iter().flat_map(|undropped| &undropped.items);
    if iteration.tracker.take_stray_drop() || items.any(|item| item.copies() < 0) {
        summary.fault = Some(dropped_again_later());
    } else if let Some((item, events)) = leak() {
        summary.fault =
            (wait <= time_left).then(|| Fault { events: events.clone(), ..leaked(item.id(), events) });
    } else {
        summary.notes.insert(Note::LateDrops);
    }
}

/// Keeps the queue in use while `is_waiting`, for up to `wait`. Returns how long that was.
pub fn wait_for_drops(
    queue: &ErasedQueue,
    layout: Layout,
    wait: Duration,
    is_waiting: &dyn Fn() -> bool,
) -> Duration {
    let pulse = Arc::new(Pulse::default());
    let (queue, own_pulse) = (queue.clone(), pulse.clone());
    // Without the thread, the queue still gets its time.
    let _ =
        thread::Builder::new().name("exercise".into()).spawn(move || exercise(&queue, &layout, &own_pulse));
    let mut watchdog = Watchdog::start();
    while is_waiting() && watchdog.elapsed() < wait {
        thread::sleep(POLL_INTERVAL);
        watchdog.tick(0);
    }
    pulse.stop();
    watchdog.elapsed()
}

/// Uses other channels of the same kind, on one new thread after another, until the pulse is stopped.
fn exercise(queue: &ErasedQueue, layout: &Layout, pulse: &Arc<Pulse>) {
    pulse.attach();
    let use_channels = || {
        pulse.attach();
        // The scenarios are there to find any panic.
        let _ = catch_panic(&mut || {
            Ok((0..CHANNELS).take_while(|_| beat()).try_for_each(|_| use_channel(queue, layout)))
        });
    };
    while beat() {
        // Only an explicit join waits for the thread's own destructors.
        thread::scope(|scope| {
            drop(thread::Builder::new().spawn_scoped(scope, use_channels).map(|thread| thread.join()))
        });
        thread::sleep(REST);
    }
}

fn use_channel(queue: &ErasedQueue, layout: &Layout) -> Option<()> {
    let handles = (queue.open)(layout, 0).ok()?;
    let mut ends: Vec<_> = (0..layout.threads()).map(&handles).collect();
    for item in (0..ITEMS).take_while(|_| beat()) {
        drop(in_queue!((queue.try_send)(&mut *ends[layout.senders.start], Tracked::bare(0))));
        // The last one is left in the channel.
        if item + 1 < ITEMS {
            drop(in_queue!((queue.try_recv)(&mut *ends[layout.receivers.start])));
        }
    }
    drop_each(ends);
    Some(())
}
