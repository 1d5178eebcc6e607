//! The card game at full speed: it counts turns and times some hand-overs.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crossbeam_utils::{CachePadded, atomic::AtomicCell};

use super::{
    rank,
    round::{self, Event, Observer},
};
use crate::{
    measure::{Meter, Metric, MoveCount, MoveCounter, Trial},
    spec::Seed,
    threads::{ThreadError, Violation},
    workload::{Case, Part, Seeds, Table, shared::Port},
};

/// One table of the timed card game. Its atomics are Relaxed: only the holder of the turn writes,
/// and the port orders each hand-over.
pub struct Cards {
    case: Case,
    seeds: Seeds,
    seats: Box<[CachePadded<MoveCounter>]>,
    /// When the turn now on its way was handed on, or 0 if it is not timed.
    handed_ns: CachePadded<AtomicU64>,
    playing: AtomicCell<Seed>,
    is_over: AtomicBool,
}

impl Cards {
    pub fn new(case: Case, seeds: Seeds) -> Cards {
        let seats = (0..case.n).map(|_| Default::default()).collect();
        Cards {
            case,
            seeds,
            seats,
            handed_ns: Default::default(),
            playing: seeds.of_game(0).into(),
            is_over: false.into(),
        }
    }

    fn play(
        &self,
        thread: usize,
        ports: &mut [Box<dyn Port + '_>],
        meter: &mut Meter,
    ) -> Result<(), ThreadError> {
        let mut timer = Timer { table: self, thread, untimed: meter.sampler.gap(), meter };
        if thread > 0 {
            return round::play(thread, ports, &mut timer);
        }
        for seed in self.seeds.iter() {
            self.playing.store(seed);
            round::deal(seed, self.case.t, ports, &mut timer)?;
        }
        self.is_over.store(true, Relaxed);
        Ok(())
    }
}

impl Table for Cards {
    fn metrics(&self, thread: usize) -> &'static [Metric] {
        if thread == 0 { &[] } else { &[Metric::Handoff] }
    }

    fn part(&self, thread: usize, _: &mut Meter) -> Part<'_> {
        Part::Game {
            play: Box::new(move |ports, meter| self.play(thread, ports, meter)),
            moves_come_on: (thread > 0).then_some(thread),
        }
    }

    fn move_counts(&self) -> Vec<MoveCount> {
        self.seats.iter().map(|seat| seat.read()).collect()
    }

    fn playing(&self) -> Seed {
        self.playing.load()
    }

    fn settle(&self, _: &mut Trial) -> Result<(), Violation> {
        let early = "a queue closed while the dealer still held an end";
        self.is_over.load(Relaxed).then_some(()).ok_or_else(|| Violation(early.into()))
    }
}

/// Counts one thread's turns, and times some of the hand-overs.
struct Timer<'a> {
    table: &'a Cards,
    thread: usize,
    untimed: u64,
    meter: &'a mut Meter,
}

impl Observer for Timer<'_> {
    #[inline(always)]
    fn see(&mut self, event: Event) -> Result<(), ThreadError> {
        let Cards { case, seats, handed_ns, .. } = self.table;
        match event {
            Event::TurnBegan { .. } => {
                if let handed @ 1.. = handed_ns.load(Relaxed) {
                    self.meter.record_since(Metric::Handoff, handed);
                    handed_ns.store(0, Relaxed);
                }
                seats[self.thread - 1].count_move();
            }
            Event::Drew { drawn } => seats[self.thread - 1].hold(case.work, rank(drawn).into()),
            Event::Discarded { .. } => {
                if let Some(now) = self.meter.sample(&mut self.untimed) {
                    handed_ns.store(now, Relaxed);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
