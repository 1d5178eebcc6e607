//! The card game at full speed: it counts turns and times some hand-overs.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam::{atomic::AtomicCell, utils::CachePadded};

use super::{
    rank,
    round::{self, Event, Witness},
};
use crate::{
    game::{
        Lineup, Shift, Stop,
        pulse::{Pulse, Working},
    },
    measure::Metric,
    spec::{Case, Seed},
    strategy::Port,
};

/// Its atomics are Relaxed: only the holder of the turn writes, and the port orders each hand-over.
pub struct Table {
    case: Case,
    lineup: Lineup,
    turns: Box<[CachePadded<(AtomicU64, Working)>]>,
    /// When the turn now on its way was handed on, or 0 if it is not timed.
    handed_ns: CachePadded<AtomicU64>,
    /// The game being played, for the supervisor to name if it stalls.
    pub playing: AtomicCell<Seed>,
}

impl Table {
    pub fn new(case: Case, lineup: Lineup) -> Table {
        let turns = (0..case.n).map(|_| Default::default()).collect();
        Table {
            case,
            lineup,
            turns,
            handed_ns: Default::default(),
            playing: lineup.sequence.child(lineup.first).into(),
        }
    }

    pub fn pulses(&self) -> Vec<Pulse> {
        self.turns.iter().map(|seat| seat.1.pulse(seat.0.load(Relaxed))).collect()
    }

    pub fn play(&self, thread: usize, ports: &mut [Box<impl Port>], shift: &mut Shift) -> Result<(), Stop> {
        let mut meter = Meter { table: self, thread, untimed: shift.sampler.gap(), shift };
        if thread > 0 {
            return round::play(thread, ports, &mut meter);
        }
        for seed in self.lineup.seeds(meter.shift.clock) {
            self.playing.store(seed);
            round::deal(seed, self.case.t, ports, &mut meter)?;
            meter.shift.games += 1;
        }
        Ok(())
    }
}

struct Meter<'a> {
    table: &'a Table,
    thread: usize,
    untimed: u64,
    shift: &'a mut Shift,
}

impl Witness for Meter<'_> {
    #[inline(always)]
    fn see(&mut self, event: Event) -> Result<(), Stop> {
        let Table { case, turns, handed_ns, .. } = self.table;
        match event {
            Event::TurnBegan { .. } => {
                if let handed @ 1.. = handed_ns.load(Relaxed) {
                    self.shift
                        .recorder
                        .record(Metric::Handoff, self.shift.clock.now().saturating_sub(handed));
                    handed_ns.store(0, Relaxed);
                }
                let turns = &turns[self.thread - 1].0;
                turns.store(turns.load(Relaxed) + 1, Relaxed);
            }
            Event::Drew { drawn } => turns[self.thread - 1].1.hold(case.work, rank(drawn).into()),
            Event::Discarded { .. } if self.untimed > 0 => self.untimed -= 1,
            Event::Discarded { .. } => {
                self.untimed = self.shift.sampler.gap();
                handed_ns.store(self.shift.clock.now(), Relaxed);
            }
            _ => {}
        }
        Ok(())
    }
}
