//! When a scenario stands still, experiments on a second channel tell whether that is only what this queue is like.
//! They call the queue, so each has a thread that nobody waits for.

use std::{
    collections::VecDeque,
    sync::{Arc, OnceLock},
    thread,
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::{ErasedQueue, Layout, Pulse, Tracked, beat, drop_each, in_queue},
    threads::catch_panic,
};

use crate::{iteration::Iteration, room::LateRoom};

/// The pace is the fastest of this many, which leaves out the machine's own delays.
const TIMINGS: usize = 3;

#[derive(Default)]
pub struct SideExperiments {
    pub pulse: Arc<Pulse>,
    room_begun: OnceLock<()>,
    pace_begun: OnceLock<()>,
    pace: Arc<OnceLock<Option<Duration>>>,
}

impl SideExperiments {
    /// Begins the experiment on this shape's room, unless it has been made. Its result releases any client that was
    /// rightly waiting.
    pub fn find_out_about_room(&self, queue: &ErasedQueue, iteration: &Iteration) {
        if iteration.known_room.get().is_none() {
            self.room_begun.get_or_init(|| {
                let (queue, scenario) = (queue.clone(), iteration.scenario.clone());
                self.begin(iteration.known_room.clone(), move || LateRoom::of(&queue, &scenario));
            });
        }
    }

    /// How long the open calls may rightly take over their many items. It is zero until the queue's pace is known.
    pub fn time_for_items(&self, queue: &ErasedQueue, iteration: &Iteration) -> Duration {
        let items = iteration.items_in_open_calls();
        if items > 1 {
            self.pace_begun.get_or_init(|| {
                let (queue, layout) = (queue.clone(), iteration.scenario.layout());
                self.begin(self.pace.clone(), move || pace(&queue, &layout));
            });
        }
        2 * items as u32 * self.pace.get().copied().flatten().unwrap_or_default()
    }

    fn begin<T: Send + Sync + 'static>(
        &self,
        result: Arc<OnceLock<Option<T>>>,
        experiment: impl Fn() -> Option<T> + Send + 'static,
    ) {
        let pulse = self.pulse.clone();
        let run = move || {
            pulse.attach();
            let found = catch_panic(&mut || Ok(experiment())).ok().flatten();
            // One that was cut short has shown nothing.
            if beat() {
                let _ = result.set(found);
            }
        };
        // Without the thread, the standstill is judged as that of any other channel.
        let _ = thread::Builder::new().name("aside".into()).spawn(run);
    }
}

/// The time that it takes to send an item and receive it, in batches of one if the channel has batch calls.
fn pace(queue: &ErasedQueue, layout: &Layout) -> Option<Duration> {
    let handles = (queue.open)(layout, 0).ok()?;
    let mut ends: Vec<_> = (0..layout.threads()).map(&handles).collect();
    let (sender, receiver) = (layout.senders.start, layout.receivers.start);
    let time = |_| {
        let began = Instant::now();
        in_queue!(match queue.batches {
            Some(calls) => {
                (calls.send)(&mut *ends[sender], &mut VecDeque::from([Tracked::bare(0)]));
                (calls.recv)(&mut *ends[receiver], &mut Vec::new(), 1);
            }
            None => drop((
                (queue.try_send)(&mut *ends[sender], Tracked::bare(0)),
                (queue.try_recv)(&mut *ends[receiver])
            )),
        });
        began.elapsed()
    };
    let pace = (0..TIMINGS).take_while(|_| beat()).map(time).min();
    drop_each(ends);
    pace
}
